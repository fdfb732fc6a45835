#pragma once

#include <functional>
#include <string_view>

#include "markova/eval/report.hpp"
#include "markova/eval/review.hpp"
#include "markova/tagger/tagger.hpp"

// A model applied to a whole file, in memory that does not grow with it. `threads` is 0 for one per
// core, and has no effect on the results.

namespace markova::tagger {

enum class Output {
  columns,  ///< Each row with its label added, and a blank line after each sequence.
  labels,   ///< The same without the rows.
  words,    ///< A line for each sequence, with spaces between the words that the labels mark.
  jsonl,    ///< A JSON object for each sequence, with its spans and their probabilities.
};

enum class Probabilities { none, of_label, of_all_labels };

struct OutputOptions {
  Output output = Output::columns;
  Probabilities probabilities = Probabilities::none;
  /// In place of the decoder's one path, each with its probability: the best, or random ones.
  std::size_t n_best = 0;
  std::size_t samples = 0;
  std::uint64_t seed = 0;
};

/// Calls `write` with the text for each batch, in order.
void tag_file(const Tagger& tagger, corpus::Reader& reader, const OutputOptions& options,
              std::size_t threads, const std::function<void(std::string_view)>& write);

/// Scores a tagger against the labels of a file. `review`, if any, sees each sequence too.
[[nodiscard]] eval::Report evaluate(const Tagger& tagger, corpus::Reader& reader, eval::Mode mode,
                                    std::size_t threads, eval::Review* review = nullptr);

}  // namespace markova::tagger
