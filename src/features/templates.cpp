#include "features/templates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "markova/base/error.hpp"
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

class LineParser {
 public:
  LineParser(const std::string& origin, std::size_t line) : origin_(origin), line_(line) {}

  [[nodiscard]] Template parse(std::string_view text) const {
    if (text::find_invalid_utf8(text) != std::string_view::npos) {
      fail("the line is not UTF-8 text", "save the templates as UTF-8");
    }
    if (text[0] != 'U' && text[0] != 'B') {
      fail(fmt::format("the template '{}' starts with neither U nor B", text),
           "write U for a label's features, B for a pair's, or # for a comment");
    }
    Template parsed{.line = line_};
    for (std::size_t at = 0; (at = text.find('%')) != std::string_view::npos;) {
      parsed.literals.emplace_back(text.substr(0, at));
      const std::string_view macro = text.substr(at, text.find(']', at) - at + 1);
      parsed.macros.push_back(parse_macro(macro));
      text.remove_prefix(at + macro.size());
    }
    parsed.literals.emplace_back(text);
    return parsed;
  }

 private:
  [[nodiscard]] Macro parse_macro(std::string_view text) const {
    const std::size_t comma = text.find(',');
    int offset = 0;
    int column = 0;
    if (!text.starts_with("%x[") || !text.ends_with(']') || comma == std::string_view::npos ||
        !read_integer(text.substr(3, comma - 3), offset) ||
        !read_integer(text.substr(comma + 1, text.size() - comma - 2), column) || column < 0) {
      fail(fmt::format("'{}' is not a macro", text), "write %x[row,column], such as %x[-1,0]");
    }
    if (offset < -max_offset || offset > max_offset) {
      fail(fmt::format("{} looks more than {} rows away", text, max_offset), "use a nearer row");
    }
    return {offset, static_cast<std::size_t>(column)};
  }

  [[noreturn]] void fail(std::string cause, std::string remedy) const {
    throw InputError({origin_, line_, std::move(cause), std::move(remedy)});
  }

  const std::string& origin_;
  std::size_t line_;
};

template <class Visit>
void for_each_macro(const Templates& templates, const Visit& visit) {
  for (const auto* kind : {&templates.node(), &templates.edge()}) {
    for (const Template& line : *kind) {
      for (const Macro& macro : line.macros) visit(line, macro);
    }
  }
}

}  // namespace

Templates::Templates(std::string_view text, std::string origin)
    : origin_(std::move(origin)), transitions_(false) {
  if (text.starts_with(text::byte_order_mark)) text.remove_prefix(text::byte_order_mark.size());
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trimmed(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
    if (line.empty() || line.starts_with('#')) continue;

    Template parsed = LineParser(origin_, number).parse(line);
    text_.append(line).push_back('\n');
    if (line[0] == 'U') {
      node_.push_back(std::move(parsed));
    } else if (parsed.macros.empty() && !transitions_) {
      transitions_ = true;
    } else {
      edge_.push_back(std::move(parsed));
    }
  }
  if (text_.empty()) {
    throw InputError({.file = origin_,
                      .cause = "there are no templates",
                      .remedy = "write one a line, such as U0:%x[0,0], and B for transitions"});
  }
}

Templates Templates::standard(std::size_t columns) {
  std::string text;
  for (std::size_t c = 0; c < columns; ++c) {
    for (int row = -2; row <= 2; ++row) text += fmt::format("U{0}[{1}]:%x[{1},{0}]\n", c, row);
    for (int row = -1; row <= 0; ++row) {
      text += fmt::format("U{0}[{1},{2}]:%x[{1},{0}]/%x[{2},{0}]\n", c, row, row + 1);
    }
  }
  return {text + "B\n", "the standard templates"};
}

std::size_t Templates::columns() const {
  std::size_t count = 0;
  for_each_macro(*this, [&](const Template&, const Macro& macro) {
    count = std::max(count, macro.column + 1);
  });
  return count;
}

void Templates::check_columns(std::size_t columns) const {
  for_each_macro(*this, [&](const Template& line, const Macro& macro) {
    if (macro.column < columns) return;
    if (columns == 0) {
      throw InputError({origin_, line.line, "the data has ready-made attributes and no columns",
                        "train without templates"});
    }
    throw InputError({
        .file = origin_,
        .line = line.line,
        .cause = fmt::format("%x[{},{}] reads column {}, which {}", macro.offset, macro.column,
                             macro.column, macro.column == columns ? "is the label" : "is absent"),
        .remedy = fmt::format("columns count from 0, and the last to be read is {}", columns - 1),
    });
  });
}

}  // namespace markova::features
