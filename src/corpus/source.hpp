#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "base/os.hpp"
#include "store/gzip.hpp"

namespace markova::corpus {

/// The bytes of a file or of standard input ("-"), inflated if they start as gzip does.
/// zlib's own gzread will not do: on a pipe it waits until its buffer is full.
class Source {
 public:
  explicit Source(const std::string& path);

  /// The file as messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Fills the start of `buffer` (two bytes or more) with what has arrived, waiting only if nothing
  /// has. Returns the count, which is 0 at the end.
  std::size_t read(std::span<char> buffer);

 private:
  std::size_t read_raw(std::span<char> buffer);
  std::size_t read_first(std::span<char> buffer);
  std::size_t read_gzip(std::span<char> buffer);

  std::string name_;
  os::File file_;
  bool started_ = false;
  std::optional<store::Inflater> inflater_;
  std::string compressed_;
  std::string_view unread_;  ///< Of `compressed_`.
};

}  // namespace markova::corpus
