#include "markova/corpus/series.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "corpus/table.hpp"
#include "markova/base/error.hpp"

namespace markova::corpus {
namespace {

using Cells = std::vector<std::string>;
using Visit = std::function<void(Series&, bool)>;
constexpr std::size_t head_lines = 10'000;  // They show a file's layout.
constexpr std::size_t piece_values = 1 << 16;
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

bool is_missing(std::string_view cell) {
  static const std::set<std::string_view> marks = {"",    "?",   "NA",  "N/A",  "#N/A",
                                                   "n/a", "NaN", "nan", "NULL", "null"};
  return marks.contains(cell);
}

std::optional<double> number_of(std::string_view cell, char point) {
  const std::string_view whole = cell;
  if (cell.starts_with('+')) cell.remove_prefix(1);
  double number = 0;
  const auto read =
      fast_float::from_chars_advanced(cell.data(), cell.data() + cell.size(), number,
                                      fast_float::parse_options(fast_float::general, point));
  if (read.ec == std::errc{} && read.ptr == cell.data() + cell.size()) return number;
  return is_missing(whole) ? std::optional(missing) : std::nullopt;
}

bool is_number(std::string_view cell) {
  return !is_missing(cell) && (number_of(cell, '.') || number_of(cell, ','));
}

class SeriesReader {
 public:
  /// Without `visit`, the series is kept whole.
  SeriesReader(const std::string& path, const SeriesOptions& options, Visit visit)
      : options_(options),
        visit_(std::move(visit)),
        series_{path == "-" ? "standard input" : path},
        loads_(options.shares) {}

  Series read(const std::string& path) {
    // Lines without content wait, with how often each came, since those at the end do not count.
    std::vector<std::pair<std::string, std::size_t>> hollow;
    for_each_text_line(path, options_.encoding, [&](std::size_t number, std::string_view line) {
      if (std::ranges::all_of(line, [](char c) { return is_one_of(c, " \t,;"); })) {
        if (hollow.empty() || hollow.back().first != line) hollow.emplace_back(line, 0);
        ++hollow.back().second;
        return;
      }
      if (line_ == 0) {
        line_ = number - 1;
        hollow.clear();
      }
      for (auto& [text, count] : hollow) {
        while (count-- > 0) take(text);
      }
      hollow.clear();
      take(line);
      if (width_ == 0 && lines_.size() >= head_lines) begin();
    });
    if (width_ == 0) begin();
    end_sequence();
    hand_over(false);
    return std::move(series_);
  }

 private:
  static bool is_one_of(char letter, std::string_view letters) {
    return std::ranges::any_of(letters, [letter](char other) { return other == letter; });
  }

  void take(std::string_view line) {
    ++line_;
    if (width_ == 0) {
      lines_.emplace_back(line);
    } else if (along_lines_) {
      take_sequence(line);
    } else {
      take_row(line);
    }
  }

  /// Learns the layout from the lines that have been held, and then reads them.
  void begin() {
    if (lines_.empty()) fail(0, "there are no observations", "give a row for each");
    for (const char candidate : {',', '\t', ';'}) {
      if (lines_.back().find(candidate) != std::string::npos) separator_ = candidate;
    }
    find_header();
    const bool picks =
        !options_.columns.empty() || !options_.id.empty() || !options_.labels.empty();
    // Each line is a sequence of single values, unless none has more than one.
    along_lines_ =
        header_.empty() && !picks && (options_.symbols || lines_.size() == 1) && width_ > 1;
    if (!along_lines_) choose_columns();
    rising_.assign(options_.columns.empty() && chosen_.size() > 1 ? chosen_.size() : 0,
                   -std::numeric_limits<double>::infinity());
    line_ -= lines_.size() - first_;
    for (const std::string& line : std::span(lines_).subspan(first_)) take(line);
    lines_.clear();
  }

  /// Leaves in `cells_` what `cells_of` gives, without copies if the line is plain.
  void split(std::string_view line) {
    cells_.clear();
    for (std::size_t from = 0, at = 0; at <= line.size(); ++at) {
      if (at == line.size() || (line[at] == separator_ && separator_ != ' ')) {
        cells_.push_back(line.substr(from, at - from));
        from = at + 1;
      } else if (is_one_of(line[at], " \t\"")) {
        copies_ = cells_of(line, separator_);
        return cells_.assign(copies_.begin(), copies_.end());
      }
    }
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  }

  void take_sequence(std::string_view line) {
    split(line);
    for (const std::string_view cell : cells_) {
      if (begin_row()) {
        add(cell);
      } else if (options_.symbols) {
        symbol_of(cell);
      }
    }
    end_sequence();
  }

  void take_row(std::string_view line) {
    const bool others = length_ > 0 && owner_ != options_.share;
    if (others && !id_ && !labels_ && !options_.symbols && !line.empty() &&
        !is_one_of(line[0], " \t\"")) {
      begin_row();  // Nothing in it concerns this share.
      return;
    }
    split(line);
    if (cells_.empty() &&
        (id_ || line.find(separator_ == ' ' ? '\n' : separator_) == std::string::npos)) {
      if (!id_) end_sequence();
      return;
    }
    if (cells_.size() > width_ || (separator_ == ' ' && cells_.size() < width_)) {
      fail(line_, fmt::format("expected {} columns, found {}", width_, cells_.size()),
           "write NA for a missing value, and a point for decimals");
    }
    cells_.resize(width_);
    if (id_ && (cells_[*id_] != name_ || ids_.empty())) {
      end_sequence();
      if (!ids_.insert(name_ = cells_[*id_]).second)
        fail(line_, fmt::format("the sequence '{}' has ended before", name_),
             "sort the rows by their id");
    }
    const std::string_view label = !labels_ || is_missing(cells_[*labels_]) ? "" : cells_[*labels_];
    if (!label.empty()) number_in(label_numbers_, series_.label_names, label);
    if (!begin_row()) {
      if (options_.symbols) symbol_of(cells_[chosen_[0]]);
      return;
    }
    for (const std::size_t c : chosen_) add(cells_[c]);
    if (labels_) series_.labels.emplace_back(label);
    for (std::size_t c = 0; c < rising_.size(); ++c) {
      const double value = series_.values[series_.values.size() - rising_.size() + c];
      rising_[c] = value > rising_[c] ? value : missing;
    }
  }

  /// Returns whether the row is this share's.
  bool begin_row() {
    if (length_ == 0) owner_ = std::ranges::min_element(loads_) - loads_.begin();
    if (series_.values.size() >= piece_values) hand_over(length_ > 0);
    ++length_;
    ++loads_[owner_];
    if (owner_ == options_.share) series_.lines.push_back(line_);
    return owner_ == options_.share;
  }

  void hand_over(bool open) {
    if (!visit_ || series_.lines.empty()) return;
    end_stretch();
    visit_(series_, open && owner_ == options_.share);
    series_.values.clear();
    series_.labels.clear();
    series_.lengths.clear();
    series_.lines.clear();
    ended_ = 0;
  }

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
    if (first_ == lines_.size()) fail(0, "there are no numbers", options_.without_numbers);
    width_ = std::max<std::size_t>(header_.size(), 1);
    for (std::size_t at = first_; header_.empty() && at < std::min(first_ + 100, lines_.size());
         ++at) {
      width_ = std::max(width_, cells_of(lines_[at], separator_).size());
    }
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

  using Numbers = std::map<std::string, std::size_t, std::less<>>;
  static std::size_t number_in(Numbers& numbers, Cells& names, std::string_view name) {
    if (const auto known = numbers.find(name); known != numbers.end()) return known->second;
    numbers.emplace(name, names.size());
    names.emplace_back(name);
    return names.size() - 1;
  }

  double symbol_of(std::string_view cell) {
    return is_missing(cell) ? missing
                            : static_cast<double>(number_in(symbols_, series_.symbols, cell));
  }

  void add(std::string_view cell) {
    if (options_.symbols) return series_.values.push_back(symbol_of(cell));
    const char point = separator_ == ',' || !is_one_of(',', cell) ? '.' : ',';
    const auto number = number_of(cell, point);
    if (!number)
      fail(line_, fmt::format("'{}' is not a number", cell),
           "choose the columns with --columns, and write numbers without units or grouping");
    // 1.234 beside 1,5 would be a number with grouped digits.
    if (point != point_ && is_one_of(point, cell) &&
        std::exchange(point_, point) == (point == '.' ? ',' : '.')) {
      fail(line_, fmt::format("'{}' has another decimal mark than the numbers before it", cell),
           "use one, and no grouping");
    }
    series_.values.push_back(*number);
  }

  void end_sequence() {
    end_stretch();
    if (length_ > 0) refuse_counters();
    length_ = 0;
  }

  void end_stretch() {
    if (series_.lines.size() > ended_) series_.lengths.push_back(series_.lines.size() - ended_);
    ended_ = series_.lines.size();
  }

  /// A column of times or row numbers would quietly become part of the signal.
  void refuse_counters() {
    const std::vector<double> last = std::exchange(rising_, {});
    for (std::size_t c = 0; length_ >= 20 && owner_ == options_.share && c < last.size(); ++c) {
      if (std::isnan(last[c])) continue;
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
  Visit visit_;
  Series series_;
  std::vector<std::string> lines_;  ///< The first ones, until the layout is known.
  std::size_t line_ = 0;            ///< The number of the last line taken.
  std::size_t first_ = 0, width_ = 0, ended_ = 0;
  std::size_t length_ = 0, owner_ = 0;  ///< Of the present sequence: its rows and its share.
  std::vector<std::size_t> loads_;      ///< The rows of each share.
  std::vector<double> rising_;  ///< In the first sequence, per column: its last value or NaN.
  bool along_lines_ = false;
  char separator_ = ' ';
  char point_ = 0;
  std::vector<std::string_view> cells_;
  Cells copies_;
  std::string name_;  ///< The present id.
  Cells header_;
  std::vector<std::size_t> chosen_;
  std::optional<std::size_t> id_, labels_;
  std::set<std::string> ids_;
  Numbers symbols_, label_numbers_;
};

}  // namespace

Series Series::read(const std::string& path, const SeriesOptions& options) {
  return SeriesReader(path, options, {}).read(path);
}

void Series::stream(const std::string& path, const SeriesOptions& options, const Visit& visit) {
  SeriesReader(path, options, visit).read(path);
}

}  // namespace markova::corpus
