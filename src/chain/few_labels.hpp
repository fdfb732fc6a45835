#pragma once

#include "markova/chain/inference.hpp"

namespace markova::chain {

/// `viterbi` for up to four labels and shared edges, where a whole step fits in registers.
[[nodiscard]] std::optional<double> viterbi_of_few(const Lattice<float>& lattice,
                                                   std::span<Label> path);

}  // namespace markova::chain
