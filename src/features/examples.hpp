#pragma once

#include <deque>
#include <map>

#include "features/extractor.hpp"
#include "markova/chain/rules.hpp"

namespace markova::features {

/// Sets of labels, for tokens whose label is known only in part. They are numbered after the
/// labels.
struct LabelSets {
  std::vector<chain::LabelSet> sets;

  [[nodiscard]] static bool is_set(chain::Label code) { return code >= chain::max_labels; }
  /// The label itself or the members of the set, which has none if it stands for any.
  [[nodiscard]] std::span<const chain::Label> members(const chain::Label& code) const {
    return is_set(code) ? std::span(sets[code - chain::max_labels]) : std::span(&code, 1);
  }
};

/// Some labelled sequences as numbers, none empty and none of weight 0.
struct Part {
  Ids ids;
  Buffer<chain::Label> labels;           ///< Per token: a label or a set.
  Buffer<std::uint32_t> first_token{0};  ///< Per sequence, and one past the last.
  Buffer<float> weights;                 ///< Per sequence.
  int group = 0;

  [[nodiscard]] std::size_t tokens() const { return labels.size(); }
  [[nodiscard]] std::size_t sequences() const { return weights.size(); }
};

/// A corpus as numbers. It lies in parts of a few megabytes, which grow without being copied and
/// can be worked on side by side. They depend on the sequences alone, not on how those came.
class Examples {
 public:
  text::StringTable labels;
  LabelSets label_sets;
  NodeAndEdge<text::StringTable> attributes;
  Spill* spill = nullptr;  ///< Where parts go when they are full, if anywhere.

  /// Adds a labelled batch, whose `keys` the `extractor` has made.
  void add(const corpus::Batch& batch, const Keys& keys, Extractor& extractor, int group);

  /// Gives all ranks the same labels and attributes, with the same numbers.
  void unite(const Ranks& ranks);

  [[nodiscard]] const std::deque<Part>& parts() const { return parts_; }
  [[nodiscard]] NodeAndEdge<std::size_t> attribute_counts() const {
    return {attributes.node.size(), attributes.edge.size()};
  }

 private:
  Part& open_part(int group);
  chain::Label label_of(const corpus::Batch& batch, std::size_t token, std::string_view label);
  chain::Label code_of(const corpus::Batch& batch, std::size_t token);

  std::deque<Part> parts_;
  std::map<int, Part*> open_;
  std::map<chain::LabelSet, chain::Label> set_codes_;
};

}  // namespace markova::features
