#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "markova/chain/edges.hpp"
#include "markova/corpus/reader.hpp"
#include "markova/store/file.hpp"

namespace markova::tagger {

using chain::Label;

/// One weight of a model. It has an attribute, a previous label, or both.
struct Feature {
  std::optional<std::string_view> attribute;  ///< Points into the model.
  std::optional<Label> previous;
  Label label = 0;
  float weight = 0;
};

/// A trained CRF with its templates and vocabularies. It never changes, so threads may share it,
/// and a copy is cheap.
class Model {
 public:
  /// Bytes that are not a whole, sound model give an InputError that names `origin`.
  Model(store::Bytes bytes, std::string origin);
  [[nodiscard]] static Model load(const std::string& path) {
    return {store::read_file(path), path};
  }
  void save(const std::string& path) const { store::write_file(path, bytes()); }
  [[nodiscard]] std::string_view bytes() const;

  [[nodiscard]] const std::vector<std::string>& labels() const;
  /// Empty if the model reads ready-made attributes alone.
  [[nodiscard]] const std::string& templates() const;
  /// How to read data of the kind that the model was trained on.
  [[nodiscard]] corpus::ReadOptions read_options() const;
  /// A JSON object: the kind, labels, templates, options and training summary.
  [[nodiscard]] std::string description() const;

  /// Those that have a weight.
  [[nodiscard]] std::vector<std::string_view> attributes() const;
  /// The weights that are not zero: transitions, then by attribute.
  [[nodiscard]] std::vector<Feature> features() const;

  struct State;
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace markova::tagger
