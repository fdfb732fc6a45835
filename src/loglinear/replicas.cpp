#include "loglinear/replicas.hpp"

#include <bit>

#include "base/memory.hpp"

namespace markova::loglinear {
namespace {

// As powers of two: the occurrences of an attribute in one round from which it is merged after
// each, and from which it is boosted.
constexpr int merged_from = 2;
constexpr int boosted_from = 6;

}  // namespace

Replicas::Replicas(const Problem& problem, std::span<float> weights, const Threads& threads)
    : problem_(problem), weights_(weights), threads_(threads) {
  constexpr std::size_t most = 8;  // Beyond it, the passes that are added eat up the gain.
  const std::size_t work = problem.tokens * (problem.layout.stride + 32);
  const std::size_t count =
      std::min({threads.count(), most, work / 400'000, problem.bundles.size() / 32});
  if (count < 2) return;
  require_memory(4.0 * weights.size() * (count + 3), "sdca on several threads", "use fewer");
  copies_.resize(count);
  for (auto& copy : copies_) copy.resize(weights.size());
  const std::size_t rounds = std::min(work / 50'000, problem.bundles.size() / 8) / count;
  round_bits_ = std::clamp<int>(std::bit_width(rounds) - 1, 0, 20);
  boost_ = {problem.frequent[round_bits_ + boosted_from], static_cast<float>(count)};
}

Frequent Replicas::everything() const {
  const Layout& layout = problem_.layout;
  return {static_cast<Id>(layout.dense), static_cast<Id>(layout.node.end()),
          static_cast<Id>(layout.size())};
}

void Replicas::begin_pass() {
  threads_.run(copies_.size(),
               [&](std::size_t k) { std::ranges::copy(weights_, copies_[k].data()); });
}

void Replicas::merge(std::size_t round) {
  if (copies_.empty()) return;
  const Layout& layout = problem_.layout;
  const Frequent due = round == rounds()
                           ? everything()
                           : problem_.frequent[round_bits_ + merged_from - std::countr_zero(round)];
  const auto block = [&](std::size_t first, std::size_t boosted_end, std::size_t last) {
    boosted_end = std::min(boosted_end, last);
    merge(first, boosted_end, 1 / boost_.factor);
    merge(boosted_end, last, 1);
  };
  block(0, layout.row_start(boost_.rows), layout.row_start(due.rows));
  block(layout.node.start, boost_.links, due.links);
  block(layout.edge.start, boost_.edge_links, due.edge_links);
}

void Replicas::merge(std::size_t first, std::size_t last, float factor) {
  const std::size_t parts = std::min(copies_.size(), (last - first) / 16'384 + 1);
  threads_.run(parts, [&](std::size_t k) {
    constexpr std::size_t run = 512;
    const auto [begin, end] = part(last - first, parts, k);
    for (std::size_t at = first + begin; at < first + end; at += run) {
      const std::size_t size = std::min(run, first + end - at);
      float* merged = weights_.data() + at;
      std::array<float, run> change{};
      for (const auto& copy : copies_) {
        for (std::size_t i = 0; i < size; ++i) change[i] += copy[at + i] - merged[i];
      }
      for (std::size_t i = 0; i < size; ++i) merged[i] += factor * change[i];
      for (auto& copy : copies_) std::copy_n(merged, size, copy.data() + at);
    }
  });
}

}  // namespace markova::loglinear
