#include "markova/corpus/series.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "corpus/table.hpp"
#include "markova/base/error.hpp"

namespace markova::corpus {
namespace {

using Cells = std::vector<std::string>;
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

bool is_missing(std::string_view cell) {
  static const std::set<std::string_view> marks = {"",    "?",   "NA",  "N/A",  "#N/A",
                                                   "n/a", "NaN", "nan", "NULL", "null"};
  return marks.contains(cell);
}

std::optional<double> number_of(std::string_view cell, char point) {
  if (is_missing(cell)) return missing;
  if (cell.starts_with('+')) cell.remove_prefix(1);
  double number = 0;
  const auto read =
      fast_float::from_chars_advanced(cell.data(), cell.data() + cell.size(), number,
                                      fast_float::parse_options(fast_float::general, point));
  return read.ec == std::errc{} && read.ptr == cell.data() + cell.size() ? std::optional(number)
                                                                         : std::nullopt;
}

bool is_number(std::string_view cell) {
  return !is_missing(cell) && (number_of(cell, '.') || number_of(cell, ','));
}

class SeriesReader {
 public:
  SeriesReader(const std::string& path, const SeriesOptions& options)
      : options_(options), series_{path == "-" ? "standard input" : path} {
    for_each_text_line(path, options.encoding,
                       [&](std::size_t, std::string_view line) { lines_.emplace_back(line); });
    const auto has = [](const std::string& line) {
      return line.find_first_not_of(" \t,;") != std::string::npos;
    };
    const auto last = std::find_if(lines_.rbegin(), lines_.rend(), has);
    if (last == lines_.rend()) fail(0, "there are no observations", "give a row for each");
    first_ = std::ranges::find_if(lines_, has) - lines_.begin();
    lines_.erase(last.base(), lines_.end());
    for (const char candidate : {',', '\t', ';'}) {
      if (lines_.back().find(candidate) != std::string::npos) separator_ = candidate;
    }
  }

  Series read() {
    find_header();
    const bool picks =
        !options_.columns.empty() || !options_.id.empty() || !options_.labels.empty();
    if (header_.empty() && !picks && (options_.symbols || first_ + 1 == lines_.size()) &&
        read_along_lines())
      return std::move(series_);
    choose_columns();
    std::string id;
    for (std::size_t at = first_; at < lines_.size(); ++at) {
      Cells cells = cells_of(lines_[at], separator_);
      if (cells.empty() &&
          (id_ || lines_[at].find(separator_ == ' ' ? '\n' : separator_) == std::string::npos)) {
        if (!id_) end_sequence();
        continue;
      }
      if (cells.size() > width_ || (separator_ == ' ' && cells.size() < width_)) {
        fail(at + 1, fmt::format("expected {} columns, found {}", width_, cells.size()),
             "write NA for a missing value, and a point for decimals");
      }
      cells.resize(width_);
      if (id_ && (cells[*id_] != id || ids_.empty())) {
        end_sequence();
        if (!ids_.insert(id = cells[*id_]).second)
          fail(at + 1, fmt::format("the sequence '{}' has ended before", id),
               "sort the rows by their id");
      }
      for (const std::size_t c : chosen_) add(cells[c], at + 1);
      if (labels_) series_.labels.push_back(is_missing(cells[*labels_]) ? "" : cells[*labels_]);
      series_.lines.push_back(at + 1);
    }
    end_sequence();
    if (options_.columns.empty() && chosen_.size() > 1) refuse_counters();
    return std::move(series_);
  }

 private:
  // The header is the last line before the numbers start, or the first that has a column asked for.
  void find_header() {
    const std::string& asked = !options_.columns.empty() ? options_.columns[0]
                               : !options_.id.empty()    ? options_.id
                                                         : options_.labels;
    const bool named = !asked.empty() && !is_number(asked);
    std::optional<std::size_t> header;
    for (std::size_t at = first_; at < lines_.size() && (named || !options_.symbols); ++at) {
      const Cells cells = cells_of(lines_[at], separator_);
      if (!named && (std::ranges::any_of(cells, is_number) ||
                     (!cells.empty() && std::ranges::all_of(cells, is_missing))))
        break;
      if (named ? std::ranges::count(cells, asked) > 0 : !cells.empty()) header = at;
      if (named && header) break;
    }
    if (named && !header)
      fail(0, fmt::format("there is no column '{}'", asked),
           "name one from the header, or give its number");
    if (header) header_ = cells_of(lines_[*header], separator_);
    while (header && first_ < lines_.size() &&
           (first_ <= *header || cells_of(lines_[first_], separator_).empty()))
      ++first_;
    if (first_ == lines_.size())
      fail(0, "there are no numbers", "give --emission categorical for symbols");
    width_ = header_.size();
    for (std::size_t at = first_; header_.empty() && at < std::min(first_ + 100, lines_.size());
         ++at) {
      width_ = std::max(width_, cells_of(lines_[at], separator_).size());
    }
  }

  /// Each line is a sequence of single values, unless none has more than one.
  bool read_along_lines() {
    if (width_ == 1) return false;
    for (std::size_t at = first_; at < lines_.size(); ++at, end_sequence()) {
      for (const std::string& cell : cells_of(lines_[at], separator_)) {
        add(cell, at + 1);
        series_.lines.push_back(at + 1);
      }
    }
    return true;
  }

  [[nodiscard]] std::optional<std::size_t> column_named(const std::string& name) const {
    if (name.empty()) return std::nullopt;
    if (std::ranges::count(header_, name) == 1)
      return std::ranges::find(header_, name) - header_.begin();
    const double number = number_of(name, '.').value_or(0);
    if (number >= 1 && number <= static_cast<double>(width_))
      return static_cast<std::size_t>(number) - 1;
    fail(
        0, fmt::format("there is not just one column '{}'", name),
        fmt::format("name one of the header's ({}), or give its number", fmt::join(header_, ", ")));
  }

  void choose_columns() {
    id_ = column_named(options_.id);
    labels_ = column_named(options_.labels);
    for (const std::string& name : options_.columns)
      chosen_.push_back(column_named(name).value_or(0));
    for (std::size_t c = 0; options_.columns.empty() && c < width_; ++c) {
      if (c != id_ && c != labels_) chosen_.push_back(c);
    }
    if (chosen_.empty() || (options_.symbols && chosen_.size() > 1))
      fail(0, fmt::format("{} columns are left to read", chosen_.size()), "choose with --columns");
    series_.width = chosen_.size();
    for (std::size_t c = 0; !header_.empty() && c < chosen_.size(); ++c)
      series_.columns.push_back(header_[chosen_[c]]);
  }

  void add(const std::string& cell, std::size_t line) {
    if (options_.symbols && !is_missing(cell)) {
      const auto [place, is_new] = symbols_.emplace(cell, symbols_.size());
      if (is_new) series_.symbols.push_back(cell);
      return series_.values.push_back(static_cast<double>(place->second));
    }
    const char point = separator_ == ',' || cell.find(',') == std::string::npos ? '.' : ',';
    const auto number = number_of(cell, point);
    if (!number)
      fail(line, fmt::format("'{}' is not a number", cell),
           "choose the columns with --columns, and write numbers without units or grouping");
    // 1.234 beside 1,5 would be a number with grouped digits.
    if (cell.find(point) != std::string::npos &&
        std::exchange(point_, point) == (point == '.' ? ',' : '.')) {
      fail(line, fmt::format("'{}' has another decimal mark than the numbers before it", cell),
           "use one, and no grouping");
    }
    series_.values.push_back(*number);
  }

  void end_sequence() {
    if (series_.lines.size() > ended_) series_.lengths.push_back(series_.lines.size() - ended_);
    ended_ = series_.lines.size();
  }

  /// A column of times or row numbers would quietly become part of the signal.
  void refuse_counters() const {
    const std::size_t width = series_.width;
    const std::size_t rows = series_.lengths[0];
    for (std::size_t c = 0; rows >= 20 && c < width; ++c) {
      std::size_t t = 1;
      while (t < rows && series_.values[t * width + c] > series_.values[(t - 1) * width + c]) ++t;
      if (t < rows) continue;
      fail(0,
           fmt::format(
               "column {} only rises, like a time or a row number",
               header_.empty() ? std::to_string(chosen_[c] + 1) : "'" + series_.columns[c] + "'"),
           "say which to model with --columns");
    }
  }

  [[noreturn]] void fail(std::size_t line, std::string cause, std::string remedy) const {
    throw InputError({series_.file, line, std::move(cause), std::move(remedy)});
  }

  const SeriesOptions& options_;
  Series series_;
  std::vector<std::string> lines_;
  std::size_t first_ = 0, width_ = 0, ended_ = 0;
  char separator_ = ' ';
  char point_ = 0;
  Cells header_;
  std::vector<std::size_t> chosen_;
  std::optional<std::size_t> id_, labels_;
  std::set<std::string> ids_;
  std::map<std::string, std::size_t> symbols_;
};

}  // namespace

Series Series::read(const std::string& path, const SeriesOptions& options) {
  return SeriesReader(path, options).read();
}

}  // namespace markova::corpus
