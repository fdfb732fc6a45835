#include "report/legible.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <cmath>

namespace markova::report {
namespace {

struct Character {
  std::string shown;
  std::size_t width;
};

bool is_harmless(utf8proc_int32_t code) {
  if (code == 0x200c || code == 0x200d) return true;  // Joiners are part of Persian and of emoji.
  const utf8proc_category_t category = utf8proc_category(code);
  return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF &&
         category != UTF8PROC_CATEGORY_ZL && category != UTF8PROC_CATEGORY_ZP &&
         (code & 0xfffe) != 0xfffe;
}

Character take(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  const utf8proc_ssize_t size = utf8proc_iterate(bytes, std::ssize(text), &code);
  const std::string_view taken = text.substr(0, size > 0 ? size : 1);
  text.remove_prefix(taken.size());
  if (size > 0 && is_harmless(code))
    return {std::string(taken), static_cast<std::size_t>(utf8proc_charwidth(code))};
  const std::string escape =
      size > 1 ? fmt::format("\\u{{{:x}}}", code) : fmt::format("\\x{:02x}", unsigned{bytes[0]});
  return {escape, escape.size()};
}

}  // namespace

std::string legible(std::string_view text, std::size_t most) {
  std::string shown;
  for (std::size_t width = 0; !text.empty();) {
    const Character next = take(text);
    width += next.width;
    // Accents have no width, so bytes are bounded too.
    if (width + (text.empty() ? 0 : 1) > most || shown.size() > 8 * most) return shown + "…";
    shown += next.shown;
  }
  return shown;
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += take(text).width;
  return width;
}

std::string word_at(std::string_view text, std::size_t position) {
  return text.empty() ? fmt::format("#{}", position + 1) : legible(text, 24);
}

std::string percent(double share, int decimals) {
  const double least = std::pow(10.0, -decimals);
  const double value = 100 * share;
  if (value > 0 && value < least / 2) return fmt::format("<{:.{}f}%", least, decimals);
  if (value < 100 && value >= 100 - least / 2)
    return fmt::format(">{:.{}f}%", 100 - least, decimals);
  return fmt::format("{:.{}f}%", value, decimals);
}

std::string weight(double value) {
  return std::abs(value) < 1e6 ? fmt::format("{:+.2f}", value) : fmt::format("{:+.2g}", value);
}

std::string number(double value) {
  const bool whole = std::abs(value) >= 1000 && std::abs(value) < 1e9;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

std::string counted(std::size_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return noun.empty() ? digits : fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

}  // namespace markova::report
