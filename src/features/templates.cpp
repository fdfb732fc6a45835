#include "features/templates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>

#include "base/os.hpp"
#include "markova/base/error.hpp"
#include "markova/store/file.hpp"
#include "text/unicode.hpp"

namespace markova::features {
namespace {

constexpr std::string_view blanks = " \t";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool read_integer(std::string_view text, int& value) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

/// As C writes it, so that 010 is 8.
bool read_c_integer(std::string_view text, int& value) {
  const std::string digits(trimmed(text));
  char* end = nullptr;
  value = std::clamp<long>(std::strtol(digits.c_str(), &end, 0), -INT_MAX, INT_MAX);
  return !digits.empty() && end == digits.data() + digits.size();
}

/// Calls `visit(number, line)` for the lines that count, without the blanks around them.
template <class Visit>
void for_each_line(std::string_view text, const Visit& visit) {
  if (text.starts_with(text::byte_order_mark)) text.remove_prefix(text::byte_order_mark.size());
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trimmed(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
    if (!line.empty() && !line.starts_with('#')) visit(number, line);
  }
}

bool is_only_for_wapiti(std::string_view line) {
  const std::string_view unquoted = line.substr(0, line.find('"'));
  constexpr std::array commands = {"%X[", "%t[", "%T[", "%m[", "%M["};
  return line.find_first_of("ub*") == 0 || std::ranges::any_of(commands, [&](const char* command) {
           return unquoted.find(command) != std::string_view::npos;
         });
}

/// Calls `visit(line, offset, column)` for each macro that reads a column.
template <class Visit>
void for_each_macro(const Templates& templates, const Visit& visit) {
  for (const auto* kind : {&templates.node(), &templates.edge()}) {
    for (const Template& line : *kind) {
      for (const Macro& macro : line.macros) {
        const View& view = templates.views()[macro.view];
        if (view.source == View::Source::cell) visit(line, macro.offset, view.column);
      }
    }
  }
}

}  // namespace

class Templates::LineParser {
 public:
  LineParser(Templates& templates, const WordLists& lists, std::size_t line, std::string_view text)
      : templates_(templates), lists_(lists), line_(line), rest_(text) {}

  [[nodiscard]] Template parse() {
    if (text::find_invalid_utf8(rest_) != std::string_view::npos) {
      fail("the line is not UTF-8 text", "save the templates as UTF-8");
    }
    if (rest_.find_first_of("UBub*") != 0) {
      fail(fmt::format("the template '{}' starts with neither U nor B", rest_),
           "write U for a label's features, B for a pair's, or # for a comment");
    }
    const bool of_wapiti = rest_[0] != 'U' && rest_[0] != 'B';
    Template parsed{.line = line_};
    for (parsed.literals.emplace_back(up_to("%")); !rest_.empty();
         parsed.literals.emplace_back(up_to("%"))) {
      parsed.macros.push_back(of_wapiti ? command() : macro());
    }
    return parsed;
  }

 private:
  bool take(std::string_view expected) {
    const bool found = rest_.starts_with(expected);
    if (found) rest_.remove_prefix(expected.size());
    return found;
  }

  std::string_view up_to(std::string_view stops) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  [[nodiscard]] std::string_view up_to_bracket() const {
    return rest_.substr(0, std::min(rest_.find(']'), rest_.size()) + 1);
  }

  void check_reach(std::string_view macro, int row) const {
    if (row >= -max_offset && row <= max_offset) return;
    fail(fmt::format("{} looks more than {} rows away", macro, max_offset), "use a nearer row");
  }

  /// Wapiti's kind of macro.
  Macro command() {
    const std::string_view whole = up_to_bracket();
    const auto require = [&](bool sound) {
      if (sound) return;
      fail(fmt::format("'{}' is none of Wapiti's commands, and line {} makes these its patterns",
                       whole, templates_.wapiti_line_),
           R"(write %x[row,column], %t[row,column,"RE"] or %m[row,column,"RE"])");
    };
    const std::string_view head = up_to("[");
    require(head.size() == 2 && head.find_first_of("xXtTmM") == 1 && take("["));
    int row = 0;
    int column = 0;
    const bool fixed = take("@");
    require(read_c_integer(up_to(",]"), row) && take(",") && read_integer(up_to(",]"), column) &&
            column >= 0);
    check_reach(whole, row);
    const bool searches = head != "%x" && head != "%X";
    require(!searches || take(",\""));
    const std::string expression = searches ? quoted() : "";
    require(take("]"));

    View view{.source = fixed && row == 0 ? View::Source::before_first : View::Source::cell,
              .column = static_cast<std::size_t>(column),
              .fixed_row = fixed ? row : 0,
              .name = fmt::format("{}{}{}", column, head, expression),
              .of_wapiti = true};
    try {
      view.filters = wapiti_filters(head[1], expression);
    } catch (const Error& error) {
      fail(error.what(), "write a backslash before a * or ? that stands for itself");
    }
    const auto name = fmt::format("{},{},{}", fixed, view.fixed_row, view.name);
    return {fixed ? 0 : row, number_of(name, std::move(view))};
  }

  Macro macro() {
    if (take("%first")) return {0, number_of("first", {View::Source::is_first})};
    if (take("%last")) return {0, number_of("last", {View::Source::is_last})};
    const std::string_view whole = up_to_bracket();
    const auto require = [&](bool sound) {
      if (!sound)
        fail(fmt::format("'{}' is not a macro", whole), "write %x[row,column], such as %x[-1,0]");
    };
    int row = 0;
    int column = 0;
    require(take("%x["));
    const bool fixed = take("@");
    require(read_integer(up_to(",]"), row) && take(",") && !(fixed && row == 0));
    const std::string_view written = rest_;
    require(read_integer(up_to("|]"), column) && column >= 0);
    check_reach(whole, row);
    View view{.column = static_cast<std::size_t>(column), .fixed_row = fixed ? row : 0};
    const auto so_far = [&] { return written.substr(0, written.size() - rest_.size()); };
    std::string list;
    std::string_view filters;
    while (!view.is_marked() && take("|")) {
      filters = so_far();
      list = add_filter(view);
    }
    if (view.is_marked() && (fixed || rest_.starts_with('|'))) {
      fail("a word list or repeats is the last filter, and has no @ row",
           "write it as in %x[0,0|lower|in \"towns.txt\"]");
    }
    view.name = so_far();
    require(take("]"));
    if (view.is_marked() && view.mark != View::Mark::repeats) {
      auto& shared = templates_.word_lists_[{std::string(filters), list}];
      if (!shared) {
        shared = std::make_shared<WordList>(text_of(list),
                                            [&](auto word) { return view.filtered(word); });
      }
      view.list = shared;
    }
    const auto name = fmt::format("{},{}", view.fixed_row, view.name);
    return {fixed ? 0 : row, number_of(name, std::move(view))};
  }

  /// Returns the name of the word list that it reads, if any.
  std::string add_filter(View& view) {
    const std::string_view words = trimmed(up_to("|]\""));
    const std::string_view name = words.substr(0, words.find_first_of(blanks));
    std::optional<std::string> argument;
    if (name.size() < words.size()) argument = trimmed(words.substr(name.size()));
    if (!argument && take("\"")) argument = quoted();
    constexpr std::array<std::string_view, 6> marks = {"",     "in",     "begins",
                                                       "ends", "inside", "repeats"};
    if (const auto* mark = std::find(marks.begin() + 1, marks.end(), name);
        mark != marks.end() && argument.has_value() == (name != "repeats")) {
      view.mark = static_cast<View::Mark>(mark - marks.begin());
      return argument.value_or("");
    }
    try {
      view.filters.push_back(filter_named(name, argument));
    } catch (const Error& error) {
      fail(error.what(),
           "the filters are lower, fold, mask, sort, shape, pattern, class, length, repeats, "
           "prefix N, "
           "suffix N, test \"RE\", match \"RE\", and in, begins, ends or inside \"LIST\"");
    }
    return "";
  }

  /// Backslashes stay, for regular expressions, except before a quote.
  std::string quoted() {
    std::string value;
    for (value += up_to("\\\""); !take("\""); value += up_to("\\\"")) {
      if (rest_.size() < 2) fail("a quote is not closed", "end it, and write \\\" for one inside");
      value += rest_[1] == '"' ? "\"" : rest_.substr(0, 2);
      rest_.remove_prefix(2);
    }
    rest_ = trimmed(rest_);
    return value;
  }

  const std::string& text_of(const std::string& list) {
    std::string& lines = templates_.lists_.texts[list];
    if (lists_.texts.contains(list)) {
      lines = lists_.texts.at(list);
    } else if (lists_.folder) {
      lines = store::read_file(os::in_folder(*lists_.folder, list)).view;
    } else {
      fail(fmt::format("there is no word list '{}'", list), "give it beside the templates");
    }
    if (lines.starts_with(text::byte_order_mark)) lines.erase(0, text::byte_order_mark.size());
    if (const std::size_t bad = text::find_invalid_utf8(lines); bad != std::string::npos) {
      const std::size_t line = std::count(lines.data(), lines.data() + bad, '\n') + 1;
      throw InputError({list, line, "the line is not UTF-8 text", "save the word list as UTF-8"});
    }
    return lines;
  }

  std::size_t number_of(const std::string& name, View view) {
    const auto [place, is_new] = templates_.view_numbers_.emplace(name, templates_.views_.size());
    if (is_new) templates_.views_.push_back(std::move(view));
    return place->second;
  }

  [[noreturn]] void fail(std::string cause, std::string remedy) const {
    throw InputError({templates_.origin_, line_, std::move(cause), std::move(remedy)});
  }

  Templates& templates_;
  const WordLists& lists_;
  std::size_t line_;
  std::string_view rest_;
};

Templates::Templates(std::string_view text, std::string origin, const WordLists& lists)
    : origin_(std::move(origin)), transitions_(false) {
  for_each_line(text, [&](std::size_t number, std::string_view line) {
    if (wapiti_line_ == 0 && is_only_for_wapiti(line)) wapiti_line_ = number;
  });
  for_each_line(text, [&](std::size_t number, std::string_view written) {
    // Generative models put lines of their own, such as U#any, before the patterns.
    const bool is_own = written.starts_with("U#") && written.find_first_of(blanks) == written.npos;
    const bool of_wapiti = wapiti_line_ > 0 && !is_own;
    std::string line(of_wapiti ? trimmed(written.substr(0, written.find('#'))) : written);
    if (of_wapiti && (line[0] == 'U' || line[0] == 'B')) line[0] += 'a' - 'A';

    Template parsed = LineParser(*this, lists, number, line).parse();
    text_.append(line).push_back('\n');
    if (line[0] != 'B' && line[0] != 'b') node_.push_back(parsed);
    if (line[0] == 'U' || line[0] == 'u') return;
    if (parsed.macros.empty() && !transitions_) {
      transitions_ = true;
      transition_line_ = line;
    } else {
      edge_.push_back(std::move(parsed));
    }
  });
  if (text_.empty()) {
    throw InputError({.file = origin_,
                      .cause = "there are no templates",
                      .remedy = "write one a line, such as U0:%x[0,0], and B for transitions"});
  }
}

bool Templates::are_plain() const {
  return wapiti_line_ == 0 && std::ranges::all_of(views_, &View::is_plain);
}

std::size_t Templates::columns() const {
  std::size_t count = 0;
  for_each_macro(*this, [&](const Template&, int, std::size_t column) {
    count = std::max(count, column + 1);
  });
  return count;
}

void Templates::check_columns(std::size_t columns) const {
  for_each_macro(*this, [&](const Template& line, int offset, std::size_t column) {
    if (column < columns) return;
    if (columns == 0) {
      throw InputError({origin_, line.line, "the data has ready-made attributes and no columns",
                        "train without templates"});
    }
    throw InputError({
        .file = origin_,
        .line = line.line,
        .cause = fmt::format("%x[{},{}] reads column {}, which {}", offset, column, column,
                             column == columns ? "is the label" : "is absent"),
        .remedy = fmt::format("columns count from 0, and the last to be read is {}", columns - 1),
    });
  });
}

}  // namespace markova::features
