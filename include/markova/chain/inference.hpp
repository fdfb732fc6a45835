#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "markova/base/matrix.hpp"
#include "markova/chain/edges.hpp"

namespace markova::chain {

/// Scores that are added to a few edges at each position. A move may come more than once.
template <std::floating_point Real>
struct EdgeTerms {
  std::span<const std::uint32_t>
      first;  ///< Per position that they lead into, and one past the last.
  std::span<const Move> moves;
  std::span<const Real> scores;  ///< Finite.
};

/// Borrowed scores for T positions and L labels, as natural logarithms. A path scores the sum of
/// its nodes and edges. -inf forbids a label or a move; NaN and +inf are invalid (see `validate`).
template <std::floating_point Real>
struct Lattice {
  Rows<const Real> node;               ///< [T, L]
  const Edges<Real>* edges = nullptr;  ///< Required.
  std::span<const Real> start;         ///< [L] or empty; added at a sequence's first position.
  std::span<const Real> end;           ///< [L] or empty; added at its last.

  /// Optional: edges that differ by position. Given the shared scores [from, to], it changes them
  /// into those that join t-1 to t. It is called on demand, possibly more than once for a t.
  std::function<void(std::size_t t, Rows<Real> edge)> adjust_edges;

  /// Optional: the positions, ascending and within (0, T), at which another sequence begins.
  /// No edge leads into them. Short sequences so share the fixed costs of a call.
  std::span<const std::uint32_t> breaks;

  /// Optional, and much faster than `adjust_edges`, which comes after them.
  EdgeTerms<Real> terms;

  [[nodiscard]] bool edges_vary() const { return adjust_edges || !terms.moves.empty(); }
};

/// Where `marginals` puts its results. Only `node` is required.
template <std::floating_point Real>
struct Marginals {
  Rows<Real> node;           ///< [T, L]: P(y_t = label). It may be the lattice's own `node`.
  std::span<double> totals;  ///< For each listed move, its probability summed over positions.
  /// Receives P(y_t-1 = from, y_t = to) for each t that an edge leads into, in no set order.
  std::function<void(std::size_t t, Rows<const Real> edge)> on_edge;
  std::span<Real> terms;  ///< For each of the lattice's terms, the probability of its move there.
};

enum class Way { scaled, widened, logarithms };

/// Scratch for one thread. Calls allocate only when it has to grow.
template <std::floating_point Real>
struct Workspace {
  Matrix<Real> forward, potentials, rows, edge, transposed, products;
  Matrix<double> log_forward, state_marginals;
  Matrix<Real> patched, factors;
  Buffer<Real> scales, unpatched;
  Buffer<Label> survivors;
  Way way = Way::scaled;  ///< Of the last sums, which says where their forward values are.
  std::unique_ptr<Workspace<double>> wide;
  Matrix<double> wide_node, wide_marginals;
  std::size_t redone = 0;  ///< How many calls had to be answered in log space.
};

/// Throws an Error that names the first NaN or +inf, or shapes that do not fit together.
template <std::floating_point Real>
void validate(const Lattice<Real>& lattice);

/// log Z, the logarithm of the sum of exp(score) over all paths: 0 if T is 0, and -inf if every
/// path is forbidden. It is right at any length and any range of scores.
template <std::floating_point Real>
[[nodiscard]] double log_partition(const Lattice<Real>& lattice, Workspace<Real>& scratch);

/// Fills `out` and returns log Z. If that is -inf, `out` has no meaning.
template <std::floating_point Real>
[[nodiscard]] double marginals(const Lattice<Real>& lattice, const Marginals<Real>& out,
                               Workspace<Real>& scratch);

/// Writes the best labels to `path` [T] and returns their score, or nothing if every path is
/// forbidden. Ties go to the lower label, decided from the last position backwards.
template <std::floating_point Real>
[[nodiscard]] std::optional<double> viterbi(const Lattice<Real>& lattice, std::span<Label> path,
                                            Workspace<Real>& scratch);

/// One step, for streams: out[to] = log sum_from exp(in[from] + edge[from][to]), or the other way.
void advance(const Edges<double>& edges, std::span<const double> in, std::span<double> out,
             bool backwards = false);

/// The score of `path` [T]; less log Z, it is the path's log-probability.
template <std::floating_point Real>
[[nodiscard]] double path_score(const Lattice<Real>& lattice, std::span<const Label> path,
                                Workspace<Real>& scratch);

}  // namespace markova::chain
