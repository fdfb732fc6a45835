#include "markova/store/file.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cerrno>
#include <filesystem>

#include "base/memory.hpp"
#include "base/os.hpp"
#include "markova/base/error.hpp"
#include "markova/base/matrix.hpp"
#include "store/gzip.hpp"

namespace markova::store {
namespace {

namespace fs = std::filesystem;
using os::File;

/// Where a write goes: a temporary file beside the target, or the target itself if it is a device
/// or a pipe, which a rename would replace.
class Destination {
 public:
  explicit Destination(const std::string& path) : path_(path), target_(os::path_of(path)) {
    std::error_code error;
    old_ = fs::status(target_, error);
    if (path.empty()) fail(ENOENT);
    if (!fs::status_known(old_)) fail(os::number_of(error));
    if (fs::is_directory(old_)) fail(EISDIR);
    if (fs::exists(old_) && !os::may_write(target_)) fail(errno);
    if (fs::is_other(old_)) return;
    while (fs::is_symlink(target_)) target_ = target_.parent_path() / fs::read_symlink(target_);
    static std::atomic<unsigned> serial{0};
    do {
      temporary_ =
          target_.parent_path() / fmt::format(".markova-{}-{}.tmp", os::process_id(), serial++);
      file_ = File(temporary_, File::Mode::create);
    } while (!file_ && errno == EEXIST);
    if (!file_) fail(errno);
  }
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination() {
    if (std::error_code ignored; !temporary_.empty()) fs::remove(temporary_, ignored);
  }

  void commit(std::string_view bytes) {
    const bool in_place = temporary_.empty();
    if (in_place) file_ = File(target_, File::Mode::overwrite);
    if (!file_) fail(errno);
    const bool replaces = fs::is_regular_file(old_);
    if (std::error_code ignored; replaces)  // Not every file system has modes.
      fs::permissions(temporary_, old_.permissions() & fs::perms::all, ignored);
    if (!file_.write(bytes)) fail(errno);
    // The old file must not give way to one that a power cut could still leave empty.
    if (replaces && !file_.sync()) fail(errno);
    if (!file_.close()) fail(errno);
    if (in_place) return;
    std::error_code error;
    fs::rename(temporary_, target_, error);
    if (error) fail(os::number_of(error));
    temporary_.clear();
  }

 private:
  [[noreturn]] void fail(int error) const { throw FileError("write", path_, error); }

  std::string path_;
  fs::path target_, temporary_;
  fs::file_status old_;
  File file_;
};

Bytes read_as_it_lies(const std::string& path) {
  constexpr std::size_t least_mapped = std::size_t{4} << 20;
  const File file(os::path_of(path), File::Mode::read);
  if (!file) throw FileError("open", path, errno);
  const std::size_t size = file.size();
  if (size >= least_mapped) {
    if (const auto mapped = file.map(size)) return {{mapped.get(), size}, mapped};
    require_memory(size, "reading " + path, "check that it is the right file");
  }
  auto buffer = std::make_shared<Buffer<char>>(size + 4096);
  for (std::size_t filled = 0;;) {
    if (filled == buffer->size()) {
      require_memory(6.0 * filled, "reading " + path, "check that it is the right file");
      buffer->resize(2 * filled);
    }
    const auto got = file.read(std::span(*buffer).subspan(filled));
    if (!got) throw FileError("read", path, errno);
    if (*got == 0) return {{buffer->data(), filled}, buffer};
    filled += *got;
  }
}

}  // namespace

Bytes Bytes::copy_of(std::string_view bytes) {
  auto buffer = std::make_shared<Buffer<char>>(bytes.size());
  std::ranges::copy(bytes, buffer->data());
  return {{buffer->data(), buffer->size()}, buffer};
}

Bytes read_file(const std::string& path) {
  Bytes bytes = read_as_it_lies(path);
  return bytes.view.starts_with(gzip_magic) ? inflated(bytes.view, path) : bytes;
}

void check_writable(const std::string& path) { const Destination trial(path); }

void write_file(const std::string& path, std::string_view bytes) {
  Destination(path).commit(bytes);
}

}  // namespace markova::store
