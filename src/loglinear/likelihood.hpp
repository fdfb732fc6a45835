#pragma once

#include <deque>

#include "loglinear/problem.hpp"
#include "markova/loglinear/options.hpp"
#include "markova/optim/progress.hpp"

namespace markova::loglinear {

/// The weighted negative log-likelihood of a whole problem, on all threads and ranks. Each has a
/// fixed share of the data, and the shares are added up in order.
class Likelihood {
 public:
  Likelihood(const Problem& problem, const Threads& threads);

  /// The loss plus the penalties.
  double objective(Weights weights, const Options& options);
  /// The loss; and writes its gradient at each of `places`, which ascend.
  double loss_and_gradient(Weights weights, std::span<const std::uint32_t> places, float* gradient);

 private:
  /// Adds up `visit(thread, bundle)` times the bundle's weight.
  template <class Visit>
  double sum(Weights weights, const Visit& visit);

  const Problem& problem_;
  const Threads& threads_;
  std::vector<std::size_t> cuts_;
  std::deque<Inference> inferences_;
  std::vector<Buffer<float>> gradients_;
};

/// The sums over weights that penalties and progress reports are made of.
struct Norms {
  double l1 = 0;
  double squares = 0;
  std::size_t active = 0;

  Norms(Weights weights, std::size_t size, const Threads& threads);

  [[nodiscard]] double penalty(double c1, double c2) const { return c1 * l1 + c2 * squares; }
  void report(optim::Iteration& iteration) const;
};

}  // namespace markova::loglinear
