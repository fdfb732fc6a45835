#include "markova/hmm/emission.hpp"

#include <fmt/core.h>

#include "base/memory.hpp"
#include "hmm/families.hpp"
#include "markova/base/error.hpp"
#include "markova/chain/edges.hpp"

namespace markova::hmm {

std::size_t Emission::free_parameters() const {
  std::size_t count = 0;
  for (const auto& [name, values] : parameters()) count += values.size();
  return count;
}

std::vector<double> Emission::mean(std::size_t state) const {
  constexpr int draws = 1000;
  Random random(0);
  std::vector<double> frame(columns());
  std::vector<double> total(columns());
  for (int i = 0; i < draws; ++i) {
    sample(state, random, frame);
    for (std::size_t d = 0; d < frame.size(); ++d) total[d] += frame[d] / draws;
  }
  return total;
}

Parameters Emission::initial(Frames frames, std::span<const std::int64_t> guess,
                             const Beliefs& /*beliefs*/, Random& /*random*/) const {
  return estimate(statistics_of(frames, guess, has_distances() ? 0.02 : 0.3), {});
}

std::vector<double> Emission::statistics_of(Frames frames, std::span<const std::int64_t> guess,
                                            double leak) const {
  constexpr std::size_t block = 1024;
  std::vector<double> statistics;
  Matrix<double> weights;
  for (std::size_t first = 0; first < frames.rows; first += block) {
    const std::size_t last = std::min(first + block, frames.rows);
    weights.assign(last - first, states(), leak / static_cast<double>(states()));
    for (std::size_t t = first; t < last; ++t) {
      if (guess[t] >= 0) weights[t - first][guess[t]] += 1 - leak;
    }
    accumulate(frames.slice(first, last), weights.view(), statistics);
  }
  return statistics;
}

std::shared_ptr<const Emission> Family::emission() const {
  if (states == 0 || states > chain::max_labels)
    throw Error(fmt::format("a model has from 1 to {} states, not {}", chain::max_labels, states));
  if (width == 0 || mixtures == 0)
    throw Error("a model needs at least one column or symbol, and one mixture component");
  const bool squares = name == "gaussian" && (covariance == "full" || covariance == "tied");
  require_memory(64.0 * padded(states) * mixtures * width * (squares ? width : 1),
                 "the emissions' parameters", "use fewer states, columns or symbols");
  if (name == "gaussian") return gaussian_emission(*this);
  if (mixtures > 1) throw Error("only gaussian emissions have mixtures");
  return counts_emission(*this);
}

}  // namespace markova::hmm
