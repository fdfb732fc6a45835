#pragma once

#include "markova/hmm/emission.hpp"
#include "markova/hmm/markov_chain.hpp"

namespace markova::hmm {

/// `own` with the `changed` arrays, which must be finite and of the same names and sizes.
[[nodiscard]] Parameters merged(const Parameters& own, const Parameters& changed);

/// Moves "start" and "transitions" out of a model's parameters, which leaves the emission's.
[[nodiscard]] Parameters take_chain_parameters(Parameters& all);
[[nodiscard]] MarkovChain chain_with(const MarkovChain& chain, const Parameters& changed);

/// Braces would copy the values.
[[nodiscard]] inline Parameters named(const std::string& name, std::vector<double> values) {
  Parameters one;
  one.emplace(name, std::move(values));
  return one;
}

}  // namespace markova::hmm
