#pragma once

#include <functional>
#include <optional>
#include <string>

#include "markova/corpus/reader.hpp"
#include "markova/eval/report.hpp"
#include "markova/eval/review.hpp"
#include "markova/segment/segmenter.hpp"

namespace markova::segment {

/// The scores of the SIGHAN bakeoffs.
struct WordScores {
  eval::Report report;
  /// The true words that a vocabulary lacks, and how many of them were found; unset without one.
  std::optional<eval::Counts> unknown;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

using Vocabulary = std::function<bool(std::string_view)>;
/// Of a file with a word a line.
[[nodiscard]] Vocabulary vocabulary_in(const std::string& path, const std::string& encoding);
/// The words that the model was trained on, or nothing if it keeps none.
[[nodiscard]] Vocabulary vocabulary_of(const Models& models);

/// Cuts the text of `truth`, which gives characters, and scores the words.
[[nodiscard]] WordScores score_words(corpus::Reader& truth, Segmenter& segmenter,
                                     const Request& request, const Vocabulary& vocabulary,
                                     eval::Review* review = nullptr);
/// Scores the words of another file. Text that differs is an InputError.
[[nodiscard]] WordScores score_words(corpus::Reader& truth, corpus::Reader& guess,
                                     const Vocabulary& vocabulary, eval::Review* review = nullptr);

}  // namespace markova::segment
