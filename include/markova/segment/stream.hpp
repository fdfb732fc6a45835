#pragma once

#include <functional>
#include <optional>

#include "markova/segment/segmenter.hpp"

namespace markova::segment {

struct OutputOptions {
  bool jsonl = false;  ///< A JSON object for each line, with offsets and confidence.
  /// Between all tokens. Unset, a space goes between words that have no white space between them.
  std::optional<std::string> delimiter;
};

/// Segments a text file ("-" is standard input) line by line, in memory that grows with neither the
/// file nor a line, and calls `write` with the output in order. `thread_count` is 0 for one per
/// core.
void segment_file(const Segmenter& segmenter, const std::string& path, const std::string& encoding,
                  Request request, const OutputOptions& options, std::size_t thread_count,
                  const std::function<void(std::string_view)>& write);

}  // namespace markova::segment
