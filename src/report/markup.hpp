#pragma once

#include <fmt/core.h>

#include <cmath>
#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "report/legible.hpp"

namespace markova::report {

/// HTML or SVG, well formed as XML. Strings get in only by being escaped, so users' text stays
/// text.
class Markup {
 public:
  Markup() = default;
  template <class... Values>
  explicit Markup(const char* pattern, const Values&... values) {
    add(pattern, values...);
  }

  /// Appends a literal `pattern` with a value for each {}.
  template <class... Values>
  Markup& add(const char* pattern, const Values&... values) {
    return fill(pattern, safe(values)...);
  }
  Markup& operator+=(const Markup& more) { return add("{}", more); }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  static std::string safe(std::string_view text);
  static std::string_view safe(const Markup& markup) { return markup.text_; }
  /// A fraction is a coordinate, which needs few digits.
  static double safe(std::floating_point auto value) { return std::round(100.0 * value) / 100; }
  static auto safe(std::integral auto value) { return value; }

  template <class... Values>
  Markup& fill(const char* pattern, const Values&... values) {
    text_ += fmt::vformat(pattern, fmt::make_format_args(values...));
    return *this;
  }

  std::string text_;
};

/// A heading, and a line on how to read what follows.
[[nodiscard]] Markup section(std::string_view heading, std::string_view legend = {});
/// A line on what has been left out.
[[nodiscard]] Markup omission(std::string_view text);
/// A few figures in large type, each as [name, value].
[[nodiscard]] Markup headlines(const std::vector<std::pair<std::string, std::string>>& figures);
/// Headings that start with > are those of numbers, and lose it.
[[nodiscard]] Markup table(const std::vector<std::string>& headings, const Markup& rows);
/// A cell with a bar that fills `share` of it, which is red if that is negative.
[[nodiscard]] Markup bar_cell(double share, std::string_view text);

}  // namespace markova::report
