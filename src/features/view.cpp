#include "features/view.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <charconv>
#include <map>

#include "text/characters.hpp"
#include "text/word_shape.hpp"

namespace markova::features {
namespace {

Filter affix(std::string_view name, const std::string& argument) {
  std::size_t count = 0;
  const auto [end, error] =
      std::from_chars(argument.data(), argument.data() + argument.size(), count);
  if (error != std::errc{} || end != argument.data() + argument.size() || count == 0) {
    throw Error(fmt::format("{} takes a number of characters, not '{}'", name, argument));
  }
  const auto cut = name == "prefix" ? text::prefix_of : text::suffix_of;
  return [cut, count](std::string_view word) { return std::string(cut(word, count)); };
}

// A const RE2 may be used by many threads at once, and takes time linear in the text.
Filter regular(std::string_view name, const std::string& argument) {
  const auto pattern = std::make_shared<const RE2>(argument, RE2::Quiet);
  if (!pattern->ok())
    throw Error(fmt::format("the regular expression is faulty ({})", pattern->error()));
  return [pattern, is_test = name == "test"](std::string_view word) -> std::string {
    re2::StringPiece match;
    const bool found = pattern->Match({word.data(), word.size()}, 0, word.size(), RE2::UNANCHORED,
                                      &match, is_test ? 0 : 1);
    if (is_test) return found ? "true" : "false";
    return found ? std::string(match.begin(), match.end()) : "";
  };
}

}  // namespace

Filter filter_named(std::string_view name, const std::optional<std::string>& argument) {
  static const std::map<std::string_view, Filter> simple = {
      {"lower", text::lower_case},
      {"fold", [](std::string_view word) { return text::each_changed(word, text::folded); }},
      {"mask", [](std::string_view word) { return text::each_changed(word, text::masked); }},
      {"sort", [](std::string_view word) { return text::each_changed(word, text::sort_of); }},
      {"shape", text::shape_of},
      {"pattern", text::pattern_of},
      {"class", [](std::string_view word) { return std::string(text::class_of(word)); }},
      {"length", [](std::string_view word) { return std::to_string(text::length_of(word)); }},
  };
  if (simple.contains(name) && !argument) return simple.at(name);
  if ((name == "prefix" || name == "suffix") && argument) return affix(name, *argument);
  if ((name == "test" || name == "match") && argument) return regular(name, *argument);
  throw Error(
      fmt::format("there is no filter '{}' {} an argument", name, argument ? "with" : "without"));
}

std::string boundary(std::ptrdiff_t distance) { return fmt::format("_B{:+}", distance); }

std::string View::filtered(std::string_view cell) const {
  std::string value(cell);
  for (const Filter& filter : filters) value = filter(value);
  return value;
}

std::string View::at(const corpus::Batch& batch, std::size_t first, std::size_t last,
                     std::size_t token) const {
  if (source != Source::cell)
    return token == (source == Source::is_first ? first : last - 1) ? "true" : "false";
  if (fixed_row == 0) return filtered(batch.column(token, column));
  const auto length = static_cast<std::ptrdiff_t>(last - first);
  if (std::abs(fixed_row) > length)
    return boundary(fixed_row > 0 ? fixed_row - length : fixed_row + length);
  return filtered(batch.column(fixed_row > 0 ? first + fixed_row - 1 : last + fixed_row, column));
}

std::string View::marks(const corpus::Batch& batch, std::size_t first, std::size_t last) const {
  std::vector<text::Piece> tokens;
  tokens.reserve(last - first);
  for (std::size_t t = first; t < last; ++t)
    tokens.push_back(text::piece_of(at(batch, first, last, t)));
  if (mark == Mark::in) return list->mark(tokens);
  std::string marks(tokens.size(), '0');
  if (mark == Mark::repeats) {
    for (std::size_t t = 0; t < tokens.size(); ++t) {
      for (std::size_t back = std::min<std::size_t>(t, 2); back > 0; --back) {
        if (tokens[t - back].fingerprint == tokens[t].fingerprint) marks[t] = '0' + back;
      }
    }
    return marks;
  }
  list->for_each_match(tokens, [&](std::size_t begin, std::size_t end) {
    if (end - begin < 2) return;
    const char length = '0' + std::min(end - begin, longest_length_mark);
    const std::size_t from = mark == Mark::begins ? begin
                             : mark == Mark::ends ? end - 1
                                                  : begin + 1;
    const std::size_t to = mark == Mark::begins ? begin + 1 : mark == Mark::ends ? end : end - 1;
    for (std::size_t t = from; t < to; ++t) marks[t] = std::max(marks[t], length);
  });
  return marks;
}

}  // namespace markova::features
