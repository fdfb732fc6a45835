#pragma once

#include <span>

#include "markova/mrf/inference.hpp"

// The approximate methods, on a field without evidence. Each fills what `answer.task` asks for,
// with the marginals of the variables end to end.

namespace markova::mrf {

/// Loopy belief propagation: sum-product with Bethe's log Z, or max-product. Returns false if it
/// proves every assignment forbidden.
bool propagate_beliefs(const Field& field, const InferOptions& options, Answer& answer,
                       std::span<double> marginals);

void estimate_by_gibbs(const Field& field, const InferOptions& options, Answer& answer,
                       std::span<double> marginals);

/// Fills `samples` [count, variable].
void sample_by_gibbs(const Field& field, const InferOptions& options, std::span<State> samples);

}  // namespace markova::mrf
