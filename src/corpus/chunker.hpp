#pragma once

#include <cstddef>
#include <string>

#include "corpus/source.hpp"
#include "markova/corpus/batch.hpp"
#include "text/decoder.hpp"

namespace markova::corpus {

/// Cuts a file into pieces of decoded text that end in a newline. Takes linear time however long a
/// line or a sequence is.
class Chunker {
 public:
  enum class Cut {
    at_blank_lines,
    at_lines,
    inside_long_lines,  ///< As `at_lines`, but a piece of a very long line has no newline.
  };

  Chunker(const std::string& path, const std::string& encoding, Cut cut = Cut::at_lines);

  /// The start of the file, with a whole line if there is one. Only before the first `read`.
  [[nodiscard]] std::string_view peek();
  void set(Cut cut) { cut_ = cut; }

  /// Clears `batch` and sets its `text`, `file` and `first_line`; false at the end.
  bool read(Batch& batch);

 private:
  void append_more(std::string& text);
  [[nodiscard]] std::size_t last_boundary(std::string_view text, std::size_t from) const;
  void check_sizes(std::string_view text, std::size_t from);

  text::Decoder decoder_;
  Source source_;
  Cut cut_;
  bool started_ = false;
  bool ended_ = false;
  std::string rest_;           ///< The start of a sequence that has not ended yet.
  std::size_t line_ = 1;       ///< The line on which `rest_` starts.
  std::size_t open_line_ = 0;  ///< The bytes read since the last newline.
};

}  // namespace markova::corpus
