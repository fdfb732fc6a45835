#include <fmt/format.h>
#include <re2/re2.h>

#include "corpus/lines.hpp"
#include "corpus/parser.hpp"
#include "corpus/table.hpp"
#include "text/unicode.hpp"
#include "text/word_shape.hpp"

namespace markova::corpus {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_row(const Batch& batch, const Line& line) {
  return !line.fields.empty() && batch.view(line.fields[0]) != "-DOCSTART-";
}

// From the start of the row's first field to the end of its last.
std::string_view inner_text(const Batch& batch, const Line& row) {
  const std::uint32_t begin = row.fields.front().offset;
  return batch.view({begin, row.fields.back().offset + row.fields.back().size - begin});
}

// Splits the row at tabs alone. Spaces around a cell are padding, unless they are all it has.
void split_at_tabs(const Batch& batch, const Line& row, std::vector<Cell>& cells) {
  const std::string_view text = batch.text;
  const std::size_t inside = row.fields[0].offset;
  const std::size_t end = text.find('\n', inside);
  cells.clear();
  for (std::size_t at = text.rfind('\n', inside) + 1; at < end;) {
    std::size_t stop = at;
    while (stop < end && text[stop] != '\t' && text[stop] != '\r') ++stop;
    std::string_view cell = text.substr(at, stop - at);
    if (const std::size_t first = cell.find_first_not_of(' '); first != npos) {
      cell = cell.substr(first, cell.find_last_not_of(' ') + 1 - first);
    }
    // Trailing spaces must not pass for a missing last column.
    const bool trailing = at >= row.fields.back().offset + row.fields.back().size;
    if (!cell.empty() && !trailing) cells.push_back(cell_of(batch, cell));
    at = stop + 1;
  }
}

bool is_header(const Batch& batch, const Line& row) {
  const auto is_among = [&](Cell cell, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, text::lower_case(batch.view(cell))) > 0;
  };
  return row.fields.size() > 1 &&
         is_among(row.fields.front(), {"word", "token", "form", "char", "text"}) &&
         is_among(row.fields.back(), {"label", "tag", "ner", "ner_tag", "chunk", "upos", "xpos"});
}

/// What divides the cells of a file that a spreadsheet has written, or nothing for a plain one.
std::string_view other_separator(const Batch& batch, bool labelled) {
  std::vector<std::string_view> rows;
  for_each_line<' ', '\t'>(batch, [&](const Line& line) {
    if (is_row(batch, line)) rows.push_back(inner_text(batch, line));
  });
  std::string blank;
  if (!rows.empty() && rows[0][0] == '"' &&
      RE2::FullMatch(std::string(rows[0]), R"x((?:"[^"]+"([ \t]))+"[^"]+")x", &blank))
    return blank == " " ? " " : "\t";
  if (rows.size() < (labelled ? 1 : 3) || rows[0].find_first_of(" \t") != npos) return {};
  for (const std::string_view separator : {text::ideographic_space, {";"}, {","}}) {
    const auto divides = [&](std::string_view row) {
      return row.find(separator, 1) != npos || row == separator;
    };
    if (std::ranges::all_of(rows, divides)) return separator;
  }
  return {};
}

/// Rewrites the batch's text with tabs between the cells.
void replace_with_tabs(Batch& batch, std::string_view separator) {
  std::string text;
  for_each_line<>(batch, [&](const Line& line) {
    std::string row(line.fields.empty() ? "" : inner_text(batch, line));
    if (separator.size() > 1) {
      for (std::size_t at = 0; (at = row.find(separator, at + 1)) != npos;)
        row.replace(at, separator.size(), "\t");
    }
    text +=
        separator.size() > 1 ? row : fmt::to_string(fmt::join(cells_of(row, separator[0]), "\t"));
    text += '\n';
  });
  batch.text = std::move(text);
}

class ColumnsParser : public Parser {
 public:
  explicit ColumnsParser(bool labelled) : labelled_(labelled) {}

  bool learn_layout(const Batch& given) override {
    separator_ = other_separator(given, labelled_);
    Batch batch{.text = given.text, .first_line = given.first_line};
    if (!separator_.empty()) replace_with_tabs(batch, separator_);
    for_each_line<' ', '\t'>(batch, [&](const Line& line) {
      if (width_ > 0 || !is_row(batch, line)) return;
      width_ = line.fields.size();
      first_row_ = line.number;
      has_header_ = is_header(batch, line);
      tabs_only_ = width_ > 1 && inner_text(batch, line).find(' ') == npos;
    });
    return width_ > 0;
  }

  void parse(Batch& batch) const override {
    if (labelled_ && width_ == 1) {
      throw InputError({batch.file, first_row_, "expected a token and a label, found one column",
                        "separate columns with spaces or tabs, remove any title line, or name "
                        "another --format"});
    }
    if (!separator_.empty()) replace_with_tabs(batch, separator_);
    batch.columns = width_ - (labelled_ ? 1 : 0);
    const bool cells_may_hold_spaces = tabs_only_ && batch.text.find(' ') != npos;
    std::vector<Cell> between_tabs;

    for_each_line<' ', '\t'>(batch, [&](const Line& line) {
      if (!is_row(batch, line) || (has_header_ && line.number == first_row_))
        return end_open_sequence(batch);
      const auto row =
          cells_may_hold_spaces ? spaced_cells(batch, line, between_tabs) : line.fields;
      if (row.size() != width_) throw wrong_width(batch, line);
      for (const Cell& cell : row.first(batch.columns)) batch.cells.push_back(cell);
      if (labelled_) batch.labels.push_back(row.back());
      batch.lines.push_back(line.number);
      batch.end_token();
    });
    end_open_sequence(batch);
  }

 private:
  // The row as tabs alone divide it, if that gives the file's width; otherwise as it came.
  std::span<const Cell> spaced_cells(const Batch& batch, const Line& row,
                                     std::vector<Cell>& cells) const {
    split_at_tabs(batch, row, cells);
    if (cells.size() != width_) return row.fields;
    if (row.fields.size() == width_ && !std::ranges::equal(cells, row.fields)) {
      throw InputError({batch.file, row.number, "it is unclear which spaces separate columns",
                        "write _ for a space that is a cell or part of one"});
    }
    return cells;
  }

  [[nodiscard]] InputError wrong_width(const Batch& batch, const Line& line) const {
    return InputError({
        .file = batch.file,
        .line = line.number,
        .cause = fmt::format("expected {} column{} as on line {}, found {}", width_,
                             width_ == 1 ? "" : "s", first_row_, line.fields.size()),
        .remedy = fmt::format("write _ for a missing value, mend line {} if it is the odd one, or "
                              "name another --format",
                              first_row_),
    });
  }

  bool labelled_;
  std::size_t width_ = 0;       ///< The label included.
  std::size_t first_row_ = 0;   ///< The line that set the width.
  bool has_header_ = false;     ///< Whether that line names the columns.
  std::string_view separator_;  ///< Empty for spaces and tabs.
  bool tabs_only_ = false;      ///< Whether that line has no space between its columns.
};

}  // namespace

std::unique_ptr<Parser> columns_parser(const ReadOptions& options) {
  return std::make_unique<ColumnsParser>(options.labelled);
}

}  // namespace markova::corpus
