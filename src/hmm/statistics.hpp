#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

namespace markova::hmm {

/// Place by place. `sums` may start empty.
inline void add_to(std::vector<double>& sums, std::span<const double> more) {
  sums.resize(std::max(sums.size(), more.size()));
  std::ranges::transform(more, sums, sums.begin(), std::plus{});
}

/// Expected counts of first states and of moves, and the emission's own sums.
struct Statistics {
  std::vector<double> first, moves, emission;

  void add(const Statistics& other) {
    add_to(first, other.first);
    add_to(moves, other.moves);
    add_to(emission, other.emission);
  }
};

}  // namespace markova::hmm
