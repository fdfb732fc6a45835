// What kernels share. Highway includes this once for each target, hence the toggling guard.
#if defined(MARKOVA_BASE_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MARKOVA_BASE_SIMD_INL
#undef MARKOVA_BASE_SIMD_INL
#else
#define MARKOVA_BASE_SIMD_INL
#endif

#include "base/simd.hpp"

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace markova::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls `kernel` with the widest vectors that fit a row padded for `labels`.
template <class Real, class Kernel>
HWY_INLINE auto with_lanes(std::size_t labels, const Kernel& kernel) {
  if (labels <= 4) return kernel(hn::CappedTag<Real, 4>());
  if (labels <= 8) return kernel(hn::CappedTag<Real, 8>());
  return kernel(hn::CappedTag<Real, 16>());
}

/// Cuts a row of `labels` into panels of up to `Most` vectors, few enough to stay in registers,
/// and calls `kernel(vectors, first column)` for each, with `vectors` known at compile time.
template <std::size_t Most, class D, class Kernel>
HWY_INLINE void for_each_panel(D d, std::size_t labels, const Kernel& kernel) {
  static_assert(Most <= 4);
  constexpr std::size_t lanes = hn::MaxLanes(d);
  if constexpr (lanes < hn::MaxLanes(hn::CappedTag<hn::TFromD<D>, 16>())) {
    kernel(std::integral_constant<std::size_t, 1>(), std::size_t{0});  // The row is one vector.
  } else {
    std::size_t left = (labels + lanes - 1) / lanes;
    std::size_t column = 0;
    for (; left >= Most; left -= Most, column += Most * lanes) {
      kernel(std::integral_constant<std::size_t, Most>(), column);
    }
    if (left == 1) kernel(std::integral_constant<std::size_t, 1>(), column);
    if (Most > 2 && left == 2) kernel(std::integral_constant<std::size_t, 2>(), column);
    if (Most > 3 && left == 3) kernel(std::integral_constant<std::size_t, 3>(), column);
  }
}

template <class D>
HWY_INLINE hn::TFromD<D> sum_of(D d, hn::Vec<D> v) {
  return hn::GetLane(hn::SumOfLanes(d, v));
}

/// The highest lane, in every lane.
template <class D>
HWY_INLINE hn::Vec<D> top_of(D d, hn::Vec<D> v) {
  const auto top = hn::MaxOfLanes(d, v);
#if HWY_TARGET == HWY_EMU128  // It starts from the lowest finite number, and so never gives -inf.
  if (hn::AllTrue(d, hn::Lt(v, top))) return v;
#endif
  return top;
}

template <class D>
HWY_INLINE hn::TFromD<D> max_of(D d, hn::Vec<D> v) {
  return hn::GetLane(top_of(d, v));
}

/// Bit i is lane i of `mask`.
template <class D>
HWY_INLINE std::uint64_t bits_of(D d, hn::Mask<D> mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(d, mask, bytes);
  return hn::MaxLanes(d) > 8 ? bytes[0] | bytes[1] << 8 : bytes[0];
}

/// Loads `row[column...]`, with `fill` in the lanes from `labels` on.
template <class D>
HWY_INLINE hn::Vec<D> load_or(D d, const hn::TFromD<D>* row, std::size_t column, std::size_t labels,
                              hn::TFromD<D> fill) {
  const auto values = hn::Load(d, row + column);
  if (column + hn::Lanes(d) <= labels) return values;
  return hn::IfThenElse(hn::FirstN(d, labels - column), values, hn::Set(d, fill));
}

/// x moved `threshold` towards zero, and no further.
template <class D>
HWY_INLINE hn::Vec<D> shrink(D d, hn::Vec<D> x, float threshold) {
  return hn::Sub(x, hn::Max(hn::Set(d, -threshold), hn::Min(x, hn::Set(d, threshold))));
}

/// e^x, and exactly 0 for -inf and wherever the result would be denormal.
template <class D>
HWY_INLINE hn::Vec<D> exp_of(D d, hn::Vec<D> x) {
  const auto least = hn::Set(d, sizeof(hn::TFromD<D>) == 4 ? -87 : -708);
  return hn::IfThenZeroElse(hn::Lt(x, least), hn::Exp(d, hn::Max(x, least)));
}

}  // namespace markova::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
