#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace markova::segment {

/// A term, with each factor's channel and offset as one distance from a position's first channel.
struct BoundTerm {
  std::int32_t place[3];
  std::uint32_t stride[3], base, factors;
};

inline constexpr std::size_t most_lanes = 8;
inline constexpr std::size_t most_terms = 250;

/// Adds up the terms at `count` positions and writes four scores for each. Up to `most_lanes`
/// positions beyond `count` are read, and must hold values of their channels.
void add_terms(std::span<const BoundTerm> terms, const std::uint32_t* channels,
               const std::uint32_t* weights, std::size_t count, float* scores);

}  // namespace markova::segment
