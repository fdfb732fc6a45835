#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace markova::corpus {

struct SeriesOptions {
  std::string encoding = "UTF-8";
  std::vector<std::string> columns;  ///< By name, or by number from 1. Empty: all the others.
  std::string id, labels;            ///< Optional columns: of sequences, and of known states.
  bool symbols = false;              ///< Whether the one column holds words and not numbers.
  /// Each sequence is dealt to the share with the fewest rows so far, and only this one is kept.
  std::size_t share = 0, shares = 1;
  std::string without_numbers = "give a row of them for each observation";  ///< The remedy.
};

/// A table of observations (docs/hmm.md has the forms it may take).
struct Series {
  std::string file;
  std::vector<std::string> columns;  ///< Their names; empty without a header.
  std::size_t width = 1;
  std::vector<double>
      values;  ///< [rows, width]; NaN is missing. A symbol is its place in `symbols`.
  std::vector<std::string> symbols, label_names;  ///< Of all shares, as they first appear.
  std::vector<std::string> labels;                ///< Per row, if asked for; empty is unknown.
  std::vector<std::size_t> lengths, lines;        ///< Per sequence, and per row.

  [[nodiscard]] static Series read(const std::string& path, const SeriesOptions& options);

  /// Reads pieces of a few thousand rows, in constant memory. `visit` may change the values, and
  /// is told whether the piece's last sequence goes on in the next. `symbols` grow as they come.
  static void stream(const std::string& path, const SeriesOptions& options,
                     const std::function<void(Series&, bool open)>& visit);
};

}  // namespace markova::corpus
