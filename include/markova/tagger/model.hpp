#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "markova/chain/rules.hpp"
#include "markova/corpus/reader.hpp"
#include "markova/store/file.hpp"
#include "markova/tagger/presets.hpp"

namespace markova::tagger {

using chain::Label;

enum class Kind { naive_bayes, hmm, maxent, memm, crf };
inline constexpr std::array kinds = {Kind::naive_bayes, Kind::hmm, Kind::maxent, Kind::memm,
                                     Kind::crf};

[[nodiscard]] std::string_view name_of(Kind kind);
[[nodiscard]] Kind kind_named(std::string_view name);
/// Whether it models the tokens too, and is learnt by counting.
[[nodiscard]] constexpr bool is_generative(Kind kind) { return kind <= Kind::hmm; }
[[nodiscard]] constexpr bool has_transitions(Kind kind) {
  return kind != Kind::naive_bayes && kind != Kind::maxent;
}

/// One weight of a model. It has an attribute, a previous label, or both.
struct Feature {
  std::optional<std::string_view> attribute;  ///< Points into the model.
  std::optional<Label> previous;
  Label label = 0;
  float weight = 0;  ///< -inf rules the feature out.
};

/// A trained tagger with its templates and vocabularies. It never changes, so threads may share it,
/// and a copy is cheap.
class Model {
 public:
  /// Bytes that are not a whole, sound model give an InputError that names `origin`.
  Model(store::Bytes bytes, std::string origin);
  /// `catalog::open_tagger` takes other tools' models too.
  [[nodiscard]] static Model load(const std::string& path) {
    return {store::read_file(path), path};
  }
  void save(const std::string& path) const { store::write_file(path, bytes()); }
  [[nodiscard]] std::string_view bytes() const;

  [[nodiscard]] Kind kind() const;
  /// The one that it was trained for.
  [[nodiscard]] Task task() const;
  [[nodiscard]] const std::vector<std::string>& labels() const;
  /// Those that it was saved with, which hold whenever it tags.
  [[nodiscard]] const chain::Constraints& constraints() const;
  /// How many columns its training data had, without the label; 0 for ready-made attributes alone.
  [[nodiscard]] std::size_t columns() const;

  [[nodiscard]] const std::string& templates() const;
  /// How to read data of the kind that the model was trained on.
  [[nodiscard]] corpus::ReadOptions read_options() const;
  /// A JSON object: the kind, labels, templates, options and training summary.
  [[nodiscard]] std::string description() const;

  /// Those that have a weight.
  [[nodiscard]] std::vector<std::string_view> attributes() const;
  /// The weights that are not zero: transitions, then by attribute.
  [[nodiscard]] std::vector<Feature> features() const;

  /// The CRF with the same P(labels | tokens). An MEMM has none.
  [[nodiscard]] Model as_crf() const;
  [[nodiscard]] Model unconstrained() const;
  /// With every weight multiplied by `factor`, which sharpens or flattens its probabilities.
  [[nodiscard]] Model scaled(double factor) const;

  struct State;
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace markova::tagger
