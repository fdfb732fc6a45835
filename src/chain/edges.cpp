#include "markova/chain/edges.hpp"

#include <fmt/core.h>

#include <functional>
#include <numeric>

#include "base/memory.hpp"
#include "base/simd.hpp"
#include "chain/tables.hpp"
#include "markova/base/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "chain/edges.cpp"
#include <hwy/foreach_target.h>

#include "chain/weights-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::chain::HWY_NAMESPACE {

template <class Real>
void weigh(EdgeTables<Real>& tables) {
  const hn::CappedTag<Real, 16> d;
  const std::size_t count = tables.moves.size();
  const Rows<const Real> scores(tables.scores.data(), 1, count);
  const bool has_rest = count < tables.labels * tables.labels;
  auto range = range_of(d, scores);
  if (has_rest) range.include(tables.rest);
  tables.has_zeros = range.has_zeros;
  tables.scalable = range.scalable();
  tables.low = range.low;
  tables.high = range.high;
  tables.sparse = tables.labels > 32 && count * 12 < tables.labels * tables.labels &&
                  (tables.rest == forbidden<Real> ||
                   (!range.has_zeros && range.low > tables.rest - Scaling<Real>::deepest_dip));
  if (!tables.scalable) return;
  // A shift that stays the same from call to call saves refilling the matrices.
  tables.shift = has_rest && !range.has_zeros ? tables.rest : range.shift();
  tables.rest_weight = has_rest ? std::exp(tables.rest - tables.shift) : 0;
  exponentiate(d, scores, tables.shift, Rows<Real>(tables.weights.data(), 1, count));
}

void weigh_float(EdgeTables<float>& tables) { weigh(tables); }
void weigh_double(EdgeTables<double>& tables) { weigh(tables); }

}  // namespace markova::chain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::chain {
namespace {

HWY_EXPORT(weigh_float);
HWY_EXPORT(weigh_double);
void weigh(EdgeTables<float>& tables) { HWY_DYNAMIC_DISPATCH(weigh_float)(tables); }
void weigh(EdgeTables<double>& tables) { HWY_DYNAMIC_DISPATCH(weigh_double)(tables); }

template <class Real>
void index_moves(const EdgeTables<Real>& tables, Label Move::*own, Label Move::*other,
                 Neighbours<Real>& side) {
  side.first.assign(tables.labels + 1, 0);
  for (const Move& move : tables.moves) ++side.first[move.*own + 1];
  std::partial_sum(side.first.begin(), side.first.end(), side.first.begin());
  side.label.resize(tables.moves.size());
  side.move.resize(tables.moves.size());
  auto next = side.first;
  for (std::uint32_t k = 0; k < tables.moves.size(); ++k) {
    const auto place = next[tables.moves[k].*own]++;
    side.label[place] = tables.moves[k].*other;
    side.move[place] = k;
  }
}

template <class Real>
void scatter(std::span<const Move> moves, const Real* values, Rows<Real> by_from,
             Rows<Real> by_to) {
  for (std::size_t k = 0; k < moves.size(); ++k) {
    by_from[moves[k].from][moves[k].to] = by_to[moves[k].to][moves[k].from] = values[k];
  }
}

template <class Real>
void prepare_sums(EdgeTables<Real>& tables) {
  weigh(tables);
  if (Scaling<Real>::single && (!tables.scalable || tables.has_zeros)) {
    if (!tables.wide)
      tables.wide = std::make_unique<Edges<double>>(tables.labels, tables.moves, tables.rest);
    assign_widened(tables, *tables.wide, Use::sums);
  } else {
    tables.wide.reset();
  }
  if (!tables.scalable || tables.sparse) return;
  const std::size_t labels = tables.labels;
  if (tables.filled_with != tables.rest_weight) {
    for (auto* matrix : {&tables.forward, &tables.backward}) {
      matrix->assign(padded(labels), labels, 0);
      for (std::size_t i = 0; i < labels; ++i)
        std::fill_n((*matrix)[i], labels, tables.rest_weight);
    }
    tables.filled_with = tables.rest_weight;
  }
  scatter<Real>(tables.moves, tables.weights.data(), tables.forward.view(), tables.backward.view());
}

template <class Real>
void prepare_best_path(EdgeTables<Real>& tables) {
  constexpr std::size_t most_stored = 512;  // Beyond it a row is made faster than it is fetched.
  const std::size_t labels = tables.labels;
  if (labels <= most_stored || tables.moves.size() * 12 >= labels * labels) {
    if (tables.leaving.dense.rows() == 0) {
      tables.leaving.dense.assign(labels, labels, tables.rest);
      tables.entering.dense.assign(labels, labels, tables.rest);
    }
    scatter<Real>(tables.moves, tables.scores.data(), tables.leaving.dense.view(),
                  tables.entering.dense.view());
  }
  const auto bounds = tables.bounds.assign(2, labels, 0);
  for (std::size_t i = 0; i < labels; ++i) {
    const std::size_t first = tables.leaving.first[i];
    const std::size_t last = tables.leaving.first[i + 1];
    Real high = last - first < labels ? tables.rest : tables.scores[first];
    Real low = high;
    for (std::size_t k = first; k < last; ++k) {
      high = std::max(high, tables.scores[k]);
      low = std::min(low, tables.scores[k]);
    }
    bounds[0][i] = high;
    bounds[1][i] = low;
  }
}

void check_labels(std::size_t labels) {
  if (labels == 0 || labels > max_labels) {
    throw Error(fmt::format("a chain has from 1 to {} labels, not {}", max_labels, labels));
  }
}

template <class Real>
std::vector<Move> all_moves(Rows<const Real> scores) {
  const std::size_t labels = scores.rows();
  check_labels(labels);
  if (scores.columns() != labels) throw Error("edge scores must be a square matrix");
  require_memory(48.0 * labels * labels, "a full matrix of edges",
                 "list only the moves that occur");
  std::vector<Move> moves;
  moves.reserve(labels * labels);
  for (std::size_t i = 0; i < labels; ++i) {
    for (std::size_t j = 0; j < labels; ++j) {
      moves.push_back({static_cast<Label>(i), static_cast<Label>(j)});
    }
  }
  return moves;
}

}  // namespace

template <std::floating_point Real>
Edges<Real>::Edges(std::size_t labels, std::span<const Move> moves, Real rest)
    : tables_(std::make_unique<EdgeTables<Real>>()) {
  check_labels(labels);
  if (std::ranges::adjacent_find(moves, std::greater_equal{}) != moves.end() ||
      std::ranges::any_of(moves, [&](Move m) { return m.from >= labels || m.to >= labels; })) {
    throw Error("moves must name existing labels, ascend and not repeat");
  }
  auto& tables = *tables_;
  tables.labels = labels;
  tables.moves.assign(moves.begin(), moves.end());
  tables.rest = rest;
  tables.scores.assign(padded(moves.size() + 16), 0);  // Whole vectors may be read and written.
  tables.weights = tables.scores;
  index_moves(tables, &Move::from, &Move::to, tables.leaving);
  index_moves(tables, &Move::to, &Move::from, tables.entering);
  prepare_sums(tables);
  prepare_best_path(tables);
}

template <std::floating_point Real>
Edges<Real>::Edges(Rows<const Real> scores) : Edges(scores.rows(), all_moves(scores), 0) {
  std::vector<Real> listed;
  listed.reserve(moves().size());
  for (const Move move : moves()) listed.push_back(scores[move.from][move.to]);
  assign(listed);
}

template <std::floating_point Real>
Edges<Real>::Edges(Edges&&) noexcept = default;
template <std::floating_point Real>
Edges<Real>& Edges<Real>::operator=(Edges&&) noexcept = default;
template <std::floating_point Real>
Edges<Real>::~Edges() = default;

template <std::floating_point Real>
void Edges<Real>::assign(std::span<const Real> scores, Use use) {
  if (scores.size() != moves().size()) throw Error("each listed move needs one score");
  std::ranges::copy(scores, tables_->scores.begin());
  tables_->use = use;
  if (use != Use::best_path) prepare_sums(*tables_);
  if (use != Use::sums) prepare_best_path(*tables_);
}

template <std::floating_point Real>
std::size_t Edges<Real>::labels() const {
  return tables_->labels;
}

template <std::floating_point Real>
std::span<const Move> Edges<Real>::moves() const {
  return tables_->moves;
}

template <std::floating_point Real>
Real Edges<Real>::score(Move move) const {
  return tables_->score(move);
}

template class Edges<float>;
template class Edges<double>;

}  // namespace markova::chain
#endif
