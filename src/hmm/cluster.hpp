#pragma once

#include "markova/hmm/emission.hpp"

namespace markova::hmm {

/// For each row, the nearest of `count` centres found by k-means, with every column scaled to unit
/// variance. `centres`, if given, receives those.
std::vector<std::int64_t> cluster(Frames frames, std::size_t count, Random& random,
                                  std::vector<double>* centres = nullptr);

}  // namespace markova::hmm
