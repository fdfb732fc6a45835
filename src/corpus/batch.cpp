#include "markova/corpus/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "text/unicode.hpp"

namespace markova::corpus {
namespace {

bool fits_float(double value) { return std::abs(value) <= std::numeric_limits<float>::max(); }

}  // namespace

std::vector<std::string_view> Batch::labels_of(std::size_t token) const {
  const std::string_view whole = view(labels[token]);
  if (has_one_label(token)) return {whole};
  std::vector<std::string_view> names;
  for (std::size_t at = 0; whole != partial->unknown && at <= whole.size();
       at += names.back().size() + 1) {
    names.push_back(whole.substr(at, whole.find(partial->separator, at) - at));
    if (names.back().empty())
      throw error_at(token, "one of the labels in the set is empty", "write a set as A|B");
  }
  return names;
}

Cell Batch::store(std::string_view piece) {
  if (text.size() + piece.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw error_at(tokens(), "a batch holds 4 GiB of text or more", "split it");
  }
  const Cell cell{static_cast<std::uint32_t>(text.size()),
                  static_cast<std::uint32_t>(piece.size())};
  text += piece;
  return cell;
}

void Batch::add_stored_cell(Cell cell, double value) {
  if (!fits_float(value)) {
    throw error_at(tokens(), fmt::format("attribute '{}' has the value {}", view(cell), value),
                   "values must be finite in single precision");
  }
  if (value != 1 || !values.empty()) {
    values.resize(cells.size(), 1);
    values.push_back(static_cast<float>(value));
  }
  cells.push_back(cell);
}

void Batch::add_cell(std::string_view cell, double value) { add_stored_cell(store(cell), value); }

void Batch::add_label(std::string_view label) { labels.push_back(store(label)); }

void Batch::end_sequence(double weight) {
  if (!fits_float(weight) || weight < 0) {
    throw error_at(first_token.back(), fmt::format("the sequence has the weight {}", weight),
                   "weights must be finite and not negative");
  }
  first_token.push_back(static_cast<std::uint32_t>(tokens()));
  weights.push_back(static_cast<float>(weight));
}

void Batch::spell_out() {
  // Indexed by 2 * (is first) + (is last).
  const std::uint32_t letters = store("MEBS").offset;
  const std::vector<Cell> words = std::exchange(cells, {});
  const std::vector<std::uint32_t> first_word_cell = std::exchange(first_cell, {0});
  const std::vector<std::size_t> word_lines = std::exchange(lines, {});
  labels.clear();
  values.clear();
  columns = 1;
  for (std::size_t s = 0, w = 0; s < sequences(); ++s) {
    for (; w < first_token[s + 1]; ++w) {
      const Cell word = words[first_word_cell[w]];
      const std::uint32_t end = word.offset + word.size;
      for (std::uint32_t at = word.offset, next = 0; at < end; at = next) {
        next = std::min(at + text::code_point_size(text[at]), end);
        cells.push_back({at, next - at});
        labels.push_back({letters + (at == word.offset ? 2 : 0) + (next == end ? 1 : 0), 1});
        if (!word_lines.empty()) lines.push_back(word_lines[w]);
        end_token();
      }
    }
    first_token[s + 1] = tokens();
  }
}

void Batch::clear() {
  text.clear();
  cells.clear();
  values.clear();
  first_cell.assign(1, 0);
  labels.clear();
  first_token.assign(1, 0);
  weights.clear();
  lines.clear();
  first_line = 1;
  sequences_before = 0;
}

InputError Batch::error_at(std::size_t token, std::string cause, std::string remedy) const {
  if (!lines.empty()) {
    const std::size_t line = lines[std::min(token, lines.size() - 1)];
    return InputError({file, line, std::move(cause), std::move(remedy)});
  }
  const auto start = std::ranges::upper_bound(first_token, token) - 1;
  const auto sequence = sequences_before + static_cast<std::size_t>(start - first_token.begin());
  return InputError({
      .file = file,
      .cause = fmt::format("sequence {}, position {}: {}", sequence, token - *start, cause),
      .remedy = std::move(remedy),
  });
}

}  // namespace markova::corpus
