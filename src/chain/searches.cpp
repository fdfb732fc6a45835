// The two decoders that use no dynamic programming.
#include <fmt/core.h>

#include <set>
#include <tuple>

#include "chain/trellis.hpp"
#include "markova/base/error.hpp"

namespace markova::chain {

template <class Real>
std::vector<Label> greedy_path(const Lattice<Real>& lattice, const Rules& rules,
                               Rows<const Real> folded) {
  constexpr std::size_t most_dead_ends = 10'000'000;
  const std::size_t length = lattice.node.rows();
  const std::size_t labels = lattice.node.columns();
  Matrix<Real> spare(2, labels);
  Matrix<Real> matrix;
  std::vector<Label> path(length);
  std::vector<std::uint64_t> seen(length);  // The once-only fields up to each position.
  std::set<std::tuple<std::size_t, Label, std::uint64_t>> dead_ends;
  for (std::size_t t = 0; t < length;) {
    const Real* node = node_row(lattice, t, 0, length, spare[0]);
    const Real* edge = t > 0 ? moves_at(lattice, t, path[t - 1], false, matrix, spare[1]) : nullptr;
    const std::uint64_t before = t > 0 ? seen[t - 1] : 0;
    Real best = forbidden<Real>;
    for (Label j = 0; j < labels; ++j) {
      const Real score = node[j] + (t > 0 ? edge[j] : 0) + (folded.rows() > 0 ? folded[t][j] : 0);
      if (score <= best) continue;
      const std::uint64_t opened = t > 0 ? rules.opened_by({path[t - 1], j}) : rules.field_of(j);
      if ((before & opened) != 0 || dead_ends.contains({t, j, before | opened})) continue;
      std::tie(best, path[t], seen[t]) = std::tuple(score, j, before | opened);
    }
    if (best != forbidden<Real>) {
      ++t;
    } else if (dead_ends.size() < most_dead_ends) {
      --t;
      dead_ends.emplace(t, path[t], seen[t]);
    } else {
      throw Error("greedy decoding has met ten million dead ends; choose viterbi");
    }
  }
  return path;
}

template <class Real>
std::vector<Label> exhaustive_path(const Lattice<Real>& lattice, const Rules& rules) {
  const std::size_t length = lattice.node.rows();
  const std::size_t labels = lattice.node.columns();
  if (std::pow(labels, length) > max_exhaustive_paths) {
    throw Error(
        fmt::format("{} labels at {} positions make more than 10^8 paths to try; choose viterbi, "
                    "which finds the same one",
                    labels, length));
  }
  // Row t holds the score from t on for each label there, given the labels after it. Those are
  // tried in ascending order from the end, so ties fall as they do in Viterbi's algorithm.
  Matrix<double> tails(length, labels);
  Matrix<Real> spare(2, labels);
  Matrix<Real> matrix;
  std::vector<Label> path(length);
  std::vector<Label> best;
  double top = forbidden<double>;
  for (std::size_t changed = length;;) {
    for (std::size_t t = changed; t-- > 0;) {
      const bool last = t + 1 == length;
      const Real* node = node_row(lattice, t, 0, length, spare[0]);
      const Real* edge =
          last ? nullptr : moves_at(lattice, t + 1, path[t + 1], true, matrix, spare[1]);
      for (std::size_t j = 0; j < labels; ++j)
        tails[t][j] = node[j] + (last ? 0 : edge[j] + tails[t + 1][path[t + 1]]);
    }
    for (path[0] = 0; path[0] < labels; ++path[0]) {
      if (tails[0][path[0]] <= top || rules.repeated_in(path) != 0) continue;
      top = tails[0][path[0]];
      best = path;
    }
    for (changed = 1; changed < length && ++path[changed] == labels; ++changed) path[changed] = 0;
    if (changed == length) break;
  }
  return best;
}

template std::vector<Label> greedy_path(const Lattice<float>&, const Rules&, Rows<const float>);
template std::vector<Label> greedy_path(const Lattice<double>&, const Rules&, Rows<const double>);
template std::vector<Label> exhaustive_path(const Lattice<float>&, const Rules&);
template std::vector<Label> exhaustive_path(const Lattice<double>&, const Rules&);

}  // namespace markova::chain
