#include "tagger/budget.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/spill.hpp"

namespace markova::tagger {
namespace {

using loglinear::Options;
using enum loglinear::Algorithm;

constexpr double program = 24e6;  // Its code, and the parts that are being read.
constexpr double usable = 0.8;    // The rest of the limit is for the file's pages.

/// What the algorithm holds for a model of so many weights, with padding, and features.
double bytes_of(const Options& options, double weights, double features, double threads,
                bool has_replicas) {
  switch (options.algorithm) {
    case sdca:
      return 4 * weights * (2 + (has_replicas ? std::min(threads, 8.0) : 0));
    case lbfgs:
      return 4 * weights * threads + 4 * features * (10.0 + 2.0 * options.num_memories);
    case gd:
    case gis:
      return 4 * weights * threads + 4 * features * 10;
    case l2sgd:
      return 4 * weights;
    default:
      return 16 * weights;
  }
}

/// The fastest first.
std::vector<Options> candidates(const Options& asked, loglinear::Algorithm usual,
                                const loglinear::Problem& problem) {
  std::vector<Options> all{asked.resolved(usual)};
  if (asked.algorithm != automatic) return all;
  if (usual == lbfgs && asked.num_memories == Options().num_memories) {
    for (const int memories : {4, 2})
      all.emplace_back(asked.resolved(lbfgs)).num_memories = memories;
  }
  if (asked.c2 > 0 && !problem.partial && asked.suit(sdca)) all.push_back(asked.resolved(sdca));
  if (asked.c2 > 0 && problem.ranks.alone() && asked.suit(l2sgd))
    all.push_back(asked.resolved(l2sgd));
  return all;
}

}  // namespace

Budget::Budget(std::size_t limit, const features::Examples& examples)
    : limit_(static_cast<double>(limit)),
      attributes_(
          static_cast<double>(examples.attributes.node.size() + examples.attributes.edge.size())),
      text_(static_cast<double>(examples.attributes.node.index().text.size() +
                                examples.attributes.edge.index().text.size())) {}

void Budget::check_reading(std::size_t more) const {
  const double need = program + 92 * attributes_ + 2 * text_ + static_cast<double>(more);
  if (need > usable * limit_)
    refuse(fmt::format("with the {} attributes read so far, training", attributes_), need);
}

double Budget::to_optimise(const Run& run, const Options& options) const {
  const loglinear::Problem& problem = run.problem;
  const auto weights = static_cast<double>(problem.layout.size());
  const auto features = static_cast<double>(run.features);
  const auto threads = static_cast<double>(run.threads);
  std::size_t longest = 0;
  for (const loglinear::Bundle& bundle : problem.bundles)
    longest = std::max(longest, bundle.tokens());
  const double scratch = 24.0 * static_cast<double>(longest * problem.layout.stride) +
                         16.0 * static_cast<double>(problem.layout.stride * problem.layout.labels);
  return program + 12 * attributes_ + 4 * features + 4 * weights * (1.0 + run.spare_weights) +
         2.0 * problem.tokens + 160.0 * problem.bundles.size() + threads * scratch +
         bytes_of(options, weights, features, threads, threads > 1 || !problem.ranks.alone());
}

Budget::Plan Budget::plan(const Run& run, const Options& asked, loglinear::Algorithm usual) const {
  const loglinear::Problem& problem = run.problem;
  const double to_save = program + 72 * attributes_ + 2 * text_ + 2.0 * problem.tokens +
                         8.0 * problem.layout.size() + 8.0 * run.features;
  double least = std::numeric_limits<double>::infinity();
  for (const Options& options : candidates(asked, usual, problem)) {
    const double held = to_optimise(run, options);
    const double need = problem.ranks.largest(std::max(held, to_save));
    least = std::min(least, need);
    if (need > usable * limit_) continue;
    const double duals =
        options.algorithm == sdca ? 4.0 * problem.tokens * problem.layout.labels : 0;
    const double shares = (run.mapped + duals) / (Spill::high_water * limit_ - held);
    // A window is well below the room, since a pass at random over too much would thrash.
    return {options, shares <= 0.75 ? 1 : static_cast<std::size_t>(std::ceil(2 * shares))};
  }
  refuse(fmt::format("training {} features by {}", run.features, name_of(usual)), least);
}

void Budget::refuse(std::string_view what, double need) const {
  throw Error(fmt::format(
      "{} needs about {:.0f} MB of memory, and the limit is {:.0f} MB; raise it, or use fewer "
      "templates",
      what, std::ceil(need / usable / 1e6), limit_ / 1e6));
}

}  // namespace markova::tagger
