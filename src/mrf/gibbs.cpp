#include <fmt/core.h>

#include "base/memory.hpp"
#include "base/threads.hpp"
#include "markova/base/error.hpp"
#include "markova/base/random.hpp"
#include "mrf/approximate.hpp"
#include "mrf/pulse.hpp"
#include "mrf/tables.hpp"

namespace markova::mrf {
namespace {

class alignas(64) Chain {
 public:
  Chain(const Field& field, const Memberships& memberships, std::uint64_t seed)
      : field_(field), memberships_(memberships), random_(seed) {
    const Shape& shape = field.shape();
    for (const std::size_t count : shape.states())
      states_.push_back(static_cast<State>(random_.below(count)));
    for (std::size_t k = 0; k < shape.tables(); ++k)
      entries_.push_back(shape.first_entry(k) + shape.entry(k, states_));
  }

  [[nodiscard]] const Assignment& states() const { return states_; }
  [[nodiscard]] bool is_possible() const { return possible_; }
  [[nodiscard]] double score() const {
    double total = 0;
    for (const std::size_t entry : entries_) total += field_.scores()[entry];
    return total;
  }

  /// Draws each variable given the others. Adds those distributions to `sums`, if any, which
  /// estimates the marginals better than counting the draws does.
  void sweep(double* sums) {
    const double* scores = field_.scores().data();
    for (Variable v = 0; v < states_.size(); ++v) {
      weights_.assign(field_.shape().states()[v], 0);
      for (const auto& [k, stride] : memberships_.of(v)) {
        const double* line = scores + entries_[k] - states_[v] * stride;
        for (std::size_t x = 0; x < weights_.size(); ++x) weights_[x] += line[x * stride];
      }
      softmax(weights_);
      move(v, random_.choose(weights_));
      if (sums == nullptr) continue;
      for (const double weight : weights_) *sums++ += weight;
    }
  }

  /// A sweep that looks for an assignment that no table forbids, by making each of those costly.
  void search() {
    constexpr double penalty = 3;
    for (Variable v = 0; v < states_.size(); ++v) {
      weights_.assign(field_.shape().states()[v], 0);
      bool in_conflict = false;
      for (const auto& [k, stride] : memberships_.of(v)) {
        const double* line = &field_.scores()[entries_[k] - states_[v] * stride];
        in_conflict |= line[states_[v] * stride] == -infinity;
        for (std::size_t x = 0; x < weights_.size(); ++x)
          weights_[x] -= line[x * stride] == -infinity ? penalty : 0;
      }
      if (!in_conflict) continue;
      softmax(weights_);
      move(v, random_.choose(weights_));
    }
    possible_ = score() > -infinity;
  }

 private:
  void move(Variable v, std::size_t state) {
    if (state == states_[v]) return;
    for (const auto& [k, stride] : memberships_.of(v)) entries_[k] += (state - states_[v]) * stride;
    states_[v] = static_cast<State>(state);
  }

  const Field& field_;
  const Memberships& memberships_;
  Random random_;
  Assignment states_;
  std::vector<std::size_t> entries_;  ///< What `states_` selects in each table.
  std::vector<double> weights_;
  bool possible_ = false;
};

/// Chains that have been burnt in.
class Chains {
 public:
  Chains(const Field& field, const InferOptions& options)
      : options_(options), memberships_(field.shape()), threads_(options.threads) {
    const Shape& shape = field.shape();
    for (Variable v = 0; v < shape.variables(); ++v)
      sweep_work_ += (memberships_.of(v).size() + 4) * shape.states()[v];
    require_memory((8.0 * (sweep_work_ + shape.tables()) + sizeof(Chain)) * options.chains,
                   "Gibbs sampling", "use fewer chains");
    Random seeds(options.seed);
    for (std::size_t c = 0; c < options.chains; ++c)
      chains_.emplace_back(field, memberships_, seeds.engine()());
    const std::size_t searches = std::max<std::size_t>(options.burn_in, 1000);
    run(searches, [](Chain& chain, std::size_t, std::size_t) {
      if (!chain.is_possible()) chain.search();
    });
    if (!std::ranges::all_of(chains_, &Chain::is_possible)) {
      throw Error(fmt::format(
          "in {} sweeps Gibbs sampling found no assignment that is possible under the evidence; "
          "if there is one, lengthen the burn-in or use another method",
          searches));
    }
    run(options.burn_in, [](Chain& chain, std::size_t, std::size_t) { chain.sweep(nullptr); });
  }

  /// Calls `step(chain, its number, sweep)` for each, in rounds with a poll between them.
  template <class Step>
  void run(std::size_t sweeps, const Step& step) {
    const std::size_t round = 4 * Pulse::period / (sweep_work_ * chains_.size()) + 1;
    for (std::size_t first = 0; first < sweeps; first += round) {
      threads_.run(chains_.size(), [&](std::size_t c) {
        for (std::size_t i = first; i < std::min(sweeps, first + round); ++i)
          step(chains_[c], c, i);
      });
      if (options_.poll) options_.poll();
    }
  }

 private:
  const InferOptions& options_;
  Memberships memberships_;
  Threads threads_;
  std::size_t sweep_work_ = 1;
  std::vector<Chain> chains_;
};

}  // namespace

void estimate_by_gibbs(const Field& field, const InferOptions& options, Answer& answer,
                       std::span<double> marginals) {
  Chains chains(field, options);
  answer.iterations = options.sweeps;
  if (answer.task == Task::best) {
    std::vector<std::pair<double, Assignment>> best(options.chains, {-infinity, {}});
    chains.run(options.sweeps, [&](Chain& chain, std::size_t c, std::size_t) {
      chain.sweep(nullptr);
      if (const double score = chain.score(); score > best[c].first)
        best[c] = {score, chain.states()};
    });
    answer.assignment = std::ranges::max(best).second;
    return;
  }
  std::vector sums(options.chains, std::vector<double>(marginals.size()));
  chains.run(options.sweeps,
             [&](Chain& chain, std::size_t c, std::size_t) { chain.sweep(sums[c].data()); });
  double spread = 0;
  for (std::size_t i = 0; i < marginals.size(); ++i) {
    double least = 1;
    double most = 0;
    for (const std::vector<double>& own : sums) {
      const double estimate = own[i] / static_cast<double>(options.sweeps);
      marginals[i] += estimate / static_cast<double>(options.chains);
      least = std::min(least, estimate);
      most = std::max(most, estimate);
    }
    spread = std::max(spread, most - least);
  }
  if (options.chains > 1) answer.spread = spread;
}

void sample_by_gibbs(const Field& field, const InferOptions& options, std::span<State> samples) {
  Chains chains(field, options);
  const std::size_t width = field.shape().variables();
  const std::size_t count = samples.size() / std::max<std::size_t>(width, 1);
  chains.run(count / options.chains + 1, [&](Chain& chain, std::size_t c, std::size_t i) {
    const auto [first, last] = part(count, options.chains, c);
    if (first + i >= last) return;
    chain.sweep(nullptr);
    std::ranges::copy(chain.states(), &samples[(first + i) * width]);
  });
}

}  // namespace markova::mrf
