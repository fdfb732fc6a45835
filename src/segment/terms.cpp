#include "segment/terms.hpp"

#include <algorithm>

#include "base/simd.hpp"
#include "markova/tagger/presets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/terms.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace markova::segment::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The places are found for a vector of positions at once. The weights are then read one by one,
// which is quicker than a gather.
void sum_terms(std::span<const BoundTerm> terms, const std::uint32_t* channels,
               const std::uint32_t* weights, std::size_t count, float* scores) {
  const hn::CappedTag<std::uint32_t, most_lanes> d;
  const hn::CappedTag<std::int32_t, 4> whole;
  const hn::Rebind<std::uint8_t, decltype(whole)> bytes;
  const hn::Rebind<float, decltype(whole)> real;
  constexpr std::size_t lanes = hn::MaxLanes(d);
  constexpr std::size_t group = hn::MaxLanes(whole);  // 4, or 1 without vectors.
  const int bias = 128 * static_cast<int>(terms.size());
  HWY_ALIGN std::uint32_t places[most_terms * lanes];
  for (std::size_t first = 0; first < count; first += lanes) {
    std::uint32_t* end = places;
    for (const BoundTerm& term : terms) {
      const auto factor = [&](int m) HWY_ATTR {
        return hn::Mul(hn::LoadU(d, channels + first + term.place[m]), hn::Set(d, term.stride[m]));
      };
      auto place = hn::Add(hn::Set(d, term.base), factor(0));
      if (term.factors > 1) place = hn::Add(place, hn::Add(factor(1), factor(2)));
      hn::Store(place, d, end);
      end += lanes;
    }
    for (std::size_t t = first; t < std::min(first + lanes, count); t += group) {
      for (std::size_t j = 0; j < 4; j += group) {
        hn::Vec<decltype(whole)> sums[group];
        for (auto& sum : sums) sum = hn::Set(whole, -bias);
        for (const std::uint32_t* row = places + (t - first); row < end; row += lanes) {
          MARKOVA_UNROLL
          for (std::size_t k = 0; k < group; ++k) {
            const auto* four = reinterpret_cast<const std::uint8_t*>(weights + row[k]) + j;
            sums[k] = hn::Add(sums[k], hn::PromoteTo(whole, hn::LoadU(bytes, four)));
          }
        }
        MARKOVA_UNROLL
        for (std::size_t k = group;
             k-- > 0;) {  // Beyond the end, the last row is written and then mended.
          hn::StoreU(
              hn::Mul(hn::ConvertTo(real, sums[k]), hn::Set(real, tagger::segment_weight_step)),
              real, scores + 4 * std::min(t + k, count - 1) + j);
        }
      }
    }
  }
}

}  // namespace markova::segment::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::segment {

HWY_EXPORT(sum_terms);

void add_terms(std::span<const BoundTerm> terms, const std::uint32_t* channels,
               const std::uint32_t* weights, std::size_t count, float* scores) {
  HWY_DYNAMIC_DISPATCH(sum_terms)(terms, channels, weights, count, scores);
}

}  // namespace markova::segment
#endif
