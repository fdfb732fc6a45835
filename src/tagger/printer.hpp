#pragma once

#include "markova/tagger/stream.hpp"

namespace markova::tagger {

/// Tags batches and writes them as text. It holds scratch, so each thread has its own.
class Printer {
 public:
  /// `with_truth` echoes the labels that the data came with, before the guessed ones.
  Printer(Tagger tagger, const OutputOptions& options, bool with_truth);

  /// Valid until the next call of `print`.
  [[nodiscard]] std::string_view text() const { return {text_.data(), text_.size()}; }
  void print(const corpus::Batch& batch);

 private:
  void print_paths(const corpus::Batch& batch, std::size_t sequence);
  void print_path(const corpus::Batch& batch, std::size_t sequence, std::span<const Label> path,
                  Rows<const float> marginals);
  void print_words(const corpus::Batch& batch, std::size_t first, std::span<const Label> path);

  Tagger tagger_;
  const std::vector<std::string>& labels_;
  OutputOptions options_;
  bool with_truth_;
  Tagging tagging_;
  Buffer<char> text_;
};

/// One sequence as a JSON object, with the `paths` that `options` ask for.
[[nodiscard]] std::string json_line(const corpus::Batch& batch, std::size_t sequence,
                                    chain::Distribution<float>& distribution,
                                    std::span<const chain::Path> paths,
                                    const OutputOptions& options);

}  // namespace markova::tagger
