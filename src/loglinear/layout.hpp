#pragma once

#include <array>

#include "loglinear/features.hpp"

namespace markova::loglinear {

/// Attributes that list their features one by one. A feature's weight is at `start` + its index.
struct SparseBlock {
  std::span<const std::uint32_t> first;  ///< Per attribute, and one past the last.
  std::span<const Target> targets;
  std::size_t start = 0;

  [[nodiscard]] std::size_t attributes() const { return first.size() - 1; }
  [[nodiscard]] std::size_t end() const { return start + targets.size(); }
};

/// Where each feature lies in the vector of weights, the same for training and tagging:
///   the moves | a padded row for each dense attribute | other attributes | attributes of edges
/// An attribute with several labels is dense: adding its row takes a few vector instructions.
/// Attributes are numbered in that order, and within a block the frequent come first.
struct Layout {
  Layout() = default;
  Layout(std::size_t labels, std::span<const Move> moves, std::size_t dense, SparseBlock node,
         SparseBlock edge);

  std::size_t labels = 0;
  std::size_t stride = 0;
  std::span<const Move> moves;
  std::vector<std::uint32_t> first_move;  ///< Per label that is left, and one past the last.
  std::size_t dense = 0;                  ///< How many attributes are.
  std::size_t dense_start = 0;
  SparseBlock node, edge;

  [[nodiscard]] std::size_t size() const { return edge.end(); }
  [[nodiscard]] std::size_t row_start(Id attribute) const {
    return dense_start + attribute * stride;
  }

  /// Whether arrays from a file can be used without reading outside them.
  [[nodiscard]] bool is_sound() const;
};

/// The features whose weights are not zero, by the layout's numbers for the attributes.
[[nodiscard]] Features features_of(const Layout& layout, std::span<const float> weights);

/// The features of the most frequent attributes: the beginning of each block of a layout.
struct Frequent {
  Id rows = 0;                   ///< The dense attributes below this,
  std::uint32_t links = 0;       ///< the sparse features whose index is below this,
  std::uint32_t edge_links = 0;  ///< and the same for the features of edges.
};
/// Entry k is for the attributes that occur 2^k times or more.
using FrequentByPower = std::array<Frequent, 33>;

/// Lays out some features, and owns the arrays.
class Arrangement {
 public:
  /// Attributes without features are left out.
  explicit Arrangement(const Features& features);
  Arrangement(const Arrangement&) = delete;
  Arrangement& operator=(const Arrangement&) = delete;

  Layout layout;
  Buffer<float> weights;          ///< Padded with zeros to whole vectors.
  NodeAndEdge<Buffer<Id>> order;  ///< For each attribute of the layout, its number in `Features`.
  /// Which places of the dense rows are features: bit i is for the weight at `dense_start` + i.
  Buffer<std::uint8_t> masks;
  FrequentByPower frequent;

 private:
  std::vector<Move> moves_;
  NodeAndEdge<FeatureLists> sparse_;
};

}  // namespace markova::loglinear
