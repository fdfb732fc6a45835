#include "features/view.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <charconv>
#include <map>

#include "text/characters.hpp"
#include "text/word_shape.hpp"

namespace markova::features {
namespace {

using Change = decltype(Filter::apply);

Change affix(std::string_view name, const std::string& argument) {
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
Change regular(bool is_test, const std::string& expression, bool of_bytes = false) {
  RE2::Options options(RE2::Quiet);
  if (of_bytes) options.set_encoding(RE2::Options::EncodingLatin1);
  const auto pattern = std::make_shared<const RE2>(expression, options);
  if (!pattern->ok())
    throw Error(fmt::format("the regular expression is faulty ({})", pattern->error()));
  return [pattern, is_test](std::string_view word) -> std::string {
    re2::StringPiece match;
    const bool found = pattern->Match({word.data(), word.size()}, 0, word.size(), RE2::UNANCHORED,
                                      &match, is_test ? 0 : 1);
    if (is_test) return found ? "true" : "false";
    return found ? std::string(match.begin(), match.end()) : "";
  };
}

char ascii_lower(char letter) { return letter >= 'A' && letter <= 'Z' ? letter + 32 : letter; }

/// Takes one of Wapiti's atoms off `rest`, and gives it in RE2's syntax.
std::string take_atom(std::string_view& rest) {
  static const std::map<char, std::string_view> classes = {
      {'a', "alpha"}, {'d', "digit"}, {'l', "lower"}, {'p', "punct"},
      {'s', "space"}, {'u', "upper"}, {'w', "alnum"}};
  const bool quoted = rest[0] == '\\' && rest.size() > 1;
  const char letter = rest[quoted ? 1 : 0];
  rest.remove_prefix(quoted ? 2 : 1);
  if (!quoted && (letter == '*' || letter == '?'))
    throw Error(fmt::format("the regular expression has a {} that repeats nothing", letter));
  if (!quoted && letter == '.') return "(?s:.)";
  if (const auto found = classes.find(ascii_lower(letter)); quoted && found != classes.end())
    return fmt::format("[{}[:{}:]]", found->first == letter ? "" : "^", found->second);
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
}

std::string in_re2_syntax(std::string_view rest) {
  std::string expression = rest.starts_with('^') ? "^" : "";
  for (rest.remove_prefix(expression.size()); !rest.empty() && rest != "$";) {
    expression += take_atom(rest);
    if (!rest.starts_with('*') && !rest.starts_with('?')) continue;
    expression += rest[0] == '*' ? "*?" : "?";  // Wapiti's star is lazy.
    rest.remove_prefix(1);
  }
  return expression.append(rest);
}

}  // namespace

std::vector<Filter> wapiti_filters(char command, std::string_view expression) {
  std::vector<Filter> filters;
  const char kind = ascii_lower(command);
  if (kind != 'x') {
    filters.push_back({fmt::format("%{} {}", kind, expression),
                       regular(kind == 't', in_re2_syntax(expression), true)});
  }
  if (kind == command) return filters;
  const auto lower = [](std::string_view word) {
    std::string lowered(word);
    for (char& letter : lowered) letter = ascii_lower(letter);
    return lowered;
  };
  filters.push_back({"%X", lower});
  return filters;
}

Filter filter_named(std::string_view name, const std::optional<std::string>& argument) {
  static const std::map<std::string_view, Change> simple = {
      {"lower", text::lower_case},
      {"fold", [](std::string_view word) { return text::each_changed(word, text::folded); }},
      {"mask", [](std::string_view word) { return text::each_changed(word, text::masked); }},
      {"sort", [](std::string_view word) { return text::each_changed(word, text::sort_of); }},
      {"shape", text::shape_of},
      {"pattern", text::pattern_of},
      {"class", [](std::string_view word) { return std::string(text::class_of(word)); }},
      {"length", [](std::string_view word) { return std::to_string(text::length_of(word)); }},
  };
  const std::string full = fmt::format("{} {}", name, argument.value_or(""));
  if (simple.contains(name) && !argument) return {full, simple.at(name)};
  if ((name == "prefix" || name == "suffix") && argument) return {full, affix(name, *argument)};
  if ((name == "test" || name == "match") && argument)
    return {full, regular(name == "test", *argument)};
  throw Error(
      fmt::format("there is no filter '{}' {} an argument", name, argument ? "with" : "without"));
}

std::string View::boundary(std::ptrdiff_t distance) const {
  if (!of_wapiti) return fmt::format("_B{:+}", distance);
  if (std::abs(distance) > 4) return filtered(distance < 0 ? "_x-#" : "_x+#");
  return filtered(fmt::format("_x{:+}", distance));
}

std::string View::filtered(std::string_view cell) const {
  std::string value(cell);
  for (const Filter& filter : filters) value = filter.apply(value);
  return value;
}

std::string View::at(const corpus::Batch& batch, std::size_t first, std::size_t last,
                     std::size_t token) const {
  if (source == Source::before_first) return boundary(-1);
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
