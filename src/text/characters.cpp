#include "text/characters.hpp"

#include <utf8proc.h>

#include <array>
#include <cstdint>

namespace markova::text {
namespace {

constexpr char16_t pairs[] =
#include "text/simplified.inc"
    ;  // NOLINT

constexpr char32_t first_simplified = 0x3400;
constexpr auto simplified = [] {
  std::array<char16_t, 0xa000 - first_simplified> table{};
  for (std::size_t i = 0; pairs[i] != 0; i += 2) table[pairs[i] - first_simplified] = pairs[i + 1];
  return table;
}();

}  // namespace

char32_t decomposed(char32_t code) {
  utf8proc_int32_t single = 0;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
  int unused = 0;
  const auto count =
      utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), &single, 1, options, &unused);
  return count == 1 ? single : code;
}

void decode(std::string_view bytes, std::u32string& codes) {
  std::size_t count = codes.size();
  codes.resize(count + bytes.size());
  const auto* at = reinterpret_cast<const std::uint8_t*>(bytes.data());
  for (const std::uint8_t* const end = at + bytes.size(); at < end;) {
    utf8proc_int32_t code = *at;
    utf8proc_ssize_t size = 1;
    if (code - 0xe1U < 0xc && end - at >= 3 && (at[1] & 0xc0) == 0x80 && (at[2] & 0xc0) == 0x80) {
      code = (code & 0xf) << 12 | (at[1] & 0x3f) << 6 | (at[2] & 0x3f);  // As Han characters are.
      size = 3;
    } else if (code >= 0x80) {
      size = utf8proc_iterate(at, end - at, &code);
    }
    codes[count++] = size < 0 ? 0xfffd : code;
    at += size < 0 ? 1 : size;
  }
  codes.resize(count);
}

void encode(std::u32string_view codes, std::string& bytes) {
  std::size_t size = bytes.size();
  bytes.resize(size + 4 * codes.size());
  for (const char32_t code : codes) {
    auto* at = reinterpret_cast<std::uint8_t*>(bytes.data() + size);
    if (is_common_han(code)) {
      at[0] = 0xe0 | code >> 12;
      at[1] = 0x80 | (code >> 6 & 0x3f);
      at[2] = 0x80 | (code & 0x3f);
      size += 3;
    } else {
      size += utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), at);
    }
  }
  bytes.resize(size);
}

std::u32string decoded(std::string_view bytes) {
  std::u32string codes;
  decode(bytes, codes);
  return codes;
}

std::string encoded(std::u32string_view codes) {
  std::string bytes;
  encode(codes, bytes);
  return bytes;
}

char32_t folded(char32_t code) {
  code = code - 0xf900 < 0x200 || code - 0x2f800 < 0x220 ? decomposed(code) : usual_width(code);
  const char32_t place = code - first_simplified;
  return place < simplified.size() && simplified[place] != 0 ? simplified[place] : code;
}

char32_t masked(char32_t code) {
  code = folded(code);
  if (is_common_han(code)) return code;
  switch (utf8proc_category(static_cast<utf8proc_int32_t>(code))) {
    case UTF8PROC_CATEGORY_ND:
      return '0';
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_LT:
      return 'a';
    default:
      return code == U'〇' ? U'○' : code;  // Both are written for zero.
  }
}

char32_t sort_of(char32_t code) {
  using namespace std::literals;
  code = masked(code);
  if (code == '0' || code == 'a') return code;
  if (U"零○一二两三四五六七八九十百千万亿"sv.find(code) != std::u32string_view::npos) return 'n';
  if (U"年月日时分秒"sv.find(code) != std::u32string_view::npos) return 't';
  return is_han(code) || code == U'々' ? 'h' : 'p';
}

std::string each_changed(std::string_view word, char32_t (*change)(char32_t)) {
  thread_local std::u32string codes;
  codes.clear();
  decode(word, codes);
  for (char32_t& code : codes) code = change(code);
  return encoded(codes);
}

}  // namespace markova::text
