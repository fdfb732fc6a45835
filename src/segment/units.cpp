#include "segment/units.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "text/characters.hpp"

namespace markova::segment {
namespace {

using namespace std::literals;

constexpr auto inert = [] {
  std::array<std::uint32_t, 0xa000 / 32 + 1> bits{};
  std::fill(&bits[0x4e00 / 32], &bits[0xa000 / 32], ~0U);
  for (const char32_t code : U"!%'()+,-./:;?·—‘’“”…、。〈〉《》「」『』【】〔〕"sv)
    bits[code / 32] |= 1U << code % 32;
  return bits;
}();

/// Most characters start no unit and continue no cluster.
bool is_inert(char32_t code) {
  return (inert[std::min<char32_t>(code, 0xa000) / 32] >> code % 32 & 1) != 0;
}

enum class Sort { open, digit, letter, script, picture, blank };

Sort sort_of(char32_t code) {
  if (is_inert(code)) return Sort::open;
  if (code < 0x80 && std::ispunct(static_cast<int>(code)) != 0) return Sort::picture;
  const utf8proc_property_t& property = *utf8proc_get_property(static_cast<utf8proc_int32_t>(code));
  switch (property.category) {
    case UTF8PROC_CATEGORY_ND:
      return Sort::digit;
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_LT:
      return Sort::letter;
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
      return text::sort_of(code) == 'p' ? Sort::script : Sort::open;
    case UTF8PROC_CATEGORY_ZS:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF:
      return Sort::blank;
    case UTF8PROC_CATEGORY_SO:  // Of these, only the signs for zero and degrees join words.
    case UTF8PROC_CATEGORY_CN:
    case UTF8PROC_CATEGORY_CO:
    case UTF8PROC_CATEGORY_CS:
    case UTF8PROC_CATEGORY_SK:
      return code == U'○' || code == U'℃' || text::is_han(code) ? Sort::open : Sort::picture;
    default:
      return Sort::open;
  }
}

bool is_ascii_word(char32_t code) { return (code | 32) - 'a' < 26 || code - '0' < 10; }

class Scanner {
 public:
  explicit Scanner(std::u32string_view text) : text_(text) {}

  struct Unit {
    std::size_t end;
    bool alone;
  };

  [[nodiscard]] Unit unit_at(std::size_t begin, Sort sort) const {
    std::size_t end = cluster_end(begin);
    if (sort == Sort::script) {
      while (sort_at(end) == Sort::script) end = cluster_end(end);
    }
    if (sort == Sort::letter || is_digit(begin)) {
      const std::size_t address = std::max(url_end(begin), mailbox_end(begin));
      return address > begin ? Unit{cluster_end(address - 1), true} : word_at(begin);
    }
    return {end, sort != Sort::open || (end > begin + 1 && !text::is_han(at(begin)))};
  }

  [[nodiscard]] std::size_t cluster_end(std::size_t begin) const {
    const auto is_plain = [](char32_t code) { return code - ' ' < 0x5f || is_inert(code); };
    utf8proc_int32_t state = 0;
    std::size_t end = begin + 1;
    while (end < text_.size() && !(is_plain(text_[end - 1]) && is_plain(text_[end])) &&
           !utf8proc_grapheme_break_stateful(static_cast<utf8proc_int32_t>(text_[end - 1]),
                                             static_cast<utf8proc_int32_t>(text_[end]), &state))
      ++end;
    return end;
  }

 private:
  [[nodiscard]] char32_t at(std::size_t i) const { return i < text_.size() ? text_[i] : 0; }
  [[nodiscard]] Sort sort_at(std::size_t i) const { return sort_of(at(i)); }
  [[nodiscard]] bool is_letter(std::size_t i) const { return sort_at(i) == Sort::letter; }
  /// A keycap is a digit with marks.
  [[nodiscard]] bool is_digit(std::size_t i) const {
    return sort_at(i) == Sort::digit && cluster_end(i) == i + 1;
  }

  [[nodiscard]] bool has_at(std::size_t i, std::u32string_view piece) const {
    return text_.substr(std::min(i, text_.size())).starts_with(piece);
  }

  /// A URL is ASCII. It leaves out the punctuation at its end, and a bracket that it did not open.
  [[nodiscard]] std::size_t url_end(std::size_t begin) const {
    std::size_t i = begin;
    while ((at(i) | 32) - 'a' < 26) ++i;
    if (!has_at(i, U"://") && !has_at(begin, U"www.")) return begin;
    std::size_t end = begin;
    for (int depth = 0; at(i) - '!' < 94 && U"\"<>\\^`{|}"sv.find(at(i)) == text_.npos; ++i) {
      depth += at(i) == '(' || at(i) == '[' ? 1 : at(i) == ')' || at(i) == ']' ? -1 : 0;
      if (depth < 0 || (at(i) == ',' && !is_ascii_word(at(i + 1)))) break;
      if (U".,;:!?'(["sv.find(at(i)) == text_.npos) end = i + 1;
    }
    return end;
  }

  [[nodiscard]] std::size_t mailbox_end(std::size_t begin) const {
    constexpr std::size_t longest_name = 64;
    const auto end_of = [&](std::size_t i, std::u32string_view marks, std::size_t most) {
      while (most-- > 0 && (is_ascii_word(at(i)) ||
                            (marks.find(at(i)) != marks.npos && is_ascii_word(at(i + 1)))))
        ++i;
      return i;
    };
    const std::size_t sign = end_of(begin, U"._%+-", longest_name);
    if (sign == begin || at(sign) != '@' || !is_ascii_word(at(sign + 1))) return begin;
    return end_of(sign + 1, U".-", text_.size());
  }

  /// Whether the character at `i` joins a word or number that has `digits` digits at its end so
  /// far.
  [[nodiscard]] bool connects(std::size_t i, std::size_t digits, bool has_letters) const {
    if (at(i) > U'’' || (!is_letter(i + 1) && !is_digit(i + 1))) return false;
    const bool numeric = digits > 0 && is_digit(i + 1);
    switch (at(i)) {
      case ',':
        return numeric && digits <= 3 && is_digit(i + 2) && is_digit(i + 3) && !is_digit(i + 4);
      case ':':
        return numeric;
      case '.':
        return numeric || has_letters;
      case '-':
        return has_letters;
      case '_':
        return true;
      case '&':
      case '\'':
      case U'’':
        return digits == 0 && is_letter(i + 1);
      default:
        return false;
    }
  }

  /// Numbers and one or two letters may be part of a Chinese word, as in 2025年 and 卡拉OK.
  [[nodiscard]] Unit word_at(std::size_t begin) const {
    std::size_t end = begin;
    std::size_t digits = 0;
    std::size_t clusters = 0;
    bool has_letters = false;
    for (;; end = cluster_end(end), ++clusters) {
      const bool letter = is_letter(end);
      const bool digit = !letter && is_digit(end);
      if (!letter && !digit && !connects(end, digits, has_letters)) break;
      digits = digit ? digits + 1 : 0;
      has_letters |= letter;
    }
    if (digits > 0 && (at(end) == '%' || at(end) == U'‰')) end = cluster_end(end);
    if (clusters == 1 && has_letters && has_at(end, U"++")) return {cluster_end(end + 1), true};
    return {end, has_letters && (clusters > 2 || end > begin + clusters)};
  }

  std::u32string_view text_;
};

}  // namespace

bool is_blank(char32_t code) { return sort_of(code) == Sort::blank; }
bool is_picture(char32_t code) { return sort_of(text::usual_width(code)) == Sort::picture; }

void Units::find(std::u32string_view original) {
  const std::size_t size = original.size();
  if (usual.size() < size) usual.resize(size), gaps.resize(size + 1);
  std::fill_n(gaps.data(), size, Gap::open);
  breaks.clear();
  settled.assign(1, {0, 0});
  std::size_t others = 0;
  if (places_.size() <= size) places_.resize(size + 1);
  for (std::size_t t = 0; t < size; ++t) {
    const char32_t code = original[t] - (original[t] - 0xff01 < 0x5e ? 0xfee0 : 0);
    usual[t] = code;
    places_[others] = t;
    others += is_inert(code) ? 0 : 1;
  }
  for (const std::size_t t : std::span(places_.data(), others))
    usual[t] = text::usual_width(usual[t]);
  const std::u32string_view text(usual.data(), size);
  const Scanner scanner(text);
  for (std::size_t end = 0; const std::size_t place : std::span(places_.data(), others)) {
    if (place < end) continue;
    const std::size_t begin =
        place > end && scanner.cluster_end(place - 1) > place ? place - 1 : place;
    const Sort sort = sort_of(text[begin]);
    const Scanner::Unit unit = scanner.unit_at(begin, sort);
    end = unit.end;
    for (std::size_t i = begin + 1; i < end; ++i) gaps[i] = Gap::joined;
    if (unit.alone) gaps[begin] = gaps[end] = Gap::cut;
    if (unit.alone || end > begin + 1) settled.emplace_back(begin, end);
    if (sort != Sort::blank) continue;
    if (begin > 0 && (breaks.empty() || breaks.back() < begin)) breaks.push_back(begin);
    if (end < size) breaks.push_back(end);
  }
  gaps[0] = gaps[size] = Gap::cut;
}

}  // namespace markova::segment
