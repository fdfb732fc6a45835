// Generalised iterative scaling (Darroch and Ratcliff 1972), in its form for CRFs (Lafferty,
// McCallum and Pereira 2001) with an L2 penalty (Chen and Rosenfeld 2000). With S no less than the
// sum of all feature values of any labelling, each weight moves by the d that solves
//   expected * exp(S d) + 2 c2 (weight + d) = observed.
#include <cmath>

#include "loglinear/likelihood.hpp"
#include "loglinear/trainers.hpp"
#include "optim/lbfgs.hpp"

namespace markova::loglinear {
namespace {

double most_feature_mass(const Problem& problem) {
  double most = 0;
  std::vector<double> by_label(problem.layout.stride);
  for (const Bundle& bundle : problem.bundles) {
    const auto& [rows, links, edge_links] = *bundle.entries;
    double mass = 0;
    for (std::size_t t = bundle.first; t < bundle.last; ++t) {
      const auto checked = [](float value) {
        if (value < 0)
          throw Error("iterative scaling needs values that are not negative; choose lbfgs");
        return value;
      };
      std::ranges::fill(by_label, 0);
      for (std::size_t k = links.first[t]; k < links.first[t + 1]; ++k) {
        by_label[links.items[k].slot - static_cast<std::uint32_t>(t * problem.layout.stride)] +=
            checked(links.value(k));
      }
      if (problem.stepwise) mass = 0;
      for (std::size_t k = rows.first[t]; k < rows.first[t + 1]; ++k)
        mass += checked(rows.value(k));
      const std::size_t edges =
          bundle.first_edge_link(t - bundle.first + 1) - bundle.first_edge_link(t - bundle.first);
      mass += std::ranges::max(by_label) + 1 + static_cast<double>(edges);
      most = std::max(most, mass);
    }
  }
  return problem.ranks.largest(most);
}

Buffer<float> observed_counts(const Problem& problem) {
  Buffer<float> counts(problem.padded_size(), 0);
  Inference inference(problem);
  for (const Bundle& bundle : problem.bundles) {
    inference.node.assign(bundle.tokens(), problem.layout.labels, 0);
    inference.moves.assign(1, problem.layout.moves.size(), 0);
    inference.edge_links.assign(1, bundle.edge_links(), 0);
    inference.subtract_truth(bundle);
    add(inference.direction(bundle, inference.all_tokens(bundle), false), -bundle.weight, {},
        counts.data());
    inference.add_edges(bundle, -bundle.weight, counts.data());
  }
  problem.ranks.sum(counts);
  return counts;
}

// Newton's method, in steps short enough that the exponential cannot run away.
double solve(double expected, double observed, double weight, double mass, double strength) {
  double change = 0;
  for (int round = 0; round < 8; ++round) {
    const double grown = expected * std::exp(mass * change);
    const double excess = grown + strength * (weight + change) - observed;
    const double step =
        std::clamp(excess / std::max(mass * grown + strength, 1e-30), -1 / mass, 1 / mass);
    change -= step;
    if (std::abs(step) * mass < 1e-3) break;
  }
  return change;
}

}  // namespace

optim::Outcome train_by_scaling(const Job& job) {
  const Options& options = job.options;
  const Buffer<std::uint32_t> places = job.problem.places_of_features();
  const double mass = most_feature_mass(job.problem);
  const Buffer<float> observed = observed_counts(job.problem);
  const Weights weights{job.weights.data()};
  Likelihood likelihood(job.problem, job.threads);
  Buffer<float> gradient(places.size());
  std::vector<double> history;
  optim::Iteration iteration;
  const auto kept = job.checkpoint.keep([&](Archive& archive) {
    std::span<float> values = job.weights;
    archive(values, history, iteration);
  });
  for (;; ++iteration.number, job.checkpoint.offer()) {
    const Norms norms(weights, job.weights.size(), job.threads);
    norms.report(iteration);
    iteration.objective = likelihood.loss_and_gradient(weights, places, gradient.data()) +
                          norms.penalty(0, options.c2);
    history.push_back(iteration.objective);
    double squares = 0;
    for (std::size_t i = 0; i < places.size(); ++i)
      squares += std::pow(gradient[i] + 2 * options.c2 * job.weights[places[i]], 2);
    iteration.gradient_norm = std::sqrt(squares);
    iteration.done = static_cast<double>(iteration.number) / *options.max_iterations;

    const auto stopped = [&](optim::Stop stop) {
      return optim::Outcome{iteration.objective, iteration.number, stop};
    };
    if (iteration.number > 0 && !job.observe(iteration, weights))
      return stopped(optim::Stop::callback);
    if (*iteration.gradient_norm <= *options.epsilon * std::max(1.0, iteration.weight_norm) ||
        optim::recent_gain(history, options.period) < *options.delta) {
      return stopped(optim::Stop::converged);
    }
    if (iteration.done >= 1) return stopped(optim::Stop::iteration_limit);
    for (std::size_t i = 0; i < places.size(); ++i) {
      float& weight = job.weights[places[i]];
      const double seen = observed[places[i]];
      weight += static_cast<float>(
          solve(std::max(gradient[i] + seen, 0.0), seen, weight, mass, 2 * options.c2));
    }
  }
}

}  // namespace markova::loglinear
