#pragma once

// What the standard library does not offer of the operating system. os_posix.cpp serves Linux and
// macOS, and os_windows.cpp serves Windows. A call that returns false, null or nothing has left the
// reason in errno.

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace markova::os {

// Files' names are UTF-8 strings, which std::filesystem on Windows would take for the local code
// page.

[[nodiscard]] std::filesystem::path path_of(std::string_view name);
[[nodiscard]] std::string name_of(const std::filesystem::path& path);

[[nodiscard]] inline std::string folder_of(std::string_view name) {
  return name_of(path_of(name).parent_path());
}
/// `name` itself if it is absolute.
[[nodiscard]] inline std::string in_folder(std::string_view folder, std::string_view name) {
  return name_of(path_of(folder) / path_of(name));
}
/// The errno that stands for `error`.
[[nodiscard]] int number_of(std::error_code error);

/// An open file, without a buffer. It may be renamed or removed meanwhile, and children of the
/// process do not inherit it.
class File {
 public:
  enum class Mode {
    read,       ///< Anything but a folder.
    overwrite,  ///< Makes the file, or empties it.
    create,     ///< Makes the file, or fails with EEXIST.
  };

  File() = default;
  File(const std::filesystem::path& path, Mode mode);
  File(File&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~File() {
    if (*this) close();
  }
  [[nodiscard]] static File standard_input();
  /// A file that has no name, or loses it when closed.
  [[nodiscard]] static File scratch(const std::string& folder);

  explicit operator bool() const { return number_ >= 0; }
  /// 0 unless it is a regular file.
  [[nodiscard]] std::size_t size() const;
  /// Takes what has arrived, waiting only if nothing has. Returns the count, which is 0 at the end.
  [[nodiscard]] std::optional<std::size_t> read(std::span<char> buffer) const;
  [[nodiscard]] bool write(std::string_view bytes) const;
  /// Some file systems report a failed write only here.
  bool close();
  /// Gives the file over to a buffered stream, for std::fclose to close.
  [[nodiscard]] std::FILE* stream(Mode mode) &&;

  /// The first `size` bytes, to read. Null where the file has to be read instead.
  [[nodiscard]] std::shared_ptr<const char> map(std::size_t size) const;
  /// Maps a new part at the end of a scratch file, in whole `segment_unit`s, until `unmap_segment`.
  [[nodiscard]] char* map_segment(std::size_t offset, std::size_t size) const;
  /// Makes sure of the disk space behind `block`, which is mapped from `offset`, and starts it with
  /// `contents`.
  [[nodiscard]] bool fill(std::span<char> block, std::size_t offset,
                          std::string_view contents) const;

  /// Returns once all that was written is on the disk.
  [[nodiscard]] bool sync() const { return sync(number_); }
  [[nodiscard]] static bool sync(std::FILE* stream);

 private:
  explicit File(int number) : number_(number) {}
  static bool sync(int number);

  int number_ = -1;
};

[[nodiscard]] bool may_write(const std::filesystem::path& path);
/// For large scratch files, so not in memory.
[[nodiscard]] std::string scratch_folder();

// Memory.

inline constexpr std::size_t segment_unit = std::size_t{1} << 16;
inline constexpr std::size_t huge_page = std::size_t{2} << 20;

[[nodiscard]] std::size_t page_size();
/// The bytes that this process may have, and has.
[[nodiscard]] double memory_limit();
[[nodiscard]] double resident_bytes();

/// Memory that goes back to the system as soon as it is freed; `size` is in whole `huge_page`s.
[[nodiscard]] void* allocate_pages(std::size_t size);
void free_pages(void* block, std::size_t size);
/// Hands back what the allocator has kept of freed blocks.
void trim_heap();

void unmap_segment(std::span<char> segment);
/// Takes a segment's pages from the process. They come back unchanged when touched.
void drop_pages(std::span<char> segment);
/// Frees the disk space behind a block of a segment, where that can be done before the end.
void discard(std::span<char> block);

// The process.

[[nodiscard]] unsigned process_id();
/// Empty if unknown.
[[nodiscard]] std::filesystem::path program_path();
/// Has `note` called in every child that is forked from now on.
void after_fork(void (*note)());
/// Has a request to terminate print `message` and end the process with a failure.
void on_termination(std::string message);

/// Whether the libraries that are loaded later see a library's symbols.
enum class Scope { local, global };
/// Loads `library` for good. Throws an Error that ends in `remedy` unless it has the symbol.
[[nodiscard]] void* symbol_in(const std::string& library, Scope scope, const char* symbol,
                              std::string_view remedy);

/// Makes the standard streams pass bytes unchanged, and a terminal show UTF-8 and obey escapes.
void prepare_streams();
/// The columns of standard error, or 0 if it is not a terminal.
[[nodiscard]] std::size_t terminal_width();
/// Writes to standard error, and carries on if nobody reads that any more.
void say(std::string_view text);

/// As std::lgamma, but for any thread.
[[nodiscard]] double log_gamma(double x);

}  // namespace markova::os
