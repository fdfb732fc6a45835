#pragma once

#include <span>
#include <vector>

#include "markova/mrf/inference.hpp"
#include "mrf/pulse.hpp"

namespace markova::mrf {

/// An order in which to sum out the variables. Each makes a clique with its separator: the
/// neighbours that it has by then. A variable of one state is in no separator.
struct Elimination {
  Variables order;
  Variables separators;
  std::vector<std::size_t> first{0};  ///< Where each step's separator starts.
  Cost cost;                          ///< Without `bytes`.

  [[nodiscard]] std::span<const Variable> separator(std::size_t step) const {
    return {separators.data() + first[step], separators.data() + first[step + 1]};
  }
};

/// The cheapest of several greedy orders. It tries more of them the more time the `passes` of
/// inference would take, by a count of steps and no clock, so the result repeats.
[[nodiscard]] Elimination choose_order(const Shape& shape, double passes, Pulse& pulse);

}  // namespace markova::mrf
