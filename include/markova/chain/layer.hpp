#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "markova/chain/edges.hpp"
#include "markova/chain/rules.hpp"
#include "markova/store/file.hpp"

// A CRF on top of a network: B padded rows of T positions, whose node scores the network gives.

namespace markova::chain {

/// In place of a label: the position is no part of its row's chain.
inline constexpr std::int64_t ignored_label = -100;
/// In place of a label: the position may have any.
inline constexpr std::int64_t unknown_label = -1;

/// A view of a tensor whose first two axes are row and position. Null stands for none.
template <class T>
struct Strided {
  const T* data = nullptr;
  std::array<std::ptrdiff_t, 4> strides{};  ///< In elements.

  explicit operator bool() const { return data != nullptr; }
  [[nodiscard]] const T& operator()(std::ptrdiff_t row, std::ptrdiff_t t, std::ptrdiff_t i = 0,
                                    std::ptrdiff_t j = 0) const {
    return data[row * strides[0] + t * strides[1] + i * strides[2] + j * strides[3]];
  }
};

/// Borrowed tensors, of which only `node` is required. A row's chain joins the positions that are
/// neither masked nor ignored, and the other positions' scores are never read.
template <std::floating_point Real>
struct PaddedBatch {
  std::size_t rows = 0;
  std::size_t length = 0;
  Strided<Real> node;          ///< [B, T, L]
  Strided<bool> mask;          ///< [B, T], true for the positions that count.
  Strided<Real> edge;          ///< [B, T, from, to], added to the move into a position.
  Strided<std::int64_t> tags;  ///< [B, T], the true labels; or
  Strided<bool> allowed;       ///< [B, T, L], the labels that may be true.
};

/// Each row's value and its derivatives, in contiguous arrays that start as zeros.
template <std::floating_point Real>
struct LayerSums {
  std::span<Real> value;  ///< [B]
  std::span<Real> node;   ///< [B, T, L], or empty for no derivatives.
  std::span<Real> table;  ///< [B, L + 2, L]
  std::span<Real> edge;   ///< [B, T, L, L], if the batch has edges.
};

/// The scores that all rows share. It never changes, and no result depends on the thread count.
/// NaN, +inf, a label out of range or a row without a legal path is an Error that names the place.
template <std::floating_point Real>
class Layer {
 public:
  /// `table` is [L + 2, L]: the moves [from, to], then the start scores, then the end scores.
  Layer(std::size_t labels, std::span<const Real> table);

  /// The value is log P(the batch's labels) or, if it has none, log Z; and 0 for an empty row.
  void sums(const PaddedBatch<Real>& batch, const LayerSums<Real>& out,
            std::size_t threads = 1) const;
  /// The best paths [B, T], with `ignored_label` at the positions that do not count.
  [[nodiscard]] std::vector<std::int64_t> decode(const PaddedBatch<Real>& batch,
                                                 std::size_t threads = 1) const;
  /// The best path for the node scores [T, L] of one sequence.
  [[nodiscard]] std::vector<std::int64_t> decode(std::span<const Real> node) const;

 private:
  Edges<Real> edges_;
  std::vector<Real> ends_;  ///< The table's last two rows.
};

/// A layer's table with -inf for what the rules forbid, and 0 elsewhere.
[[nodiscard]] std::vector<float> table_of(const Rules& rules);

/// A trained layer in a model file, as `markova.torch.CRF.save` writes it.
struct SavedLayer {
  std::size_t labels = 0;
  std::vector<float> table;        ///< Its constraints are the scores of -inf.
  std::vector<std::string> names;  ///< Of the labels; may be empty.
  bool batch_first = false;        ///< The module's order of axes, which C++ has no use for.

  [[nodiscard]] Layer<float> layer() const { return {labels, table}; }

  [[nodiscard]] store::Bytes bytes() const;
  /// `origin` names the bytes in messages.
  [[nodiscard]] static SavedLayer from(store::Bytes bytes, std::string origin);
  [[nodiscard]] static SavedLayer load(const std::string& path) {
    return from(store::read_file(path), path);
  }
};

}  // namespace markova::chain
