#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdio>
#include <memory>
#include <span>
#include <string>

namespace markova::corpus {

/// The bytes of a file or of standard input ("-"), inflated if they start as gzip does.
/// zlib's own gzread will not do: on a pipe it waits until its buffer is full.
class Source {
 public:
  explicit Source(const std::string& path);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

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
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};  ///< Null for "-".
  bool started_ = false;
  bool gzipped_ = false;
  bool inside_member_ = false;
  std::string compressed_;
  z_stream stream_{};
};

}  // namespace markova::corpus
