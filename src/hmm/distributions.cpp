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
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    if (std::abs(sum - 1) <= 1e-5 && std::ranges::min(row) >= 0) continue;
    throw Error(
        fmt::format("each row of {} must sum to 1 with nothing negative, and row {} sums to {:g} "
                    "with a least value of {:g}",
                    name, at / width, sum, std::ranges::min(row)));
  }
}

std::vector<double> estimate_distributions(const std::string& name, std::span<const double> counts,
                                           std::span<const double> old, std::size_t width,
                                           const Beliefs& beliefs, bool keep_zeros) {
  std::vector<double> table(old.begin(), old.end());
  if (beliefs.frozen.contains(name)) return table;
  const auto prior = beliefs.prior(name, 1);
  const auto mass = [&](std::size_t i) {
    return keep_zeros && old[i] == 0 ? 0 : std::max(counts[i] + (prior(i) - 1), 0.0);
  };
  for (std::size_t at = 0; at < table.size(); at += width) {
    double sum = 0;
    for (std::size_t i = at; i < at + width; ++i) sum += mass(i);
    for (std::size_t i = at; sum > 1e-290 && i < at + width; ++i) table[i] = mass(i) / sum;
  }
  return table;
}

double log_dirichlet(const std::string& name, std::span<const double> table,
                     const Beliefs& beliefs) {
  const auto prior = beliefs.prior(name, 1);
  double sum = 0;
  for (std::size_t i = 0; i < table.size(); ++i)
    sum += prior(i) != 1 && table[i] > 0 ? (prior(i) - 1) * std::log(table[i]) : 0;
  return sum;
}

Parameters merged(Parameters own, const Parameters& changed) {
  for (const auto& [name, values] : changed) {
    if (!own.contains(name)) throw Error(fmt::format("the model has no parameter '{}'", name));
    if (own[name].size() != values.size())
      throw Error(
          fmt::format("{} must have {} numbers, not {}", name, own[name].size(), values.size()));
    if (!std::ranges::all_of(values, [](double x) { return std::isfinite(x); }))
      throw Error(name + " must be finite");
    own[name] = values;
  }
  return own;
}

}  // namespace markova::hmm
