#include "loglinear/replicas.hpp"

#include <bit>

#include "base/memory.hpp"

namespace markova::loglinear {
namespace {

// As powers of two: the occurrences of an attribute in one round from which it is merged after
// each, and from which it is boosted.
constexpr int merged_from = 2;
constexpr int boosted_from = 6;

constexpr std::size_t message_size = 1 << 16;  // Changes that stay in cache while they are summed.

}  // namespace

Replicas::Replicas(const Problem& problem, std::span<float> weights, const Threads& threads)
    : problem_(problem), weights_(weights), threads_(threads) {
  constexpr std::size_t most = 8;  // Beyond it, the passes that are added eat up the gain.
  const std::size_t ranks = problem.ranks.size();
  const std::size_t work = problem.all_tokens * (problem.layout.stride + 32);
  const std::size_t own = std::clamp<std::size_t>(
      std::min({most, work / 400'000, problem.all_bundles / 32}) / ranks, 1, threads.count());
  const std::size_t count = own * ranks;
  if (count < 2) return;
  require_memory(4.0 * weights.size() * (own + 3), "sdca on several threads", "use fewer");
  copies_.resize(own);
  for (auto& copy : copies_) copy.resize(weights.size());
  if (ranks > 1) message_.resize(message_size);
  const std::size_t rounds = std::min(work / 50'000, problem.all_bundles / 8) / count;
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
  std::array<Range, 6> ranges{};
  auto* next = ranges.begin();
  const auto block = [&](std::size_t first, std::size_t boosted_end, std::size_t last) {
    boosted_end = std::min(boosted_end, last);
    *next++ = {first, boosted_end, 1 / boost_.factor};
    *next++ = {boosted_end, last, 1};
  };
  block(0, layout.row_start(boost_.rows), layout.row_start(due.rows));
  block(layout.node.start, boost_.links, due.links);
  block(layout.edge.start, boost_.edge_links, due.edge_links);
  if (!problem_.ranks.alone()) return merge_with_ranks(ranges);
  merge_here(ranges);
}

void Replicas::merge_here(std::span<const Range> ranges) {
  std::size_t size = 0;
  for (const Range range : ranges) size += range.last - range.first;
  const std::size_t parts = std::min(copies_.size(), size / 16'384 + 1);
  threads_.run(parts, [&](std::size_t k) {
    constexpr std::size_t run = 512;
    for (const Range range : ranges) {
      const auto [begin, end] = part(range.last - range.first, parts, k);
      for (std::size_t at = range.first + begin; at < range.first + end; at += run) {
        const Range piece{at, std::min(at + run, range.first + end), range.factor};
        std::array<float, run> change{};
        add_changes(piece, change.data());
        apply(piece, change.data());
      }
    }
  });
}

// Short ranges share a message, since each has the network's latency to pay.
void Replicas::merge_with_ranks(std::span<const Range> ranges) {
  std::vector<Range> packed;
  std::size_t filled = 0;
  const auto exchange = [&] {
    problem_.ranks.sum({message_.data(), std::exchange(filled, 0)});
    for (const float* change = message_.data(); const Range piece : std::exchange(packed, {})) {
      apply(piece, change);
      change += piece.last - piece.first;
    }
  };
  for (const Range range : ranges) {
    for (std::size_t at = range.first; at < range.last;) {
      const std::size_t size = std::min(range.last - at, message_.size() - filled);
      std::fill_n(message_.data() + filled, size, 0);
      add_changes(packed.emplace_back(Range{at, at + size, range.factor}), &message_[filled]);
      at += size;
      filled += size;
      if (filled == message_.size()) exchange();
    }
  }
  exchange();
}

void Replicas::add_changes(Range range, float* change) const {
  const float* merged = weights_.data() + range.first;
  for (const auto& copy : copies_) {
    const float* own = copy.data() + range.first;
    for (std::size_t i = 0; i < range.last - range.first; ++i) change[i] += own[i] - merged[i];
  }
}

void Replicas::apply(Range range, const float* change) {
  const std::size_t size = range.last - range.first;
  float* merged = weights_.data() + range.first;
  for (std::size_t i = 0; i < size; ++i) merged[i] += range.factor * change[i];
  for (auto& copy : copies_) std::copy_n(merged, size, copy.data() + range.first);
}

}  // namespace markova::loglinear
