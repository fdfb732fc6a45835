#include "markova/store/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>

#include "base/memory.hpp"
#include "markova/base/error.hpp"
#include "markova/base/matrix.hpp"
#include "store/gzip.hpp"

namespace markova::store {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }
  [[nodiscard]] int get() const { return number_; }
  /// Some file systems report a failed write only here.
  [[nodiscard]] bool close() { return ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

/// Where a write goes: a temporary file beside the target, or the target itself if it is a device
/// or a pipe, which a rename would replace.
class Destination {
 public:
  explicit Destination(const std::string& path) : path_(path) {
    exists_ = stat(path.c_str(), &old_) == 0;
    if (path.empty()) fail(ENOENT);
    if (!exists_ && errno != ENOENT) fail(errno);
    if (exists_ && S_ISDIR(old_.st_mode)) fail(EISDIR);
    if (exists_ && access(path.c_str(), W_OK) != 0) fail(errno);
    if (exists_ && !S_ISREG(old_.st_mode)) return;
    target_ = path;
    while (std::filesystem::is_symlink(target_)) {
      target_ = target_.parent_path() / std::filesystem::read_symlink(target_);
    }
    static std::atomic<unsigned> serial{0};
    do {
      const auto name = ".markova-" + std::to_string(getpid()) + "-" + std::to_string(serial++);
      temporary_ = target_.parent_path() / (name + ".tmp");
      file_ = std::make_unique<Descriptor>(
          open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    } while (file_->get() < 0 && errno == EEXIST);
    if (file_->get() < 0) fail(errno);
  }
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  void commit(std::string_view bytes) {
    const bool in_place = temporary_.empty();
    if (in_place) file_ = std::make_unique<Descriptor>(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    const int file = file_->get();
    if (file < 0) fail(errno);
    const bool replaces = exists_ && !in_place;
    if (replaces) fchmod(file, old_.st_mode & 0777);  // Not every file system has modes.
    while (!bytes.empty()) {
      const auto written = write(file, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) fail(errno);
      if (written > 0) bytes.remove_prefix(written);
    }
    // The old file must not give way to one that a power cut could still leave empty.
    if (replaces && fsync(file) != 0) fail(errno);
    if (!file_->close()) fail(errno);
    if (!in_place && rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
    temporary_.clear();
  }

 private:
  [[noreturn]] void fail(int error) const { throw FileError("write", path_, error); }

  std::string path_;
  std::filesystem::path target_, temporary_;
  struct stat old_ {};
  bool exists_ = false;
  std::unique_ptr<Descriptor> file_;
};

Bytes read_as_it_lies(const std::string& path) {
  constexpr std::size_t least_mapped = std::size_t{4} << 20;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) throw FileError("open", path, errno);
  const auto size = static_cast<std::size_t>(status.st_size);
  if (S_ISREG(status.st_mode) && size >= least_mapped) {
    void* mapped = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (mapped == MAP_FAILED) throw FileError("read", path, errno);
    return {{static_cast<const char*>(mapped), size},
            std::shared_ptr<void>(mapped, [size](void* block) { munmap(block, size); })};
  }
  auto buffer = std::make_shared<Buffer<char>>(size + 4096);
  for (std::size_t filled = 0;;) {
    if (filled == buffer->size()) {
      require_memory(6.0 * filled, "reading " + path, "check that it is the right file");
      buffer->resize(2 * filled);
    }
    const auto got = read(file.get(), buffer->data() + filled, buffer->size() - filled);
    if (got == 0) return {{buffer->data(), filled}, buffer};
    if (got < 0 && errno != EINTR) throw FileError("read", path, errno);
    if (got > 0) filled += got;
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
