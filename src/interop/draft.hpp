#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "interop/scanner.hpp"
#include "loglinear/features.hpp"
#include "markova/interop/models.hpp"

namespace markova::interop {

/// What a reader finds in another tool's file, on its way to an ordinary model. Shared transitions
/// are the attribute of edges that the bare B line makes or, without templates, the nameless one.
class Draft {
 public:
  /// Faults are reported through `file`, which must outlive the draft.
  Draft(const Scanner& file, std::vector<std::string> labels);

  tagger::Kind kind = tagger::Kind::crf;
  std::string templates;  ///< Whole lines, as `features::Templates::text` would give them.
  /// How the attributes start that may hold a part of a character.
  std::vector<std::string> cut_prefixes;

  [[nodiscard]] std::size_t labels() const { return labels_.size(); }
  /// How many weights an attribute can have.
  [[nodiscard]] std::size_t width(bool of_edge) const {
    return labels() * (of_edge ? labels() : 1);
  }

  /// The attribute that the next weights belong to. It is dropped if it gets none.
  void start(bool of_edge, std::string_view name);
  /// `place` is label or previous · labels + label, and must ascend.
  void add(std::size_t place, double weight) {
    if (weight == 0) return;
    file_.require(std::abs(weight) <= 1e15 && place >= next_place_ && place < width(of_edge_),
                  "weight");
    if (next_place_ == 0) keep_name();
    next_place_ = place + 1;
    loglinear::FeatureLists& lists = of_edge_ ? features_.edge : features_.node;
    lists.targets.push_back(of_edge_ ? place / labels() << 16 | place % labels() : place);
    lists.weights.push_back(static_cast<float>(weight));
    ++lists.first.back();
  }

  [[nodiscard]] tagger::Model finish(const std::optional<std::string>& encoding) &&;

 private:
  void keep_name();
  [[nodiscard]] bool is_in_utf8() const;
  void decode(const std::string& encoding);
  void share_transitions(const features::Templates& parsed);
  [[noreturn]] void refuse(std::string_view cause, std::string remedy) const;

  const Scanner& file_;
  std::vector<std::string> labels_;
  loglinear::Features features_;
  features::NodeAndEdge<text::StringTable> names_;
  bool of_edge_ = false;
  std::string_view name_;
  std::size_t next_place_ = 0;
};

}  // namespace markova::interop
