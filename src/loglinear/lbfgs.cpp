// Maximum likelihood by L-BFGS, on a vector that holds the features and none of the padding.
#include "optim/lbfgs.hpp"

#include <cmath>

#include "loglinear/likelihood.hpp"
#include "loglinear/trainers.hpp"
#include "optim/vectors.hpp"

namespace markova::loglinear {
namespace {

/// A guess at 1 / curvature. The size of an attribute's values counts in full. Its frequency counts
/// for little, as frequent attributes say much the same, and under L1 it was found to do harm.
Buffer<float> guess_scales(const Job& job, std::span<const std::uint32_t> places) {
  struct Tally {
    float count, squares;
    void add(float weight, float value) {
      count += weight;
      squares += weight * value * value;
    }
  };
  const Layout& layout = job.problem.layout;
  Buffer<Tally> of_rows(layout.dense, Tally{});
  Buffer<Tally> of_others(layout.size() - layout.node.start, Tally{});
  Buffer<Tally> of_moves(layout.moves.size(), Tally{});
  for (const Bundle& bundle : job.problem.bundles) {
    const auto& [rows, links, edge_links] = *bundle.entries;
    for (std::size_t k = rows.first[bundle.first]; k < rows.first[bundle.last]; ++k) {
      of_rows[rows.items[k]].add(bundle.weight, rows.value(k));
    }
    for (std::size_t k = links.first[bundle.first]; k < links.first[bundle.last]; ++k) {
      of_others[links.items[k].weight - layout.node.start].add(bundle.weight, links.value(k));
    }
    bundle.for_each_edge_link([&](auto, auto, Link link, bool) {
      of_others[link.weight - layout.node.start].add(bundle.weight, 1);
    });
    for (const std::uint32_t move : std::span(bundle.true_moves, bundle.tokens())) {
      if (move != no_id) of_moves[move].add(bundle.weight, 1);
    }
  }
  for (Buffer<Tally>* tallies : {&of_rows, &of_others, &of_moves})
    job.problem.ranks.sum({reinterpret_cast<float*>(tallies->data()), 2 * tallies->size()});
  const float least_square = job.options.c2 > 0 ? 1 : 1e-12F;
  const float by_count = job.options.c1 > 0 ? 0 : 0.002F;
  Buffer<float> scales;
  for (const std::size_t place : places) {
    const auto [count, squares] = place < layout.dense_start ? of_moves[place]
                                  : place < layout.node.start
                                      ? of_rows[(place - layout.dense_start) / layout.stride]
                                      : of_others[place - layout.node.start];
    const float square = squares > 0 ? std::max(squares / count, least_square) : 1;
    scales.push_back(1 / (square * std::sqrt(1 + by_count * count)));
  }
  return scales;
}

}  // namespace

optim::Outcome train_lbfgs(const Job& job) {
  const Options& options = job.options;
  const Buffer<std::uint32_t> places = job.problem.places_of_features();
  Buffer<float> x(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) x[i] = job.weights[places[i]];
  const bool plain = options.algorithm == Algorithm::gd;
  const Buffer<float> inverse_curvature =
      plain ? Buffer<float>(places.size(), 1) : guess_scales(job, places);
  const auto spread = [&](std::span<const float> point) {
    const std::size_t parts = std::min(job.threads.count(), places.size() / 65'536 + 1);
    job.threads.run(parts, [&](std::size_t k) {
      const auto [first, last] = part(places.size(), parts, k);
      for (std::size_t i = first; i < last; ++i) job.weights[places[i]] = point[i];
    });
  };

  Likelihood likelihood(job.problem, job.threads);
  const auto smooth = [&](std::span<const float> point, std::span<float> gradient) {
    spread(point);
    const double loss = likelihood.loss_and_gradient({job.weights.data()}, places, gradient.data());
    const std::size_t size = (point.size() + 15) / 16 * 16;
    optim::blend(size, gradient.data(), 1, 2 * options.c2, point.data());
    return loss + options.c2 * optim::dot(size, point.data(), point.data());
  };
  const optim::LbfgsOptions settings{
      .max_iterations = static_cast<std::size_t>(*options.max_iterations),
      .memories = plain ? 0 : static_cast<std::size_t>(options.num_memories),
      .epsilon = *options.epsilon,
      .period = static_cast<std::size_t>(options.period),
      .delta = *options.delta,
      .strong_wolfe = options.linesearch != "Backtracking",
      .max_trials = static_cast<std::size_t>(options.max_linesearch),
      .checkpoint = &job.checkpoint,
  };
  // The last point that was evaluated is the one observed, so `job.weights` hold it.
  const auto outcome = optim::minimise({smooth, options.c1, inverse_curvature}, x, settings,
                                       job.threads, [&](const optim::Iteration& iteration, auto) {
                                         return job.observe(iteration, {job.weights.data()});
                                       });
  spread(x);
  return outcome;
}

}  // namespace markova::loglinear
