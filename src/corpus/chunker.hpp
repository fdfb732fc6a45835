#pragma once

#include <cstddef>
#include <string>

#include "corpus/source.hpp"
#include "markova/corpus/batch.hpp"
#include "text/decoder.hpp"

namespace markova::corpus {

/// Cuts a file into pieces of decoded text that hold whole sequences and end in a newline.
/// Takes linear time however long a line or a sequence is.
class Chunker {
 public:
  Chunker(const std::string& path, const std::string& encoding, bool sequence_per_line);

  /// Clears `batch` and sets its `text`, `file` and `first_line`; false at the end.
  bool read(Batch& batch);

 private:
  void append_more(std::string& text);
  [[nodiscard]] std::size_t last_boundary(std::string_view text, std::size_t from) const;
  void check_sizes(std::string_view text, std::size_t from);

  text::Decoder decoder_;
  Source source_;
  bool sequence_per_line_;
  bool ended_ = false;
  std::string rest_;           ///< The start of a sequence that has not ended yet.
  std::size_t line_ = 1;       ///< The line on which `rest_` starts.
  std::size_t open_line_ = 0;  ///< The bytes read since the last newline.
};

}  // namespace markova::corpus
