#pragma once

#include "loglinear/entries.hpp"

namespace markova::loglinear {

/// Weights as a trainer keeps them: each is `scale` times its value moved `threshold` towards 0.
struct Weights {
  const float* values = nullptr;
  float threshold = 0;
  float scale = 1;

  [[nodiscard]] float operator[](std::size_t i) const {
    return scale * (values[i] - std::max(-threshold, std::min(values[i], threshold)));
  }
  /// Writes the first `out.size()` of them.
  void copy_to(std::span<float> out) const;
};

/// node[t] = the sum of value * weights over the attributes of token `first` + t.
void score_nodes(const Layout& layout, const Entries& entries, std::size_t first, Weights weights,
                 Rows<float> node);

/// node[first + k - offsets[g]] += table[cells[k]][g], wherever `node` has that row. The rows of
/// `table` [cells, offsets] are as those of `node`.
void spread(const float* table, std::span<const Id> cells, std::ptrdiff_t first,
            std::span<const int> offsets, Rows<float> node);

/// Writes the softmax of each row, and returns the sum of the logarithms of their normalisers.
double softmax(Rows<const float> scores, Rows<float> probabilities);

/// The vector v, in the layout of the weights, with
///   v[attribute, label] = sum over `tokens` t of value(attribute, t) * change[t][label].
struct Direction {
  const Layout& layout;
  const std::uint8_t*
      masks;  ///< Null lets v spill into the places of dense rows that are no feature.
  const Entries& entries;
  std::size_t first;         ///< The token of `entries` that is row 0 of `change`.
  Rows<const float> change;  ///< Padded with zeros.
  std::span<const std::uint32_t> tokens;
};

/// A factor for the moves and the features of the most frequent attributes, and 1 for the others.
struct Boost : Frequent {
  float factor = 1;
};

/// target += factor * boost * v
void add(const Direction& v, float factor, Boost boost, float* target);

/// The sum of boost * v^2, nearly: attributes are told apart by a hash, into a `sketch` of zeros
/// that is small enough to stay in cache. The error is a few per cent.
double squared_norm(const Direction& v, Boost boost, Buffer<float>& sketch);

/// Replaces each row of probabilities `fresh` with `old` - `fresh`, padded with zeros, and writes
/// nearly its symmetric Kullback-Leibler divergence to `divergences`. The rows of `old` have no
/// padding, and 16 numbers may be read past the last.
void compare(const float* old, Rows<float> fresh, float* divergences);

/// old[t] -= factor * change[t] for each of `tokens`, with the shapes of `compare`.
void move_rows(float* old, float factor, Rows<const float> change,
               std::span<const std::uint32_t> tokens);

}  // namespace markova::loglinear
