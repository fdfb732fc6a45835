#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string_view>

namespace markova::text {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
inline constexpr std::string_view no_break_space = "\xC2\xA0";
inline constexpr std::string_view ideographic_space = "\xE3\x80\x80";

/// The offset of the first byte that cannot continue UTF-8 text (the size, if the last character
/// is cut short), or npos. NUL is such a byte: it betrays UTF-16 and binary files.
[[nodiscard]] std::size_t find_invalid_utf8(std::string_view bytes);

/// The bytes in the code point that starts with `lead`, in valid UTF-8.
[[nodiscard]] inline unsigned code_point_size(char lead) {
  return static_cast<unsigned>(std::max(1, std::countl_one(static_cast<unsigned char>(lead))));
}

}  // namespace markova::text
