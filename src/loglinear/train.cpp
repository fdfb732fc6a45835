#include <cmath>

#include "loglinear/trainers.hpp"

namespace markova::loglinear {
namespace {

/// One large value, such as a position or a year, shortens every step of SDCA, which unlike L-BFGS
/// has no scale for each feature.
bool is_badly_scaled(const Problem& problem) {
  double sum = 0;
  for (const Bundle& bundle : problem.bundles) {
    const auto& rows = bundle.entries->rows;
    for (std::size_t t = bundle.first; !rows.values.empty() && t < bundle.last; ++t) {
      float largest = 0;
      for (std::size_t k = rows.first[t]; k < rows.first[t + 1]; ++k)
        largest = std::max(largest, std::abs(rows.values[k]));
      sum += double{largest} * largest;
    }
  }
  return problem.ranks.total(sum) > 200 * static_cast<double>(problem.all_tokens);
}

/// SDCA, and L-BFGS from where it stalls.
optim::Outcome train_dual_first(const Job& job) {
  optim::Outcome dual;
  const auto kept = job.checkpoint.keep([&](Archive& archive) { archive(dual); });
  if (dual.iterations == 0) dual = train_sdca(job);
  if (dual.stop != optim::Stop::no_progress) return dual;
  Options options = job.options;
  *options.max_iterations -= static_cast<std::int64_t>(dual.iterations);
  options.delta = options.tolerance / 10;
  const auto observe = [&](optim::Iteration iteration, Weights weights) {
    iteration.number += dual.iterations;
    return job.observe(iteration, weights);
  };
  optim::Outcome outcome =
      train_lbfgs({job.problem, options, job.threads, job.weights, observe, job.checkpoint});
  outcome.iterations += dual.iterations;
  return outcome;
}

}  // namespace

optim::Outcome train(const Job& job) {
  using enum Algorithm;
  // With no iterations, L-BFGS only evaluates the starting point.
  const Algorithm algorithm = job.options.max_iterations == 0 ? lbfgs : job.options.algorithm;
  if (algorithm == lbfgs || algorithm == gd) return train_lbfgs(job);
  if (algorithm == sdca) return train_dual_first(job);
  if (algorithm == gis) return train_by_scaling(job);
  return algorithm == l2sgd ? train_sgd(job) : train_on_mistakes(job);
}

Algorithm choose_algorithm(const Problem& problem, const Options& options, bool warm) {
  using enum Algorithm;
  const Algorithm asked = options.algorithm;
  if (!problem.ranks.alone() &&
      (asked == l2sgd || asked == ap || asked == pa || asked == arow || asked == mira)) {
    throw Error(std::string(name_of(asked)) +
                " takes one step after another, which ranks cannot share; choose sdca or lbfgs");
  }
  if (problem.partial) {  // The objective is not convex, and there is no one true path.
    if (asked == automatic && options.suit(lbfgs)) return lbfgs;
    if (asked == lbfgs || asked == l2sgd || asked == gd) return asked;
    throw Error("partial labels are learnt by lbfgs, l2sgd or gd; choose one, with its options");
  }
  if (problem.stepwise && !problem.layout.moves.empty() &&
      (asked == ap || asked == pa || asked == arow || asked == mira)) {
    throw Error(
        "ap, pa, arow and mira normalise nothing, so they cannot train an MEMM; choose another "
        "algorithm, or crf");
  }
  if (asked != automatic) return asked;
  if (!options.suit(lbfgs)) return options.c2 > 0 ? sdca : lbfgs;
  if (!options.suit(sdca) || options.c2 == 0) return lbfgs;
  if (warm && options.max_iterations) return lbfgs;
  return problem.all_bundles < 50 || is_badly_scaled(problem) ? lbfgs : sdca;
}

std::size_t least_tokens(const Layout& layout, Algorithm algorithm) {
  if (algorithm == Algorithm::lbfgs) return 128;
  if (algorithm != Algorithm::sdca && algorithm != Algorithm::automatic) return 1;
  // A step renews every move's weight, which should cost less than the step's tokens do.
  return 4 + layout.moves.size() / layout.labels;
}

}  // namespace markova::loglinear
