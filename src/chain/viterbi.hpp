#pragma once

#include "markova/chain/inference.hpp"

namespace markova::chain {

/// `viterbi`, leaving the best score of each position and label in `scratch.forward`.
template <std::floating_point Real>
[[nodiscard]] std::optional<double> viterbi_with_table(const Lattice<Real>& lattice,
                                                       std::span<Label> path,
                                                       Workspace<Real>& scratch);

/// `viterbi` for up to four labels and shared edges, where a whole step fits in registers.
[[nodiscard]] std::optional<double> viterbi_of_few(const Lattice<float>& lattice,
                                                   std::span<Label> path);

}  // namespace markova::chain
