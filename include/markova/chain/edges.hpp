#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "markova/base/matrix.hpp"

namespace markova::chain {

using Label = std::uint16_t;
inline constexpr std::size_t max_labels = 10'000;

/// The label `to` directly after the label `from`.
struct Move {
  Label from = 0;
  Label to = 0;
  auto operator<=>(const Move&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// What `Edges::assign` prepares for. A trainer that assigns at every step needs only one.
enum class Use { sums, best_path, both };

template <std::floating_point Real>
struct EdgeTables;

/// Edge scores shared by all positions, as natural logarithms: some listed moves with a score
/// each, and one score for the rest. -inf forbids a move. When few moves are listed, a step of
/// inference costs L + moves in place of L^2.
template <std::floating_point Real>
class Edges {
 public:
  /// `moves` ascend and do not repeat. They score 0 until `assign` is called.
  Edges(std::size_t labels, std::span<const Move> moves, Real rest);
  /// Lists all moves of a matrix [from, to], row after row.
  explicit Edges(Rows<const Real> scores);
  Edges(Edges&&) noexcept;
  Edges& operator=(Edges&&) noexcept;
  ~Edges();

  /// One score for each listed move; none is NaN or +inf.
  void assign(std::span<const Real> scores, Use use = Use::both);

  [[nodiscard]] std::size_t labels() const;
  [[nodiscard]] std::span<const Move> moves() const;
  [[nodiscard]] Real score(Move move) const;
  [[nodiscard]] const EdgeTables<Real>& tables() const { return *tables_; }

 private:
  std::unique_ptr<EdgeTables<Real>> tables_;
};

}  // namespace markova::chain
