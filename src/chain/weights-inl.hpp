// From scores to the weights exp(score - shift) that scaled sums multiply.
#if defined(MARKOVA_CHAIN_WEIGHTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MARKOVA_CHAIN_WEIGHTS_INL
#undef MARKOVA_CHAIN_WEIGHTS_INL
#else
#define MARKOVA_CHAIN_WEIGHTS_INL
#endif

#include "base/simd-inl.hpp"
#include "chain/tables.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::chain::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// The extremes of the finite scores, and whether any score is -inf.
template <class Real>
struct Range {
  Real low = -forbidden<Real>;
  Real high = forbidden<Real>;
  bool has_zeros = false;

  void include(Real score) {
    has_zeros |= score == forbidden<Real>;
    high = std::max(high, score);
    if (score != forbidden<Real>) low = std::min(low, score);
  }
  [[nodiscard]] bool scalable() const { return high - low <= Scaling<Real>::widest_range; }
  [[nodiscard]] Real shift() const { return high == forbidden<Real> ? 0 : high; }
};

template <class D, class Real>
HWY_INLINE Range<Real> range_of(D d, Rows<const Real> scores) {
  constexpr Real infinity = -forbidden<Real>;
  auto high = hn::Set(d, -infinity);
  auto lowest = hn::Set(d, infinity);
  auto low = lowest;
  for (std::size_t i = 0; i < scores.rows(); ++i) {
    for (std::size_t j = 0; j < scores.columns(); j += hn::Lanes(d)) {
      high = hn::Max(high, load_or(d, scores[i], j, scores.columns(), -infinity));
      const auto x = load_or(d, scores[i], j, scores.columns(), infinity);
      lowest = hn::Min(lowest, x);
      low = hn::IfThenElse(hn::Eq(x, hn::Set(d, -infinity)), low, hn::Min(low, x));
    }
  }
  return {.low = -max_of(d, hn::Neg(low)),
          .high = max_of(d, high),
          .has_zeros = max_of(d, hn::Neg(lowest)) == infinity};
}

/// weights = exp(scores - shift), with zeros in the last vector's padding.
template <class D, class Real>
HWY_INLINE void exponentiate(D d, Rows<const Real> scores, Real shift, Rows<Real> weights) {
  for (std::size_t i = 0; i < scores.rows(); ++i) {
    for (std::size_t j = 0; j < scores.columns(); j += hn::Lanes(d)) {
      const auto x = load_or(d, scores[i], j, scores.columns(), forbidden<Real>);
      hn::Store(exp_of(d, hn::Sub(x, hn::Set(d, shift))), d, weights[i] + j);
    }
  }
}

}  // namespace markova::chain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
