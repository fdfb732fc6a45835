#include "loglinear/trainers.hpp"

namespace markova::loglinear {
namespace {

/// SDCA, and L-BFGS from where it stalls.
optim::Outcome train_dual_first(const Job& job) {
  const optim::Outcome dual = train_sdca(job);
  if (dual.stop != optim::Stop::no_progress) return dual;
  Options options = job.options;
  *options.max_iterations -= static_cast<std::int64_t>(dual.iterations);
  options.delta = options.tolerance / 10;
  const auto observe = [&](optim::Iteration iteration, Weights weights) {
    iteration.number += dual.iterations;
    return job.observe(iteration, weights);
  };
  optim::Outcome outcome = train_lbfgs({job.problem, options, job.threads, job.weights, observe});
  outcome.iterations += dual.iterations;
  return outcome;
}

}  // namespace

optim::Outcome train(const Job& job) {
  if (job.options.algorithm == Algorithm::lbfgs || job.options.max_iterations == 0) {
    return train_lbfgs(job);  // With no iterations, it only evaluates the starting point.
  }
  if (job.options.algorithm == Algorithm::sdca) return train_dual_first(job);
  return job.options.algorithm == Algorithm::l2sgd ? train_sgd(job) : train_on_mistakes(job);
}

Algorithm choose_algorithm(const Problem& problem, const Options& options, bool warm) {
  if (options.algorithm != Algorithm::automatic) return options.algorithm;
  if (!options.suit(Algorithm::lbfgs)) return options.c2 > 0 ? Algorithm::sdca : Algorithm::lbfgs;
  if (!options.suit(Algorithm::sdca) || options.c2 == 0) return Algorithm::lbfgs;
  if (warm && options.max_iterations) return Algorithm::lbfgs;
  return problem.bundles.size() < 50 ? Algorithm::lbfgs : Algorithm::sdca;
}

std::size_t least_tokens(const Layout& layout, Algorithm algorithm) {
  if (algorithm == Algorithm::lbfgs) return 128;
  if (algorithm != Algorithm::sdca && algorithm != Algorithm::automatic) return 1;
  // A step renews every move's weight, which should cost less than the step's tokens do.
  return 4 + 2 * layout.moves.size() / layout.labels;
}

}  // namespace markova::loglinear
