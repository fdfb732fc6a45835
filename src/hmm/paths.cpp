#include "hmm/paths.hpp"

#include <fmt/core.h>

#include <utility>

#include "markova/base/error.hpp"

namespace markova::hmm {

std::vector<std::size_t> bounds_of(std::span<const std::size_t> lengths, std::size_t frames) {
  std::vector<std::size_t> bounds{0};
  for (const std::size_t length : lengths)
    bounds.push_back(bounds.back() + std::min(length, frames + 1));
  if (lengths.empty()) bounds.push_back(frames);
  if (bounds.back() != frames)
    throw Error(fmt::format("the lengths must add up to the {} rows of the data", frames));
  return bounds;
}

void check_states(std::span<const std::int64_t> path, std::size_t states, bool may_be_unknown) {
  for (const std::int64_t state : path) {
    if (state >= (may_be_unknown ? -1 : 0) && std::cmp_less(state, states)) continue;
    throw Error(
        fmt::format("there is no state {}; they are numbered from 0 to {}", state, states - 1));
  }
}

}  // namespace markova::hmm
