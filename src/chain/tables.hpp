#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "markova/chain/inference.hpp"

namespace markova::chain {

template <class Real>
inline constexpr Real forbidden = -std::numeric_limits<Real>::infinity();

/// When scaled probabilities can stand in for logarithms.
template <class Real>
struct Scaling {
  static constexpr bool single = sizeof(Real) == 4;
  /// With finite edges no further apart than this, whatever underflows has a marginal below the
  /// type's precision, since any path can leave it and rejoin within two edges.
  static constexpr Real widest_range = single ? 25 : 200;
  /// With forbidden edges that argument fails, and each reachable state has to stay above this.
  /// Times exp(-widest_range) it is still a normal number.
  static constexpr Real least_state = single ? Real(1e-25) : Real(1e-200);
  /// A sparse step subtracts from the rest's weight; further below it, too many digits cancel.
  static constexpr Real deepest_dip = single ? 5 : 10;
};

/// The listed moves that leave (or enter) each label.
template <class Real>
struct Neighbours {
  std::vector<std::uint32_t> first;  ///< [L + 1]
  std::vector<Label> label;          ///< The move's other end.
  std::vector<std::uint32_t> move;   ///< Its index in the list.
  Matrix<Real> dense;                ///< [L, L] scores; may be empty.
};

/// `Edges` in the forms that the kernels read.
template <std::floating_point Real>
struct EdgeTables {
  std::size_t labels = 0;
  std::vector<Move> moves;
  Buffer<Real> scores;  ///< Per move.
  Real rest = 0;
  Use use = Use::both;
  Neighbours<Real> leaving, entering;

  // For sums. A weight is exp(score - shift).
  bool scalable = true;    ///< The finite scores lie within `widest_range`.
  bool has_zeros = false;  ///< Some move is forbidden.
  bool sparse = false;     ///< Steps walk the moves, and `forward` and `backward` are not filled.
  Real shift = 0;
  Real rest_weight = 0;
  Real low = 0, high = 0;          ///< Of the finite scores.
  Buffer<Real> weights;            ///< Per move.
  Matrix<Real> forward, backward;  ///< Weights [from, to] and [to, from], padded with zeros.
  Real filled_with = -1;           ///< The rest's weight as those two hold it.

  /// The same edges for a second try in `double`, where that can be foreseen to be needed.
  std::unique_ptr<Edges<double>> wide;

  // For best paths.
  Matrix<Real> bounds;  ///< The highest (row 0) and lowest (row 1) score of leaving each label.

  [[nodiscard]] Real score(Move move) const {
    if (use != Use::sums && leaving.dense.rows() > 0) return leaving.dense[move.from][move.to];
    const auto found = std::ranges::lower_bound(moves, move);
    return found == moves.end() || *found != move ? rest : scores[found - moves.begin()];
  }

  /// The scores of all moves that leave (or enter) `label`, made in `spare` unless they are stored.
  const Real* row(const Neighbours<Real>& side, std::size_t label, Real* spare) const {
    if (use != Use::sums && side.dense.rows() > 0) return side.dense[label];
    std::fill_n(spare, padded(labels), rest);
    for (std::size_t k = side.first[label]; k < side.first[label + 1]; ++k) {
      spare[side.label[k]] = scores[side.move[k]];
    }
    return spare;
  }
};

/// Gives `wide`, which lists the same moves, the scores of `tables`.
template <class Real>
void assign_widened(const EdgeTables<Real>& tables, Edges<double>& wide, Use use) {
  wide.assign(std::vector<double>(tables.scores.data(), tables.scores.data() + tables.moves.size()),
              use);
}

/// Calls `visit(first, last)` for the positions of each sequence, until it returns false.
template <class Real, class Visit>
bool all_sequences(const Lattice<Real>& lattice, const Visit& visit) {
  std::size_t first = 0;
  for (const std::size_t last : lattice.breaks) {
    if (!visit(first, last)) return false;
    first = last;
  }
  return first == lattice.node.rows() || visit(first, lattice.node.rows());
}

/// The node scores of position t in the sequence [first, last), with its start and end scores,
/// which are added up in `spare` if there are any.
template <class Real>
const Real* node_row(const Lattice<Real>& lattice, std::size_t t, std::size_t first,
                     std::size_t last, Real* spare) {
  const bool starts = t == first && !lattice.start.empty();
  const bool ends = t + 1 == last && !lattice.end.empty();
  if (!starts && !ends) return lattice.node[t];
  for (std::size_t j = 0; j < lattice.node.columns(); ++j) {
    spare[j] = lattice.node[t][j] + (starts ? lattice.start[j] : 0) + (ends ? lattice.end[j] : 0);
  }
  return spare;
}

/// Calls `visit(number, move)` for the terms of the edges into t.
template <class Real, class Visit>
void for_each_term(const Lattice<Real>& lattice, std::size_t t, const Visit& visit) {
  const EdgeTerms<Real>& terms = lattice.terms;
  if (terms.moves.empty()) return;
  for (std::size_t k = terms.first[t], end = terms.first[t + 1]; k < end; ++k)
    visit(k, terms.moves[k]);
}

/// The scores [from, to] that join t-1 to t, made in `matrix`.
template <class Real>
Rows<Real> edges_into(const Lattice<Real>& lattice, std::size_t t, Matrix<Real>& matrix) {
  const auto& tables = lattice.edges->tables();
  const auto edge = matrix.resize(tables.labels, tables.labels);
  if (tables.use != Use::sums && tables.leaving.dense.rows() > 0) {
    std::ranges::copy(tables.leaving.dense.view().flat(), edge.data());
  } else {
    std::ranges::fill(edge.flat(), tables.rest);
    for (std::size_t k = 0; k < tables.moves.size(); ++k)
      edge[tables.moves[k].from][tables.moves[k].to] = tables.scores[k];
  }
  for_each_term(lattice, t, [&](std::size_t k, Move move) {
    edge[move.from][move.to] += lattice.terms.scores[k];
  });
  if (lattice.adjust_edges) lattice.adjust_edges(t, edge);
  return edge;
}

/// The scores of all moves into `label` at position t or, unless `entering`, out of it at t-1.
template <class Real>
const Real* moves_at(const Lattice<Real>& lattice, std::size_t t, Label label, bool entering,
                     Matrix<Real>& matrix, Real* spare) {
  const auto& tables = lattice.edges->tables();
  if (!lattice.adjust_edges) {
    const Real* shared = tables.row(entering ? tables.entering : tables.leaving, label, spare);
    if (lattice.terms.moves.empty()) return shared;
    if (shared != spare) std::copy_n(shared, tables.labels, spare);
    for_each_term(lattice, t, [&](std::size_t k, Move move) {
      if ((entering ? move.to : move.from) == label)
        spare[entering ? move.from : move.to] += lattice.terms.scores[k];
    });
    return spare;
  }
  const auto edge = edges_into(lattice, t, matrix);
  for (std::size_t k = 0; k < tables.labels; ++k)
    spare[k] = entering ? edge[k][label] : edge[label][k];
  return spare;
}

/// Hands the marginals [from, to] of the edge into t to whoever asked for them.
template <class Real>
void report_edge(const Lattice<Real>& lattice, std::size_t t, Rows<const Real> edge,
                 const Marginals<Real>& out) {
  const auto& moves = lattice.edges->tables().moves;
  for (std::size_t k = 0; k < out.totals.size(); ++k) {
    out.totals[k] += edge[moves[k].from][moves[k].to];
  }
  if (out.on_edge) out.on_edge(t, edge);
  if (out.terms.empty()) return;
  for_each_term(lattice, t,
                [&](std::size_t k, Move move) { out.terms[k] = edge[move.from][move.to]; });
}

}  // namespace markova::chain
