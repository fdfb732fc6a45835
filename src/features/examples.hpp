#pragma once

#include <deque>
#include <map>

#include "features/extractor.hpp"
#include "markova/chain/edges.hpp"

namespace markova::features {

/// Some labelled sequences as numbers, none empty and none of weight 0.
struct Part {
  Ids ids;
  Buffer<chain::Label> labels;           ///< Per token.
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
  NodeAndEdge<text::StringTable> attributes;

  /// Adds a labelled batch, whose `keys` the `extractor` has made.
  void add(const corpus::Batch& batch, const Keys& keys, Extractor& extractor, int group);

  [[nodiscard]] const std::deque<Part>& parts() const { return parts_; }
  [[nodiscard]] NodeAndEdge<std::size_t> attribute_counts() const {
    return {attributes.node.size(), attributes.edge.size()};
  }

 private:
  Part& open_part(int group);
  chain::Label label_of(const corpus::Batch& batch, std::size_t token);

  std::deque<Part> parts_;
  std::map<int, Part*> open_;
};

}  // namespace markova::features
