#include "hmm/gaussian_kernels.hpp"

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hmm/gaussian_kernels.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::hmm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// Frames are taken this many at a time, so that each parameter is loaded once for them all.
constexpr std::size_t together = 4;

/// Calls `kernel(d, first state, the frames' rows, difference)` for each tile. A last tile repeats
/// its last row. `difference(i, c)` is column c of its frame i, less the means.
template <class Kernel>
HWY_INLINE void for_each_tile(const GaussianLanes& gaussians, Frames frames, const Kernel& kernel) {
  [[maybe_unused]] const FlushDenormals flush;
  const Rows<const double> means = gaussians.means.view();
  with_lanes<double>(means.columns(), [&](auto d) HWY_ATTR {
    constexpr std::size_t lanes = hn::MaxLanes(d);
    Buffer<double> kept(gaussians.diagonal ? 0 : frames.columns * together * lanes);
    for (std::size_t t = 0; t < frames.rows; t += together) {
      std::size_t rows[together];
      for (std::size_t i = 0; i < together; ++i) rows[i] = std::min(t + i, frames.rows - 1);
      for (std::size_t k = 0; k < means.columns(); k += lanes) {
        const auto fresh = [&](std::size_t i, std::size_t c) HWY_ATTR {
          return hn::Sub(hn::Set(d, frames.values[rows[i] * frames.columns + c]),
                         hn::Load(d, means[c] + k));
        };
        if (gaussians.diagonal) {
          kernel(d, k, rows, fresh, std::true_type());
          continue;
        }
        double* store = kept.data();
        for (std::size_t n = 0; n < frames.columns * together; ++n)
          hn::Store(fresh(n % together, n / together), d, store + n * lanes);
        kernel(
            d, k, rows,
            [=](std::size_t i, std::size_t c)
                HWY_ATTR { return hn::Load(d, store + (c * together + i) * lanes); },
            std::false_type());
      }
    }
  });
}

void gaussian_densities(const GaussianLanes& gaussians, Frames frames, Rows<double> out) {
  const Rows<const double> whitening = gaussians.whitening.view();
  const double* constants = gaussians.constants[0];
  for_each_tile(
      gaussians, frames,
      [=]<class D>(D d, std::size_t k, const std::size_t* rows, const auto& difference,
                   auto diagonal) HWY_ATTR {
        hn::Vec<D> squares[together] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
        const double* factors = whitening.data() + k;
        for (std::size_t r = 0; r < frames.columns; ++r) {
          hn::Vec<D> white[together] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
          for (std::size_t c = diagonal ? r : 0; c <= r; ++c, factors += whitening.stride()) {
            const auto factor = hn::Load(d, factors);
            MARKOVA_UNROLL
            for (std::size_t i = 0; i < together; ++i)
              white[i] = hn::MulAdd(factor, difference(i, c), white[i]);
          }
          MARKOVA_UNROLL
          for (std::size_t i = 0; i < together; ++i)
            squares[i] = hn::MulAdd(white[i], white[i], squares[i]);
        }
        MARKOVA_UNROLL
        for (std::size_t i = 0; i < together; ++i) {
          hn::Store(hn::NegMulAdd(hn::Set(d, 0.5), squares[i], hn::Load(d, constants + k)), d,
                    out[rows[i]] + k);
        }
      });
}

void add_moments(const GaussianLanes& gaussians, Frames frames, Rows<const double> weights,
                 Rows<double> moments) {
  for_each_tile(
      gaussians, frames,
      [=]<class D>(D d, std::size_t k, const std::size_t* rows, const auto& difference,
                   auto diagonal) HWY_ATTR {
        const auto add_up = [d](const hn::Vec<D>* terms, double* sum) HWY_ATTR {
          hn::Store((terms[0] + terms[1]) + (terms[2] + terms[3]) + hn::Load(d, sum), d, sum);
        };
        hn::Vec<D> weight[together];
        MARKOVA_UNROLL
        for (std::size_t i = 0; i < together; ++i) {
          weight[i] = i > 0 && rows[i] == rows[i - 1]
                          ? hn::Zero(d)
                          : load_or(d, weights[rows[i]], k, weights.columns(), 0.0);
        }
        add_up(weight, moments[0] + k);
        double* products = moments[1 + frames.columns] + k;
        for (std::size_t r = 0; r < frames.columns; ++r) {
          hn::Vec<D> weighted[together];
          MARKOVA_UNROLL
          for (std::size_t i = 0; i < together; ++i) weighted[i] = weight[i] * difference(i, r);
          add_up(weighted, moments[1 + r] + k);
          for (std::size_t c = diagonal ? r : 0; c <= r; ++c, products += moments.stride()) {
            auto sum = hn::Load(d, products);
            MARKOVA_UNROLL
            for (std::size_t i = 0; i < together; ++i)
              sum = hn::MulAdd(weighted[i], difference(i, c), sum);
            hn::Store(sum, d, products);
          }
        }
      });
}

void mix(Rows<double> parts, Rows<double> total, Rows<const double> weights) {
  [[maybe_unused]] const FlushDenormals flush;
  with_lanes<double>(total.columns(), [&](auto d) HWY_ATTR {
    for (std::size_t t = 0; t < total.rows(); ++t) {
      for (std::size_t k = 0; k < total.columns(); k += hn::Lanes(d)) {
        auto top = hn::Set(d, std::numeric_limits<double>::lowest());
        for (std::size_t p = t; p < parts.rows(); p += total.rows())
          top = hn::Max(top, hn::Load(d, parts[p] + k));
        auto sum = hn::Set(d, std::numeric_limits<double>::min());
        for (std::size_t p = t; p < parts.rows(); p += total.rows()) {
          const auto share = exp_of(d, hn::Load(d, parts[p] + k) - top);
          hn::Store(share, d, parts[p] + k);
          sum += share;
        }
        hn::Store(top + hn::Log(d, sum), d, total[t] + k);
        for (std::size_t p = t; weights.rows() > 0 && p < parts.rows(); p += total.rows()) {
          hn::Store(hn::Load(d, parts[p] + k) * (hn::Load(d, weights[t] + k) / sum), d,
                    parts[p] + k);
        }
      }
    }
  });
}

}  // namespace markova::hmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::hmm {

HWY_EXPORT(gaussian_densities);
HWY_EXPORT(add_moments);
HWY_EXPORT(mix);

void gaussian_densities(const GaussianLanes& gaussians, Frames frames, Rows<double> out) {
  HWY_DYNAMIC_DISPATCH(gaussian_densities)(gaussians, frames, out);
}

void add_moments(const GaussianLanes& gaussians, Frames frames, Rows<const double> weights,
                 Rows<double> moments) {
  HWY_DYNAMIC_DISPATCH(add_moments)(gaussians, frames, weights, moments);
}

void mix(Rows<double> parts, Rows<double> total, Rows<const double> weights) {
  HWY_DYNAMIC_DISPATCH(mix)(parts, total, weights);
}

}  // namespace markova::hmm
#endif
