#pragma once

#include "markova/hmm/emission.hpp"

// Tables whose rows are discrete distributions.

namespace markova::hmm {

/// Throws unless each row of `width` numbers is a distribution.
void check_distributions(const std::string& name, std::span<const double> table, std::size_t width);

/// The mode of each row's Dirichlet posterior. A row without counts stays as it is in `old`; with
/// `keep_zeros`, so does every zero.
[[nodiscard]] std::vector<double> estimate_distributions(const std::string& name,
                                                         std::vector<double> counts,
                                                         std::span<const double> old,
                                                         std::size_t width, const Beliefs& beliefs,
                                                         bool keep_zeros = false);

[[nodiscard]] double log_dirichlet(const std::string& name, std::span<const double> table,
                                   const Beliefs& beliefs);

}  // namespace markova::hmm
