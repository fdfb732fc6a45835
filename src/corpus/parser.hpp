#pragma once

#include <memory>

#include "markova/corpus/reader.hpp"

namespace markova::corpus {

/// One data format. A batch's text is whole sequences and ends in a newline.
class Parser {
 public:
  virtual ~Parser() = default;

  /// Whether every line is a sequence; otherwise a blank line ends one.
  [[nodiscard]] virtual bool sequence_per_line() const { return false; }

  /// Learns from the file's first row what holds for all the others. Is shown batches until it
  /// returns true, and returns false only for one that has no row.
  virtual bool learn_layout(const Batch& /*batch*/) { return true; }

  /// Fills the batch from its text, which is valid UTF-8.
  virtual void parse(Batch& batch) const = 0;
};

std::unique_ptr<Parser> columns_parser(const ReadOptions& options);
std::unique_ptr<Parser> conllu_parser(const ReadOptions& options);
std::unique_ptr<Parser> crfsuite_parser(const ReadOptions& options);
std::unique_ptr<Parser> segmented_parser(const ReadOptions& options);
std::unique_ptr<Parser> word_tag_parser(const ReadOptions& options);
std::unique_ptr<Parser> jsonl_parser(const ReadOptions& options);

/// Whether most lines at the `start` of a file are a character and its label, words with tags, or
/// plain words.
[[nodiscard]] Format format_of_words(std::string_view start);

/// Throws an InputError at the first line that was not text in `encoding`.
void check_text(const Batch& batch, const std::string& encoding);

/// Ends the sequence being built, unless it has no token.
inline void end_open_sequence(Batch& batch, double weight = 1) {
  if (batch.tokens() > batch.first_token.back()) batch.end_sequence(weight);
}

}  // namespace markova::corpus
