#include "loglinear/likelihood.hpp"

#include <cmath>
#include <numeric>

#include "optim/vectors.hpp"

namespace markova::loglinear {

Likelihood::Likelihood(const Problem& problem, const Threads& threads)
    : problem_(problem), threads_(threads) {
  // A thread's share must outweigh waking it and adding up its gradient.
  const double work = static_cast<double>(problem.tokens) * (problem.layout.stride + 32);
  const double overhead = 40'000 + static_cast<double>(problem.layout.size()) / 8;
  const auto parts =
      static_cast<std::size_t>(std::clamp<double>(work / overhead, 1, threads.count()));
  std::vector<std::uint32_t> order(problem.bundles.size());
  std::iota(order.begin(), order.end(), 0);
  cuts_ = problem.cuts(order, parts);
  for (std::size_t k = 0; k < parts; ++k) inferences_.emplace_back(problem);
  gradients_.resize(parts);
}

template <class Visit>
double Likelihood::sum(Weights weights, const Visit& visit) {
  std::vector<double> sums(inferences_.size());
  threads_.run(sums.size(), [&](std::size_t k) {
    inferences_[k].use(weights, chain::Use::sums);
    double total = 0;
    for (std::size_t b = cuts_[k]; b < cuts_[k + 1]; ++b) {
      total += problem_.bundles[b].weight * visit(k, problem_.bundles[b]);
    }
    sums[k] = total;
  });
  return problem_.ranks.total(std::accumulate(sums.begin(), sums.end(), 0.0));
}

double Likelihood::objective(Weights weights, const Options& options) {
  const auto loss = [&](std::size_t k, const Bundle& bundle) {
    return inferences_[k].loss(bundle);
  };
  const Norms norms(weights, problem_.padded_size(), threads_);
  return sum(weights, loss) + norms.penalty(options.c1, options.c2);
}

double Likelihood::loss_and_gradient(Weights weights, std::span<const std::uint32_t> places,
                                     float* gradient) {
  threads_.run(gradients_.size(), [&](std::size_t k) {
    gradients_[k].resize(problem_.padded_size());
    std::ranges::fill(gradients_[k], 0);
  });
  const double loss = sum(weights, [&](std::size_t k, const Bundle& bundle) {
    Inference& inference = inferences_[k];
    const double value = inference.expect(bundle);
    inference.subtract_truth(bundle);
    float* sums = gradients_[k].data();
    add(inference.direction(bundle, inference.all_tokens(bundle), false), bundle.weight, {}, sums);
    inference.add_edges(bundle, bundle.weight, sums);
    return value;
  });
  threads_.run(gradients_.size(), [&](std::size_t k) {
    const auto [first, last] = part(places.size(), gradients_.size(), k);
    for (std::size_t i = first; i < last; ++i) gradient[i] = gradients_[0][places[i]];
    for (const auto& sums : std::span(gradients_).subspan(1)) {
      for (std::size_t i = first; i < last; ++i) gradient[i] += sums[places[i]];
    }
  });
  problem_.ranks.sum({gradient, places.size()});
  return loss;
}

Norms::Norms(Weights weights, std::size_t size, const Threads& threads) {
  const auto sums = threads.sum(size, [&](std::size_t first, std::size_t count) {
    return optim::norms(count, weights.values + first, weights.threshold);
  });
  l1 = sums[0] * weights.scale;
  squares = sums[1] * weights.scale * weights.scale;
  active = static_cast<std::size_t>(sums[2]);
}

void Norms::report(optim::Iteration& iteration) const {
  iteration.weight_norm = std::sqrt(squares);
  iteration.active = active;
}

}  // namespace markova::loglinear
