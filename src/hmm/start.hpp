#pragma once

#include "base/ranks.hpp"
#include "hmm/passes.hpp"
#include "markova/hmm/fit.hpp"

namespace markova::hmm {

/// An even sample of all ranks' data, the same on each, from which they start alike.
class Pooled {
 public:
  Pooled(const Passes& passes, const Ranks& ranks, bool whole_sequences);
  Pooled(const Pooled&) = delete;
  Pooled& operator=(const Pooled&) = delete;

  Data data;

 private:
  std::vector<double> values_;
  StatePath states_;
};

/// Where a fit starts. Restarts differ in the kind of guess as well as in its random numbers.
[[nodiscard]] Model starting_point(const std::shared_ptr<const Emission>& emission,
                                   const Passes& passes, const FitOptions& options,
                                   std::size_t restart, Random& random);

/// The same model with its states in ascending order of their means; `order` receives the old
/// numbers.
[[nodiscard]] Model in_order(const Model& model, std::vector<std::size_t>& order);

}  // namespace markova::hmm
