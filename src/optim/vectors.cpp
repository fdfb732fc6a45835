#include "optim/vectors.hpp"

#include <algorithm>

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optim/vectors.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::optim::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;
constexpr hn::CappedTag<float, 16> d;
using Vector = hn::Vec<decltype(d)>;

/// Calls `body(i, sums)` for each vector, and moves its running sums into `double` as it goes.
template <std::size_t Count, class Body>
HWY_INLINE std::array<double, Count> sweep(std::size_t size, const Body& body) {
  constexpr std::size_t run = 1024;
  [[maybe_unused]] const FlushDenormals flush;
  std::array<double, Count> totals{};
  for (std::size_t first = 0; first < size; first += run) {
    Vector sums[Count];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (std::size_t i = first; i < std::min(first + run, size); i += hn::Lanes(d)) body(i, sums);
    for (std::size_t k = 0; k < Count; ++k) totals[k] += sum_of(d, sums[k]);
  }
  return totals;
}

double update_and_dot(std::size_t size, float* x, float factor, const float* add,
                      const float* scale, float rescale, const float* probe) {
  return sweep<1>(size, [=](std::size_t i, Vector* sums) HWY_ATTR {
    auto value = hn::MulAdd(hn::Set(d, factor), hn::Load(d, add + i), hn::Load(d, x + i));
    if (scale) value = value * hn::Load(d, scale + i) * hn::Set(d, rescale);
    hn::Store(value, d, x + i);
    sums[0] += value * hn::Load(d, probe + i);
  })[0];
}

std::array<double, 3> steepest_descent(std::size_t size, const float* x, const float* gradient,
                                       float l1, float* descent) {
  return sweep<3>(size, [=](std::size_t i, Vector* sums) HWY_ATTR {
    const auto at = hn::Load(d, x + i);
    const auto down = hn::Neg(hn::Load(d, gradient + i));
    const auto pull = hn::Set(d, l1);
    const auto at_zero = hn::Eq(at, hn::Zero(d));
    const auto held = hn::IfThenElse(at_zero, hn::Min(hn::Max(down, hn::Neg(pull)), pull),
                                     hn::CopySign(pull, at));
    const auto value = down - held;
    hn::Store(value, d, descent + i);
    sums[0] += value * value;
    sums[1] += at * at;
    sums[2] += hn::IfThenZeroElse(at_zero, hn::Set(d, 1));
  });
}

std::array<double, 2> take_step(std::size_t size, const float* from, float step,
                                const float* direction, const float* descent, bool orthant_wise,
                                float* to) {
  return sweep<2>(size, [=](std::size_t i, Vector* sums) HWY_ATTR {
    const auto zero = hn::Zero(d);
    const auto start = hn::Load(d, from + i);
    const auto down = hn::Load(d, descent + i);
    auto way = hn::Load(d, direction + i);
    if (orthant_wise) way = hn::IfThenElseZero(hn::Gt(way * down, zero), way);
    auto end = hn::MulAdd(hn::Set(d, step), way, start);
    if (orthant_wise) end = hn::IfThenZeroElse(hn::Lt(end * start, zero), end);
    hn::Store(end, d, to + i);
    sums[0] += down * (end - start);
    sums[1] += hn::Abs(end);
  });
}

std::array<double, 2> differences(std::size_t size, const float* x, const float* gradient,
                                  const float* scale, float* old_x, float* old_gradient) {
  return sweep<2>(size, [=](std::size_t i, Vector* sums) HWY_ATTR {
    const auto s = hn::Load(d, x + i) - hn::Load(d, old_x + i);
    const auto y = hn::Load(d, gradient + i) - hn::Load(d, old_gradient + i);
    hn::Store(s, d, old_x + i);
    hn::Store(y, d, old_gradient + i);
    sums[0] += s * y;
    sums[1] += y * hn::Load(d, scale + i) * y;
  });
}

double dot(std::size_t size, const float* a, const float* b) {
  return sweep<1>(size, [=](std::size_t i, Vector* sums)
                            HWY_ATTR { sums[0] += hn::Load(d, a + i) * hn::Load(d, b + i); })[0];
}

std::array<double, 3> norms(std::size_t size, const float* x, float threshold) {
  return sweep<3>(size, [=](std::size_t i, Vector* sums) HWY_ATTR {
    const auto left = hn::Max(hn::Abs(hn::Load(d, x + i)) - hn::Set(d, threshold), hn::Zero(d));
    sums[0] += left;
    sums[1] += left * left;
    sums[2] += hn::IfThenElseZero(hn::Gt(left, hn::Zero(d)), hn::Set(d, 1));
  });
}

void blend(std::size_t size, float* x, float keep, float factor, const float* add) {
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto kept = hn::Load(d, x + i) * hn::Set(d, keep);
    hn::Store(hn::MulAdd(hn::Set(d, factor), hn::Load(d, add + i), kept), d, x + i);
  }
}

void move_centre(std::size_t size, float* x, float threshold, float momentum, float pull,
                 float* centre, float* previous) {
  [[maybe_unused]] const FlushDenormals flush;
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto value = hn::Load(d, x + i);
    const auto w = shrink(d, value, threshold);
    const auto moved = hn::MulAdd(hn::Set(d, momentum), w - hn::Load(d, previous + i), w);
    hn::Store(hn::MulAdd(hn::Set(d, pull), moved - hn::Load(d, centre + i), value), d, x + i);
    hn::Store(moved, d, centre + i);
    hn::Store(w, d, previous + i);
  }
}

double squared_distance(std::size_t size, const float* x, float threshold, const float* centre) {
  return sweep<1>(size, [=](std::size_t i, Vector* sums) HWY_ATTR {
    const auto apart = shrink(d, hn::Load(d, x + i), threshold) - hn::Load(d, centre + i);
    sums[0] += apart * apart;
  })[0];
}

}  // namespace markova::optim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::optim {

HWY_EXPORT(update_and_dot);
HWY_EXPORT(steepest_descent);
HWY_EXPORT(take_step);
HWY_EXPORT(differences);
HWY_EXPORT(dot);
HWY_EXPORT(norms);
HWY_EXPORT(blend);
HWY_EXPORT(move_centre);
HWY_EXPORT(squared_distance);

double update_and_dot(std::size_t size, float* x, float factor, const float* add,
                      const float* scale, float rescale, const float* probe) {
  return HWY_DYNAMIC_DISPATCH(update_and_dot)(size, x, factor, add, scale, rescale, probe);
}

std::array<double, 3> steepest_descent(std::size_t size, const float* x, const float* gradient,
                                       float l1, float* descent) {
  return HWY_DYNAMIC_DISPATCH(steepest_descent)(size, x, gradient, l1, descent);
}

std::array<double, 2> take_step(std::size_t size, const float* from, float step,
                                const float* direction, const float* descent, bool orthant_wise,
                                float* to) {
  return HWY_DYNAMIC_DISPATCH(take_step)(size, from, step, direction, descent, orthant_wise, to);
}

std::array<double, 2> differences(std::size_t size, const float* x, const float* gradient,
                                  const float* scale, float* old_x, float* old_gradient) {
  return HWY_DYNAMIC_DISPATCH(differences)(size, x, gradient, scale, old_x, old_gradient);
}

double dot(std::size_t size, const float* a, const float* b) {
  return HWY_DYNAMIC_DISPATCH(dot)(size, a, b);
}

std::array<double, 3> norms(std::size_t size, const float* x, float threshold) {
  return HWY_DYNAMIC_DISPATCH(norms)(size, x, threshold);
}

void blend(std::size_t size, float* x, float keep, float factor, const float* add) {
  HWY_DYNAMIC_DISPATCH(blend)(size, x, keep, factor, add);
}

void move_centre(std::size_t size, float* x, float threshold, float momentum, float pull,
                 float* centre, float* previous) {
  HWY_DYNAMIC_DISPATCH(move_centre)(size, x, threshold, momentum, pull, centre, previous);
}

double squared_distance(std::size_t size, const float* x, float threshold, const float* centre) {
  return HWY_DYNAMIC_DISPATCH(squared_distance)(size, x, threshold, centre);
}

}  // namespace markova::optim
#endif
