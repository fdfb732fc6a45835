#pragma once

#include "hmm/passes.hpp"
#include "markova/hmm/fit.hpp"

namespace markova::hmm {

/// Where a fit starts. Restarts differ in the kind of guess as well as in its random numbers.
[[nodiscard]] Model starting_point(const std::shared_ptr<const Emission>& emission,
                                   const Passes& passes, const FitOptions& options,
                                   std::size_t restart, Random& random);

/// The same model with its states in ascending order of their means; `order` receives the old
/// numbers.
[[nodiscard]] Model in_order(const Model& model, std::vector<std::size_t>& order);

}  // namespace markova::hmm
