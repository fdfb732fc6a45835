#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace markova::text {

/// A string's number: the sum of (byte i + 1) * base^i modulo the prime 2^61 - 1. Model files hold
/// these numbers, so the definition is fixed.
using Fingerprint = std::uint64_t;

namespace detail {

inline constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;
inline constexpr std::uint64_t base = 0x0b7e151628aed2a7;

/// a + b * c modulo the prime, for arguments below it.
constexpr std::uint64_t multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  const auto wide = static_cast<__uint128_t>(b) * c + a;
  const auto sum =
      (static_cast<std::uint64_t>(wide) & prime) + static_cast<std::uint64_t>(wide >> 61);
  return sum >= prime ? sum - prime : sum;
}

struct Tables {
  std::array<std::uint64_t, 9> power{1};                   ///< base^n
  std::array<std::uint64_t, 9> ones{};                     ///< The sum of base^i for i < n.
  std::array<std::array<std::uint64_t, 256>, 8> scaled{};  ///< byte * base^i
};

inline constexpr Tables tables = [] {
  Tables made;
  for (std::size_t i = 0; i < 8; ++i) {
    made.power[i + 1] = multiply_add(0, made.power[i], base);
    made.ones[i + 1] = multiply_add(made.ones[i], made.power[i], 1);
    for (std::size_t byte = 0; byte < 256; ++byte) {
      made.scaled[i][byte] = multiply_add(0, made.power[i], byte);
    }
  }
  return made;
}();

}  // namespace detail

/// What is needed to put a string in front of another without building the two into one.
struct Piece {
  Fingerprint fingerprint = 0;
  std::uint64_t power = 1;  ///< base^length

  /// The fingerprint of this string followed by `rest`.
  [[nodiscard]] Fingerprint before(Fingerprint rest) const {
    return detail::multiply_add(fingerprint, power, rest);
  }
  [[nodiscard]] Piece then(Piece next) const {
    return {before(next.fingerprint), detail::multiply_add(0, power, next.power)};
  }
};

/// `readable` is how many bytes may be read from the start of `text`. With 8 to spare, a short
/// string takes no branch that depends on its length.
inline Piece piece_of(std::string_view text, std::size_t readable = 0) {
  using detail::prime;
  using detail::tables;
  const auto word_at = [&](std::size_t at, std::size_t size) {
    std::uint64_t word = 0;
    if (at + 8 <= readable || size == 8) {
      std::memcpy(&word, text.data() + at, 8);
      word &= size == 8 ? ~std::uint64_t{0} : (std::uint64_t{1} << (8 * size)) - 1;
    } else if (size > 0) {
      std::memcpy(&word, text.data() + at, size);
    }
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < 8; ++i) sum += tables.scaled[i][(word >> (8 * i)) & 0xff];
    sum = (sum & prime) + (sum >> 61) + tables.ones[size];
    sum = (sum & prime) + (sum >> 61);
    return Piece{sum >= prime ? sum - prime : sum, tables.power[size]};
  };
  Piece whole = word_at(0, text.size() < 8 ? text.size() : 8);
  for (std::size_t at = 8; at < text.size(); at += 8) {
    whole = whole.then(word_at(at, text.size() - at < 8 ? text.size() - at : 8));
  }
  return whole;
}

inline Fingerprint fingerprint(std::string_view text) { return piece_of(text).fingerprint; }

}  // namespace markova::text
