#pragma once

#include "chain/states.hpp"
#include "markova/chain/inference.hpp"

// Recurrences on logarithms, in `double`: slow, right for any scores, and able to follow once-only
// fields. Each leaves its forward values, less a constant for each row, in `scratch.log_forward`.

namespace markova::chain {

/// Returns log Z, and fills `out` unless it is null. With once-only fields, `out` is summed over
/// the states of each label and `scratch.state_marginals` has them apart.
template <class Real>
double log_space_sums(const Lattice<Real>& lattice, const States& states,
                      const Marginals<Real>* out, Workspace<Real>& scratch);

/// Returns the best path's score.
template <class Real>
double log_space_best(const Lattice<Real>& lattice, const States& states, Workspace<Real>& scratch);

}  // namespace markova::chain
