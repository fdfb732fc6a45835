#pragma once

#include "markova/labels/spans.hpp"
#include "markova/tagger/stream.hpp"
#include "markova/tagger/tagger.hpp"

namespace markova::tagger {

/// Writes tagged batches as text.
class Printer {
 public:
  /// `with_truth` echoes the labels that the data came with, before the guessed ones.
  Printer(const Model& model, const OutputOptions& options, bool with_truth);

  /// Replaces `text`. Safe to call from several threads.
  void print(const corpus::Batch& batch, const Tagging& tagging, Buffer<char>& text) const;

 private:
  void print_rows(const corpus::Batch& batch, const Tagging& tagging, std::size_t sequence,
                  Buffer<char>& text) const;
  void print_words(const corpus::Batch& batch, const Tagging& tagging, std::size_t sequence,
                   Buffer<char>& text) const;

  const std::vector<std::string>& labels_;
  OutputOptions options_;
  bool with_truth_;
  std::vector<labels::Tag> tags_;  ///< Per label, for words.
};

}  // namespace markova::tagger
