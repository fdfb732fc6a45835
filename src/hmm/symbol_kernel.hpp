#pragma once

#include "markova/hmm/emission.hpp"

namespace markova::hmm {

/// out[t][k] = log table[k][symbol t], or 0 for a missing symbol. Taking logarithms as they are
/// needed spares a large alphabet a second table, which one thread would fill at each iteration.
void symbol_densities(std::span<const double> table, Frames symbols, Rows<double> out);

}  // namespace markova::hmm
