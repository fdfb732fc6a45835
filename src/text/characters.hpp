#pragma once

#include <string>
#include <string_view>

// Characters as a model of Chinese text sees them. Model files depend on these definitions.

namespace markova::text {

/// Appends the code points of UTF-8 text, with U+FFFD for each byte that is not UTF-8.
void decode(std::string_view bytes, std::u32string& codes);
void encode(std::u32string_view codes, std::string& bytes);
[[nodiscard]] std::u32string decoded(std::string_view bytes);
[[nodiscard]] std::string encoded(std::u32string_view codes);

/// Nearly all Han characters in use lie in this block.
[[nodiscard]] constexpr bool is_common_han(char32_t code) { return code - 0x4e00 < 0x5200; }
[[nodiscard]] constexpr bool is_han(char32_t code) {
  return code - 0x3400 < 0x6c00 || code - 0xf900 < 0x200 || code - 0x20000 < 0x20000;
}

/// The one character that `code` is a compatibility form of, or else `code`.
[[nodiscard]] char32_t decomposed(char32_t code);
/// A full-width or half-width form as its usual character.
[[nodiscard]] inline char32_t usual_width(char32_t code) {
  if (code - 0xff01 < 0x5e) return code - 0xfee0;
  return code == 0x3000 ? ' ' : code - 0xff5f < 0x90 ? decomposed(code) : code;
}
/// That, and a traditional or compatibility character as its simplified one.
[[nodiscard]] char32_t folded(char32_t code);
/// That, with 0 for every digit and a for every letter that has a case.
[[nodiscard]] char32_t masked(char32_t code);

/// 0 a digit, a a letter with case, n a Han numeral, t a Han unit of time, h other Han, p the rest.
inline constexpr std::string_view sorts = "0anthp";
[[nodiscard]] char32_t sort_of(char32_t code);

/// `word` with `change` applied to each code point.
[[nodiscard]] std::string each_changed(std::string_view word, char32_t (*change)(char32_t));

}  // namespace markova::text
