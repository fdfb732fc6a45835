#include "hmm/symbol_kernel.hpp"

#include <array>
#include <cmath>

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "hmm/symbol_kernel.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::hmm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

void symbol_densities(std::span<const double> table, Frames symbols, Rows<double> out) {
  const std::size_t states = out.columns();
  const std::size_t width = table.size() / states;
  // Symbols repeat, so a row is copied from the symbol's last, unless another has taken its slot.
  std::array<std::uint32_t, 512> last_row{};
  with_lanes<double>(states, [&](auto d) HWY_ATTR {
    const auto never = hn::Set(d, -std::numeric_limits<double>::infinity());
    for (std::size_t t = 0; t < symbols.rows; ++t) {
      double* row = out[t];
      if (std::isnan(symbols.values[t])) {
        std::fill_n(row, states, 0);
        continue;
      }
      const auto symbol = static_cast<std::size_t>(symbols.values[t]);
      const std::size_t last = std::exchange(last_row[symbol % last_row.size()], t);
      if (last < t && symbols.values[last] == symbols.values[t]) {
        for (std::size_t k = 0; k < states; k += hn::Lanes(d))
          hn::Store(hn::Load(d, out[last] + k), d, row + k);
        continue;
      }
      for (std::size_t k = 0; k < states; ++k) row[k] = table[k * width + symbol];
      for (std::size_t k = 0; k < states; k += hn::Lanes(d)) {
        const auto chance = load_or(d, row, k, states, 1.0);
        hn::Store(hn::IfThenElse(hn::Eq(chance, hn::Zero(d)), never, hn::Log(d, chance)), d,
                  row + k);
      }
    }
  });
}

}  // namespace markova::hmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::hmm {

HWY_EXPORT(symbol_densities);

void symbol_densities(std::span<const double> table, Frames symbols, Rows<double> out) {
  HWY_DYNAMIC_DISPATCH(symbol_densities)(table, symbols, out);
}

}  // namespace markova::hmm
#endif
