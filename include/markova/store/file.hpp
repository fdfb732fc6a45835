#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace markova::store {

/// Read-only bytes, aligned to a cache line, and a share in whatever keeps them alive.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;

  [[nodiscard]] static Bytes copy_of(std::string_view bytes);
};

/// Reads a small file or a pipe, and maps a large file. One that is gzipped is inflated.
[[nodiscard]] Bytes read_file(const std::string& path);

[[nodiscard]] std::string gzipped(std::string_view bytes);

/// Throws the FileError that `write_file` would, without touching what is at `path`.
void check_writable(const std::string& path);

/// Writes under a temporary name and renames, so that `path` holds either its old or its new
/// contents at every moment, and a process that has the old file mapped keeps it.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace markova::store
