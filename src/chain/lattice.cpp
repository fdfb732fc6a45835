#include <fmt/core.h>

#include <functional>

#include "chain/tables.hpp"
#include "markova/base/error.hpp"

namespace markova::chain {
namespace {

template <class Real, class Place>
void check_scores(std::span<const Real> scores, const Place& place) {
  const auto bad = std::ranges::find_if(scores, [](Real x) { return !(x < -forbidden<Real>); });
  if (bad == scores.end()) return;
  throw Error(fmt::format("the score of {} is {}; scores are finite, or -inf to forbid",
                          place(bad - scores.begin()), *bad));
}

}  // namespace

template <std::floating_point Real>
void validate(const Lattice<Real>& lattice) {
  if (lattice.edges == nullptr) throw Error("a lattice needs edges");
  const auto& tables = lattice.edges->tables();
  const std::size_t labels = tables.labels;
  const std::size_t length = lattice.node.rows();
  if (lattice.node.columns() != labels) {
    throw Error(fmt::format("the node scores have {} labels and the edge scores {}",
                            lattice.node.columns(), labels));
  }
  for (const auto ends : {lattice.start, lattice.end}) {
    if (!ends.empty() && ends.size() != labels) {
      throw Error(
          fmt::format("{} start or end scores were given for {} labels", ends.size(), labels));
    }
    check_scores(ends, [](auto j) { return fmt::format("starting or ending with label {}", j); });
  }
  const auto breaks = lattice.breaks;
  if (!breaks.empty() &&
      (breaks.front() == 0 || breaks.back() >= length ||
       std::ranges::adjacent_find(breaks, std::greater_equal{}) != breaks.end())) {
    throw Error("breaks must ascend and lie inside the lattice");
  }
  check_scores<Real>({&tables.rest, 1}, [](auto) { return "the moves that are not listed"; });
  check_scores<Real>({tables.scores.data(), tables.moves.size()}, [&](auto k) {
    return fmt::format("the move from {} to {}", tables.moves[k].from, tables.moves[k].to);
  });
  const EdgeTerms<Real>& terms = lattice.terms;
  if (!terms.moves.empty() &&
      (terms.first.size() != length + 1 || !std::ranges::is_sorted(terms.first) ||
       terms.first.back() != terms.moves.size() || terms.scores.size() != terms.moves.size() ||
       std::ranges::any_of(terms.moves,
                           [&](Move m) { return m.from >= labels || m.to >= labels; }))) {
    throw Error("the edge terms do not fit the lattice");
  }
  Matrix<Real> edge;
  all_sequences(lattice, [&](std::size_t first, std::size_t last) {
    for (std::size_t t = first; t < last; ++t) {
      check_scores<Real>({lattice.node[t], labels},
                         [&](auto j) { return fmt::format("label {} at position {}", j, t); });
      if (t == first || !lattice.edges_vary()) continue;
      edges_into(lattice, t, edge);
      for (std::size_t i = 0; i < labels; ++i) {
        check_scores<Real>({edge[i], labels}, [&](auto j) {
          return fmt::format("the move from {} to {} into position {}", i, j, t);
        });
      }
    }
    return true;
  });
}

template <std::floating_point Real>
double path_score(const Lattice<Real>& lattice, std::span<const Label> path,
                  Workspace<Real>& scratch) {
  Real* spare = scratch.rows.resize(1, lattice.node.columns()).data();
  const auto& tables = lattice.edges->tables();
  const bool vary = lattice.edges_vary();
  double score = 0;
  all_sequences(lattice, [&](std::size_t first, std::size_t last) {
    for (std::size_t t = first; t < last; ++t) {
      const bool inner = t != first && t + 1 != last;
      score += (inner ? lattice.node[t] : node_row(lattice, t, first, last, spare))[path[t]];
      if (t == first) continue;
      score += vary ? edges_into(lattice, t, scratch.edge)[path[t - 1]][path[t]]
                    : tables.score({path[t - 1], path[t]});
    }
    return true;
  });
  return score;
}

template void validate(const Lattice<float>&);
template void validate(const Lattice<double>&);
template double path_score(const Lattice<float>&, std::span<const Label>, Workspace<float>&);
template double path_score(const Lattice<double>&, std::span<const Label>, Workspace<double>&);

}  // namespace markova::chain
