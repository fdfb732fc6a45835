#include "chain/viterbi.hpp"

#include <bit>

#include "base/simd.hpp"
#include "chain/tables.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "chain/few_labels.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::chain::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// best[j] = node[t][j] + max_i (best[i] + edge[i][j])
// The maximum is a tournament of two rounds. Until the way back, path[t] holds their outcomes: bit
// j says whether i >= 2, and bit 4 + j whether i is odd.
std::optional<double> best_of_few(const Lattice<float>& lattice, std::span<Label> path) {
#if HWY_TARGET == HWY_SCALAR  // It has one lane.
  Workspace<float> scratch;
  return viterbi_with_table(lattice, path, scratch);
#else
  constexpr float none = forbidden<float>;
  const hn::FixedTag<float, 4> d;
  const std::size_t labels = lattice.node.columns();
  const auto real = hn::FirstN(d, labels);
  const auto load = [&](const float* row) HWY_ATTR {
    return hn::IfThenElse(real, hn::LoadU(d, row), hn::Set(d, none));
  };
  const auto padded_row = [&](std::span<const float> scores) HWY_ATTR {
    float row[4] = {};
    if (scores.empty()) return hn::Zero(d);
    std::ranges::copy(scores, row);
    return hn::LoadU(d, row);
  };
  const Rows<const float> dense = lattice.edges->tables().leaving.dense.view();
  const auto leaving = [&](std::size_t i)
                           HWY_ATTR { return i < labels ? load(dense[i]) : hn::Set(d, none); };
  const hn::Vec<decltype(d)> edge[] = {leaving(0), leaving(1), leaving(2), leaving(3)};
  const float* const nodes = lattice.node.data();
  Label* const out = path.data();
  double score = 0;
  const bool found = all_sequences(lattice, [&](std::size_t first, std::size_t last) HWY_ATTR {
    auto best = hn::Add(load(nodes + 4 * first), padded_row(lattice.start));
    const auto take_off_top = [&]() HWY_ATTR {
      const auto top = top_of(d, best);
      best = hn::Sub(best, top);
      score += hn::GetLane(top);
      return hn::GetLane(top) > none;
    };
    for (std::size_t t = first + 1; t < last; ++t) {
      const auto a = hn::Add(hn::Broadcast<0>(best), edge[0]);
      const auto b = hn::Add(hn::Broadcast<1>(best), edge[1]);
      const auto c = hn::Add(hn::Broadcast<2>(best), edge[2]);
      const auto e = hn::Add(hn::Broadcast<3>(best), edge[3]);
      const auto low = hn::Max(a, b);
      const auto high = hn::Max(c, e);
      const auto upper = hn::Gt(high, low);
      const auto odd = hn::Or(hn::And(upper, hn::Gt(e, c)), hn::AndNot(upper, hn::Gt(b, a)));
      out[t] = bits_of(d, upper) | bits_of(d, odd) << 4;
      best = hn::Add(hn::Max(low, high), load(nodes + 4 * t));
      // Not at every step, since it lengthens the chain of dependent instructions.
      if ((t - first) % 16 == 0 && !take_off_top()) return false;
    }
    best = hn::Add(best, padded_row(lattice.end));
    if (!take_off_top()) return false;
    unsigned label = std::countr_zero(bits_of(d, hn::Eq(best, hn::Zero(d))));
    for (std::size_t t = last - 1; t > first; --t) {
      const unsigned outcomes = std::exchange(out[t], label) >> label;
      label = (outcomes & 1) << 1 | (outcomes >> 4 & 1);
    }
    out[first] = label;
    return true;
  });
  return found ? std::optional(score) : std::nullopt;
#endif
}

}  // namespace markova::chain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::chain {

HWY_EXPORT(best_of_few);

std::optional<double> viterbi_of_few(const Lattice<float>& lattice, std::span<Label> path) {
  return HWY_DYNAMIC_DISPATCH(best_of_few)(lattice, path);
}

}  // namespace markova::chain
#endif
