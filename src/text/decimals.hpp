#pragma once

#include <algorithm>
#include <array>

namespace markova::text {

/// A probability with six decimals. General formatting would take longer than computing it.
[[nodiscard]] inline std::array<char, 8> six_decimals(double probability) {
  std::array<char, 8> digits{0, '.'};
  auto millionths = (static_cast<unsigned>(std::clamp(probability, 0.0, 1.0) * 2e6) + 1) / 2;
  for (std::size_t i = 7; i > 1; --i, millionths /= 10) digits[i] = '0' + millionths % 10;
  digits[0] = '0' + millionths;
  return digits;
}

}  // namespace markova::text
