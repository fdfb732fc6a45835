#include "text/word_shape.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "text/characters.hpp"

namespace markova::text {
namespace {

/// Calls `visit(code point or -1, its bytes)`.
template <class Visit>
void for_each_character(std::string_view word, const Visit& visit) {
  while (!word.empty()) {
    utf8proc_int32_t code = static_cast<unsigned char>(word[0]);
    utf8proc_ssize_t size = 1;
    if (code >= 0x80) {
      size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(word.data()),
                              std::ssize(word), &code);
    }
    const std::string_view bytes = word.substr(0, std::max<utf8proc_ssize_t>(size, 1));
    visit(size < 0 ? -1 : code, bytes);
    word.remove_prefix(bytes.size());
  }
}

std::string_view kind_of(utf8proc_int32_t code, std::string_view bytes) {
  const auto within = [code](int first, int last) { return code >= first && code <= last; };
  switch (code < 0 ? UTF8PROC_CATEGORY_CN : utf8proc_category(code)) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
      return "X";
    case UTF8PROC_CATEGORY_LL:
      return "x";
    case UTF8PROC_CATEGORY_ND:
      return "d";
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
      if (is_han(code)) return "H";
      if (within(0x3040, 0x309f)) return "h";
      return within(0x30a0, 0x30ff) || within(0xff66, 0xff9f) ? "k" : "a";
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ME:
      return "";
    default:
      return bytes;
  }
}

bool continues(char byte) { return (byte & 0xc0) == 0x80; }

}  // namespace

std::string lower_case(std::string_view word) {
  std::string lower;
  for_each_character(word, [&](utf8proc_int32_t code, std::string_view bytes) {
    if (code < 0x80)
      return lower.push_back(code >= 'A' && code <= 'Z' ? static_cast<char>(code + 32) : bytes[0]);
    std::array<utf8proc_uint8_t, 4> encoded{};
    lower.append(encoded.begin(),
                 encoded.begin() + utf8proc_encode_char(utf8proc_tolower(code), encoded.data()));
  });
  return lower;
}

std::string pattern_of(std::string_view word) {
  std::string pattern;
  for_each_character(word, [&](auto code, auto bytes) { pattern += kind_of(code, bytes); });
  return pattern;
}

std::string shape_of(std::string_view word) {
  std::string shape;
  for_each_character(word, [&](auto code, auto bytes) {
    if (const std::string_view kind = kind_of(code, bytes); !shape.ends_with(kind)) shape += kind;
  });
  return shape;
}

std::string_view class_of(std::string_view word) {
  const std::string pattern = pattern_of(word);
  const auto has = [&](const char* kinds, std::size_t from = 0) {
    return pattern.find_first_of(kinds, from) != std::string::npos;
  };
  if (has("d")) {
    if (has("XxHhka")) return "alphanumeric";
    return pattern.find_first_not_of('d') == std::string::npos ? "digits" : "number";
  }
  if (has("X")) return !has("x") ? "upper" : has("X", 1) ? "mixed" : "title";
  if (has("x")) return "lower";
  return has("hka") ? "letters" : has("H") ? "han" : "symbols";
}

std::string_view prefix_of(std::string_view word, std::size_t count) {
  std::size_t end = 0;
  while (end < word.size() && (continues(word[end]) || count-- > 0)) ++end;
  return word.substr(0, end);
}

std::string_view suffix_of(std::string_view word, std::size_t count) {
  std::size_t begin = word.size();
  while (begin > 0 && count > 0) count -= continues(word[--begin]) ? 0 : 1;
  return word.substr(begin);
}

std::size_t length_of(std::string_view word) {
  return word.size() - std::ranges::count_if(word, continues);
}

}  // namespace markova::text
