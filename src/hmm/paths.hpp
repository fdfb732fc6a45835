#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

// Sequences that lie one after another, and the states along them.

namespace markova::hmm {

inline constexpr double impossible = -std::numeric_limits<double>::infinity();

/// Where each sequence starts, and the end. Lengths that do not add up are an Error.
[[nodiscard]] std::vector<std::size_t> bounds_of(std::span<const std::size_t> lengths,
                                                 std::size_t frames);
void check_states(std::span<const std::int64_t> path, std::size_t states, bool may_be_unknown);

/// Adds one sequence's moves to a table [from, to].
template <class State>
void count_moves(std::span<const State> path, std::size_t states, std::span<double> moves) {
  for (std::size_t t = 1; t < path.size(); ++t) moves[path[t - 1] * states + path[t]] += 1;
}

}  // namespace markova::hmm
