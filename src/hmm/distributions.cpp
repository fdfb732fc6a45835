#include "hmm/distributions.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "markova/base/error.hpp"

namespace markova::hmm {

void check_distributions(const std::string& name, std::span<const double> table,
                         std::size_t width) {
  for (std::size_t at = 0; at < table.size(); at += width) {
    const auto row = table.subspan(at, width);
    const double sum = std::reduce(row.begin(), row.end());
    if (std::abs(sum - 1) <= 1e-5 && std::ranges::none_of(row, [](double x) { return x < 0; }))
      continue;
    throw Error(
        fmt::format("each row of {} must sum to 1 with nothing negative, and row {} sums to {:g} "
                    "with a least value of {:g}",
                    name, at / width, sum, std::ranges::min(row)));
  }
}

std::vector<double> estimate_distributions(const std::string& name, std::vector<double> counts,
                                           std::span<const double> old, std::size_t width,
                                           const Beliefs& beliefs, bool keep_zeros) {
  if (beliefs.frozen.contains(name)) return {old.begin(), old.end()};
  const auto prior = beliefs.prior(name, 1);
  for (std::size_t at = 0; at < counts.size(); at += width) {
    const auto row = std::span(counts).subspan(at, width);
    for (std::size_t i = at; i < at + width; ++i)
      counts[i] = keep_zeros && old[i] == 0 ? 0 : std::max(counts[i] + (prior(i) - 1), 0.0);
    if (const double sum = std::reduce(row.begin(), row.end()); sum > 1e-290) {
      for (double& count : row) count /= sum;
    } else {
      std::ranges::copy(old.subspan(at, width), row.begin());
    }
  }
  return counts;
}

double log_dirichlet(const std::string& name, std::span<const double> table,
                     const Beliefs& beliefs) {
  const auto given = beliefs.priors.find(name);
  if (given == beliefs.priors.end() || given->second == std::vector{1.0}) return 0;
  const auto prior = beliefs.prior(name, 1);
  double sum = 0;
  for (std::size_t i = 0; i < table.size(); ++i)
    sum += prior(i) != 1 && table[i] > 0 ? (prior(i) - 1) * std::log(table[i]) : 0;
  return sum;
}

}  // namespace markova::hmm
