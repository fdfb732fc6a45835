#include "loglinear/duals.hpp"

#include <bit>
#include <numeric>

#include "base/memory.hpp"
#include "base/spill.hpp"
#include "optim/vectors.hpp"

namespace markova::loglinear {

Duals::Duals(const Problem& problem, const Threads& threads) : problem_(problem), starts_{0} {
  const Layout& layout = problem.layout;
  for (const Bundle& bundle : problem.bundles) {
    const std::size_t size =
        layout.moves.size() + bundle.edge_links() + bundle.tokens() * layout.labels;
    starts_.push_back(starts_.back() + size + 16);  // Kernels read and write whole vectors.
  }
  if (problem.spill == nullptr)
    require_memory(4.0 * starts_.back(), "sdca", "give --memory, or choose the algorithm lbfgs");
  values_ = Spill::buffer<float>(problem.spill, starts_.back());
  const std::size_t parts = std::min(threads.count(), values_.size() / 100'000 + 1);
  threads.run(parts, [&](std::size_t k) {
    const auto [first, last] = part(problem.bundles.size(), parts, k);
    for (std::size_t b = first; b < last; ++b) {
      const Bundle& bundle = problem.bundles[b];
      const Marginals dual = of(b);
      std::fill_n(dual.moves, starts_[b + 1] - starts_[b], 0);
      for (std::size_t t = 0; t < bundle.tokens(); ++t) {
        dual.node[t * layout.labels + bundle.labels[t]] = 1;
        if (bundle.true_moves[t] != no_id) dual.moves[bundle.true_moves[t]] += 1;
      }
      bundle.for_each_edge_link(
          [&](auto, auto link, Link, bool is_true) { dual.edge_links[link] = is_true ? 1 : 0; });
    }
  });
}

Duals::Marginals Duals::of(std::size_t bundle) {
  float* moves = values_.data() + starts_[bundle];
  float* edge_links = moves + problem_.layout.moves.size();
  return {moves, edge_links, edge_links + problem_.bundles[bundle].edge_links()};
}

// Leaves the dual marginals less the new ones in `inference_`.
Visit DualStepper::measure(std::size_t number) {
  const Bundle& bundle = problem_.bundles[number];
  const Duals::Marginals dual = duals_.of(number);
  const double loss = inference_.expect(bundle);
  divergences_.resize(bundle.tokens());
  float of_moves = 0;
  float of_edge_links = 0;
  compare(dual.node, inference_.node.view(), divergences_.data());
  compare(dual.moves, inference_.moves.view(), &of_moves);
  compare(dual.edge_links, inference_.edge_links.view(), &of_edge_links);

  // The tokens of an uncertain span all show the same doubt, which the chain's divergence counts
  // once. So only rises count. Edges can also differ where no node does.
  float symmetric = 0;
  for (float before = 0; const float divergence : divergences_) {
    symmetric += std::max(0.0F, divergence - before);
    if (!problem_.stepwise) before = divergence;
  }
  symmetric = std::max(symmetric, of_moves / 10);
  return {static_cast<float>(bundle.weight * loss), bundle.weight * symmetric / 2};
}

Visit DualStepper::step(std::size_t number, const Rule& rule, float* values) {
  use({values, rule.threshold});
  Visit visit = measure(number);
  const Bundle& bundle = problem_.bundles[number];
  moving_.resize(bundle.tokens());
  std::size_t count = 0;
  for (std::uint32_t t = 0; t < bundle.tokens(); ++t) {
    moving_[count] = t;
    count += bundle.weight * divergences_[t] > rule.negligible ? 1 : 0;
  }
  if (count == 0 && visit.gap <= rule.negligible * static_cast<float>(bundle.tokens()))
    return visit;

  // The step is the peak of a parabola fitted to the dual objective along the way.
  const Direction v = inference_.direction(bundle, std::span(moving_).first(count), true);
  const double norm =
      squared_norm(v, rule.boost, sketch_) + squared_norm_of_edges(bundle, rule.boost);
  visit.curvature = static_cast<float>(norm * bundle.weight * bundle.weight);
  const float slope = 2.6F * visit.gap;  // Found by trial; above 4 it is unstable.
  const float share = slope / (slope + visit.curvature * rule.rate);
  if (!(share > 0)) return visit;

  const float factor = share * bundle.weight * rule.rate;
  add(v, factor, rule.boost, values);
  inference_.add_edges(bundle, factor, values, rule.boost);
  const Duals::Marginals dual = duals_.of(number);
  static constexpr std::uint32_t only_row[] = {0};
  move_rows(dual.moves, share, inference_.moves.view(), only_row);
  move_rows(dual.edge_links, share, inference_.edge_links.view(), only_row);
  move_rows(dual.node, share, inference_.node.view(), v.tokens);
  return visit;
}

float DualStepper::squared_norm_of_edges(const Bundle& bundle, Boost boost) {
  const float* moves = inference_.moves[0];
  const std::size_t size = padded(problem_.layout.moves.size());
  float norm = size < 16 ? std::inner_product(moves, moves + size, moves, 0.0F)
                         : optim::dot(size, moves, moves);
  norm *= boost.factor;
  if (bundle.edge_links() == 0) return norm;
  const std::size_t buckets = std::bit_ceil(4 * bundle.edge_links());
  if (sketch_.size() < buckets) sketch_.assign(buckets, 0);
  const float* change = inference_.edge_links[0];
  bundle.for_each_edge_link([&](auto, auto k, Link link, bool) {
    float& sum = sketch_[link.weight & (buckets - 1)];
    norm += (link.weight < boost.edge_links ? boost.factor : 1) * change[k] * (2 * sum + change[k]);
    sum += change[k];
  });
  std::fill_n(sketch_.data(), buckets, 0);
  return norm;
}

}  // namespace markova::loglinear
