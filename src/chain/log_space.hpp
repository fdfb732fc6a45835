#pragma once

#include "markova/chain/inference.hpp"

namespace markova::chain {

/// Forward-backward on logarithms, in `double`: slow, but right for any scores. Returns log Z and
/// fills `out` unless it is null; `out->totals` must come in as zeros.
template <class Real>
double log_space_sums(const Lattice<Real>& lattice, const Marginals<Real>* out,
                      Workspace<Real>& scratch);

}  // namespace markova::chain
