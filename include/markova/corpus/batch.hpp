#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "markova/base/error.hpp"

namespace markova::corpus {

/// A piece of a batch's text, in bytes.
struct Cell {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;

  bool operator==(const Cell&) const = default;
};

/// How a label's text can stand for a set of labels.
struct PartialLabels {
  char separator = '|';
  std::string_view unknown = "?";
};

/// Some whole sequences as a flat table of UTF-8 text: the one form in which data enters markova.
/// A token's first `columns` cells are read by templates; any others are ready-made attributes.
struct Batch {
  std::string text;                           ///< What the cells point into; under 4 GiB.
  std::size_t columns = 0;                    ///< The same for every token.
  std::vector<Cell> cells;                    ///< Of all tokens, in order.
  std::vector<float> values;                  ///< Per cell, finite; empty if all are 1.
  std::vector<std::uint32_t> first_cell{0};   ///< Per token, and one past the last.
  std::vector<Cell> labels;                   ///< Per token; empty if unlabelled.
  std::vector<std::uint32_t> first_token{0};  ///< Per sequence, and one past the last.
  std::vector<float> weights;                 ///< Per sequence; finite and not negative.

  std::optional<PartialLabels> partial;  ///< Unset, every label is taken as it stands.

  std::string file;                  ///< For messages; empty for data from memory.
  std::vector<std::size_t> lines;    ///< Per token, from 1; empty for data from memory.
  std::size_t first_line = 1;        ///< The line of `file` on which `text` starts.
  std::size_t sequences_before = 0;  ///< For messages about data from memory.

  [[nodiscard]] std::size_t tokens() const { return first_cell.size() - 1; }
  [[nodiscard]] std::size_t sequences() const { return first_token.size() - 1; }
  [[nodiscard]] std::string_view view(Cell cell) const {
    return {text.data() + cell.offset, cell.size};
  }
  [[nodiscard]] std::string_view column(std::size_t token, std::size_t index) const {
    return view(cells[first_cell[token] + index]);
  }

  [[nodiscard]] bool has_one_label(std::size_t token) const {
    const std::string_view label = view(labels[token]);
    return !partial ||
           (label != partial->unknown && label.find(partial->separator) == std::string_view::npos);
  }
  /// The labels that a token may have; none stands for any.
  [[nodiscard]] std::vector<std::string_view> labels_of(std::size_t token) const;

  /// Building by hand: add a token's cells and label, end the token, and at last end the sequence.
  /// The text is copied. A value that is not finite or a negative weight is an InputError.
  void add_cell(std::string_view cell, double value = 1);
  void add_label(std::string_view label);
  void end_token() { first_cell.push_back(static_cast<std::uint32_t>(cells.size())); }
  void end_sequence(double weight = 1);

  /// The two halves of `add_cell`: copying to the end of `text`, and using what is already there.
  [[nodiscard]] Cell store(std::string_view piece);
  void add_stored_cell(Cell cell, double value);

  /// Replaces each word in the first column by its characters, with the labels B, M, E and S.
  void spell_out();

  /// Empties the batch but keeps its memory, `columns`, `partial` and `file`.
  void clear();

  /// An error placed at `token` (which may be the one being built): by file and line, or else as
  /// "sequence 3, position 7", both from 0.
  [[nodiscard]] InputError error_at(std::size_t token, std::string cause, std::string remedy) const;
};

}  // namespace markova::corpus
