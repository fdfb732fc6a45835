#include "interop/scanner.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#ifdef __APPLE__
#include <xlocale.h>

#include <cmath>
#include <cstdlib>
#endif

#include "markova/base/error.hpp"
#include "text/unicode.hpp"

namespace markova::interop {

Scanner::Scanner(std::string_view bytes, std::string origin, std::string_view tool, Form form)
    : bytes_(bytes), origin_(std::move(origin)), tool_(tool), form_(form) {
  if (form == Form::text && bytes.starts_with(text::byte_order_mark))
    at_ = text::byte_order_mark.size();
}

void Scanner::damaged(std::string_view part) const {
  const std::string_view passed = bytes_.substr(0, std::max<std::size_t>(at_, 1) - 1);
  const bool in_a_line = form_ == Form::text && at_ < bytes_.size();
  throw InputError({
      .file = origin_,
      .line = in_a_line ? static_cast<std::size_t>(std::ranges::count(passed, '\n')) + 1 : 0,
      .cause = fmt::format("the {} model is damaged (bad {})", tool_, part),
      .remedy = "copy it again, or train it again",
  });
}

void Scanner::truncated() const {
  throw InputError({
      .file = origin_,
      .cause =
          fmt::format("the {} model is truncated: it ends after {} bytes", tool_, bytes_.size()),
      .remedy = "copy it again",
  });
}

void Scanner::seek(std::uint64_t offset, std::string_view part) {
  require(offset <= bytes_.size(), part);
  at_ = offset;
}

std::string_view Scanner::until(char stop) {
  const std::string_view taken = take(rest().find(stop));
  ++at_;
  return taken;
}

std::string_view Scanner::line() {
  const std::string_view whole = until('\n');
  return whole.substr(0, whole.find_last_not_of('\r') + 1);
}

std::string_view Scanner::line_after(std::string_view prefix) {
  const std::string_view whole = line();
  require(whole.starts_with(prefix), "header");
  return whole.substr(prefix.size());
}

void Scanner::require_end() const {
  require(form_ == Form::text ? rest().find_first_not_of(" \t\r\n") == std::string_view::npos
                              : rest().empty(),
          "end");
}

std::uint64_t Scanner::count_in(std::string_view text, std::string_view part) const {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  require(error == std::errc{} && end == text.data() + text.size(), part);
  return count;
}

double Scanner::weight_in(std::string_view text) const {
  const bool negative = text.starts_with('-');
  const char* const end = text.data() + text.size();
  const auto is_whole = [end](auto read) { return read.ec == std::errc{} && read.ptr == end; };
  double weight = 0;
  if (!text.substr(negative ? 1 : 0).starts_with("0x")) {
    require(is_whole(fast_float::from_chars(text.data(), end, weight)), "weight");
    return weight;
  }
#ifdef __APPLE__  // Its from_chars takes fractions only from macOS 26 on.
  const std::string copy(text);
  char* stop = nullptr;
  weight = strtod_l(copy.c_str(), &stop, LC_C_LOCALE);
  require(stop == copy.data() + copy.size() && std::isfinite(weight), "weight");
  return weight;
#else
  const char* const digits = text.data() + (negative ? 3 : 2);
  require(is_whole(std::from_chars(digits, end, weight, std::chars_format::hex)), "weight");
  return negative ? -weight : weight;
#endif
}

}  // namespace markova::interop
