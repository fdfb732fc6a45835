#pragma once

#include <functional>

#include "base/checkpoint.hpp"
#include "loglinear/problem.hpp"
#include "markova/loglinear/options.hpp"
#include "markova/optim/progress.hpp"

// Every trainer starts from `job.weights` and leaves its result there.

namespace markova::loglinear {

struct Job {
  const Problem& problem;
  const Options& options;  ///< Resolved.
  const Threads& threads;
  std::span<float> weights;  ///< `problem.padded_size()` of them.
  /// Sees the weights after each iteration and returns whether to go on.
  std::function<bool(const optim::Iteration&, Weights)> observe;
  Checkpoint& checkpoint;
};

/// Runs the algorithm of `job.options`, which is not `automatic`.
optim::Outcome train(const Job& job);

/// The algorithm that was asked for, if it can solve the problem; for `automatic`, the faster of
/// SDCA and L-BFGS.
[[nodiscard]] Algorithm choose_algorithm(const Problem& problem, const Options& options, bool warm);

/// The fewest tokens that an algorithm's bundles should have.
[[nodiscard]] std::size_t least_tokens(const Layout& layout, Algorithm algorithm);

/// And gradient descent, which is the same without memories.
optim::Outcome train_lbfgs(const Job& job);
optim::Outcome train_by_scaling(const Job& job);
/// Unlike the others it starts from zero. It stops with `no_progress` if it stalls.
optim::Outcome train_sdca(const Job& job);
optim::Outcome train_sgd(const Job& job);
/// The averaged perceptron, passive-aggressive and AROW.
optim::Outcome train_on_mistakes(const Job& job);

}  // namespace markova::loglinear
