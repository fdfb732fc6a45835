#include "mrf/kernels.hpp"

#include "base/simd.hpp"
#include "mrf/tables.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mrf/kernels.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::mrf::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;
constexpr hn::CappedTag<double, 4> wide;  // Runs are often no longer.
constexpr hn::CappedTag<double, 1> single;
constexpr std::size_t lanes = hn::MaxLanes(wide);

/// Calls `body(d, i)` for whole vectors and then for single numbers.
template <class Body>
HWY_INLINE void each(std::size_t size, const Body& body) {
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) body(wide, i);
  for (; i < size; ++i) body(single, i);
}

HWY_INLINE double total_of(const double* values, std::size_t size) {
  double total = 0;
  std::size_t i = 0;
  if (size >= 2 * lanes) {
    auto even = hn::Zero(wide);
    auto odd = even;
    for (; i + 2 * lanes <= size; i += 2 * lanes) {
      even = even + hn::LoadU(wide, values + i);
      odd = odd + hn::LoadU(wide, values + i + lanes);
    }
    total = sum_of(wide, even + odd);
  }
  for (; i < size; ++i) total += values[i];
  return total;
}

template <bool Logs, class T>
HWY_INLINE T times(T a, T b) {
  if constexpr (Logs) {
    return a + b;
  } else {
    return a * b;
  }
}

template <Algebra A, class D>
HWY_INLINE hn::Vec<D> plus(D d, hn::Vec<D> a, hn::Vec<D> b) {
  if constexpr (A == Algebra::scaled) {
    return a + b;
  } else if constexpr (A == Algebra::log_max) {
    return hn::Max(a, b);
  } else {
    const auto high = hn::Max(a, b);
    const auto finite = hn::Max(high, hn::Set(d, -1e300));  // -inf less -inf would be NaN.
    return high + hn::Log1p(d, exp_of(d, hn::Min(a, b) - finite));
  }
}

/// The states of the outer variables.
class Position {
 public:
  Position(std::span<const std::size_t> outer, std::size_t block) : outer_(outer) {
    for (std::size_t i = outer.size(); i-- > 0; block /= outer[i]) digits_[i] = block % outer[i];
  }
  void advance() {
    for (std::size_t i = outer_.size(); i-- > 0 && ++digits_[i] == outer_[i];) digits_[i] = 0;
  }
  [[nodiscard]] std::size_t in(const Operand& operand, std::size_t state) const {
    std::size_t offset = state * operand.strides[0];
    for (std::size_t i = 0; i < outer_.size(); ++i) offset += digits_[i] * operand.strides[i + 1];
    return offset;
  }

 private:
  std::span<const std::size_t> outer_;
  std::array<std::size_t, Shape::longest_scope> digits_;
};

/// If a run is one vector of some width, calls `body(d, i, offset)` for each and returns true.
/// Short runs are common, and a loop within each would cost more than its arithmetic.
template <class Body>
HWY_INLINE bool each_short_run(const Operand& operand, std::size_t size, const Body& body) {
  const auto as = [&](auto d) HWY_ATTR {
    constexpr std::size_t run = hn::MaxLanes(d);
    if (operand.run != run) return false;
    const std::size_t* offsets = operand.offsets;
    const std::size_t runs = size / run;
    MARKOVA_UNROLL
    for (std::size_t r = 0; r < runs; ++r) body(d, r * run, offsets[r]);
    return true;
  };
  return as(single) || as(hn::CappedTag<double, 2>()) || as(wide);
}

/// block[i] = combine(d, i, the operand's value for i).
template <class Combine>
HWY_INLINE void read(const Operand& operand, const double* values, std::size_t size, double* block,
                     const Combine& combine) {
  const auto with = [&](auto stay) HWY_ATTR {
    const auto put = [=](auto d, std::size_t i, std::size_t offset) HWY_ATTR {
      const auto value = stay ? hn::Set(d, values[offset]) : hn::LoadU(d, values + offset);
      hn::StoreU(combine(d, i, value), d, block + i);
    };
    if (each_short_run(operand, size, put)) return;
    const std::size_t* offsets = operand.offsets;
    for (std::size_t at = 0, run = operand.run; at < size; at += run) {
      const std::size_t from = *offsets++;
      each(run, [=](auto d, std::size_t i) HWY_ATTR { put(d, at + i, stay ? from : from + i); });
    }
  };
  operand.stay ? with(std::true_type()) : with(std::false_type());
}

template <bool Logs>
HWY_INLINE void multiply(const Clique& clique, const Position& position, std::size_t state,
                         double* block) {
  const std::size_t size = clique.block;
  const auto is_constant = [&](const Operand& operand) {
    return operand.stay && operand.run == size;
  };
  double constant = Logs ? 0 : 1;
  for (const Operand& operand : clique.operands) {
    if (is_constant(operand))
      constant = times<Logs>(constant, operand.values[position.in(operand, state)]);
  }
  bool fresh = true;
  for (const Operand& operand : clique.operands) {
    if (is_constant(operand)) continue;
    const double* values = operand.values + position.in(operand, state);
    if (std::exchange(fresh, false)) {
      read(operand, values, size, block, [constant](auto d, std::size_t, auto value) HWY_ATTR {
        return times<Logs>(value, hn::Set(d, constant));
      });
    } else {
      read(operand, values, size, block, [block](auto d, std::size_t i, auto value) HWY_ATTR {
        return times<Logs>(value, hn::LoadU(d, block + i));
      });
    }
  }
  if (fresh) std::fill_n(block, size, constant);
}

template <Algebra A>
double collect_in(const Clique& clique, const Blocks& blocks, double* message) {
  constexpr bool logs = A != Algebra::scaled;
  const std::size_t size = clique.block;
  double* const block = blocks.scratch;
  auto peaks = hn::Set(wide, -infinity);
  double peak = -infinity;
  Position position(clique.outer, blocks.first);
  for (std::size_t b = blocks.first; b < blocks.last; ++b, position.advance()) {
    double* const out = message + b * size;
    multiply<logs>(clique, position, 0, out);
    for (std::size_t state = 1; state < clique.states; ++state) {
      multiply<logs>(clique, position, state, block);
      each(size, [=](auto d, std::size_t i) HWY_ATTR {
        hn::StoreU(plus<A>(d, hn::LoadU(d, out + i), hn::LoadU(d, block + i)), d, out + i);
      });
    }
    std::size_t i = 0;
    for (; i + lanes <= size; i += lanes) peaks = hn::Max(peaks, hn::LoadU(wide, out + i));
    for (; i < size; ++i) peak = std::max(peak, out[i]);
  }
  return std::max(peak, max_of(wide, peaks));
}

double collect(const Clique& clique, const Blocks& blocks, double* message) {
  if (clique.algebra == Algebra::scaled)
    return collect_in<Algebra::scaled>(clique, blocks, message);
  return clique.algebra == Algebra::log_sum ? collect_in<Algebra::log_sum>(clique, blocks, message)
                                            : collect_in<Algebra::log_max>(clique, blocks, message);
}

HWY_INLINE void project(const Operand& operand, const double* block, std::size_t size,
                        double* sums) {
  const auto add = [=](auto d, std::size_t i, std::size_t offset) HWY_ATTR {
    hn::StoreU(hn::LoadU(d, sums + offset) + hn::LoadU(d, block + i), d, sums + offset);
  };
  const auto add_total = [=](auto d, std::size_t i, std::size_t offset)
                             HWY_ATTR { sums[offset] += sum_of(d, hn::LoadU(d, block + i)); };
  const bool stay = operand.stay;
  if (stay ? each_short_run(operand, size, add_total) : each_short_run(operand, size, add)) return;
  const std::size_t* offsets = operand.offsets;
  for (std::size_t at = 0, run = operand.run; at < size; at += run) {
    const std::size_t to = *offsets++;
    if (stay) {
      sums[to] += total_of(block + at, run);
    } else {
      each(run, [=](auto d, std::size_t i) HWY_ATTR { add(d, at + i, to + i); });
    }
  }
}

template <bool Logs>
double distribute_in(const Clique& clique, std::size_t state, const Blocks& blocks,
                     const double* down) {
  const std::size_t size = clique.block;
  double* const block = blocks.scratch;
  double total = 0;
  Position position(clique.outer, blocks.first);
  for (std::size_t b = blocks.first; b < blocks.last; ++b, position.advance()) {
    multiply<Logs>(clique, position, state, block);
    each(size, [=](auto d, std::size_t i) HWY_ATTR {
      auto value = times<Logs>(hn::LoadU(d, block + i), hn::LoadU(d, down + b * size + i));
      if constexpr (Logs) value = exp_of(d, value);
      hn::StoreU(value, d, block + i);
    });
    total += total_of(block, size);
    for (const Operand& operand : clique.operands) {
      if (operand.sums != nullptr)
        project(operand, block, size, operand.sums + position.in(operand, state));
    }
  }
  return total;
}

double distribute(const Clique& clique, std::size_t state, const Blocks& blocks,
                  const double* down) {
  return clique.algebra == Algebra::scaled ? distribute_in<false>(clique, state, blocks, down)
                                           : distribute_in<true>(clique, state, blocks, down);
}

void turn_down(Algebra algebra, std::span<double> up, double scale, double* sums) {
  double* const values = up.data();
  each(up.size(), [=](auto d, std::size_t i) HWY_ATTR {
    const auto sum = hn::LoadU(d, sums + i);
    const auto none = sum == hn::Zero(d);
    const auto value = hn::IfThenElse(none, hn::Set(d, 1), hn::LoadU(d, values + i));
    hn::StoreU(algebra == Algebra::scaled
                   ? sum / (value * hn::Set(d, scale))
                   : hn::IfThenElse(none, hn::Set(d, -infinity),
                                    hn::Log(d, sum) - (value + hn::Set(d, scale))),
               d, values + i);
    hn::StoreU(hn::Zero(d), d, sums + i);
  });
}

void exponentiate(std::span<double> values) {
  each(values.size(), [data = values.data()](auto d, std::size_t i)
                          HWY_ATTR { hn::StoreU(exp_of(d, hn::LoadU(d, data + i)), d, data + i); });
}

}  // namespace markova::mrf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::mrf {

HWY_EXPORT(collect);
HWY_EXPORT(distribute);
HWY_EXPORT(turn_down);
HWY_EXPORT(exponentiate);

double collect(const Clique& clique, const Blocks& blocks, double* message) {
  return HWY_DYNAMIC_DISPATCH(collect)(clique, blocks, message);
}

double distribute(const Clique& clique, std::size_t state, const Blocks& blocks,
                  const double* down) {
  return HWY_DYNAMIC_DISPATCH(distribute)(clique, state, blocks, down);
}

void turn_down(Algebra algebra, std::span<double> up, double scale, double* sums) {
  HWY_DYNAMIC_DISPATCH(turn_down)(algebra, up, scale, sums);
}

void exponentiate(std::span<double> values) { HWY_DYNAMIC_DISPATCH(exponentiate)(values); }

}  // namespace markova::mrf
#endif
