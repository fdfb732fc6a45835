#ifndef _WIN32

#ifdef __APPLE__
#define _REENTRANT  // For lgamma_r.
#endif

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#include <mach/mach.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/os.hpp"
#include "markova/base/error.hpp"

namespace markova::os {
namespace {

constexpr std::size_t most_at_once = std::size_t{1} << 30;  // macOS refuses more than INT_MAX.

/// Calls `put(bytes)`, which is like write(2), until it has taken them all.
template <class Put>
bool put_all(std::string_view bytes, const Put& put) {
  while (!bytes.empty()) {
    const ssize_t count = put(bytes.substr(0, most_at_once));
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

char* mapped(std::size_t size, int protection, int flags, int file, std::size_t offset) {
  void* block = mmap(nullptr, size, protection, flags, file, static_cast<off_t>(offset));
  return block == MAP_FAILED ? nullptr : static_cast<char*>(block);
}

}  // namespace

std::filesystem::path path_of(std::string_view name) { return name; }
std::string name_of(const std::filesystem::path& path) { return path; }
int number_of(std::error_code error) { return error.value(); }

File::File(const std::filesystem::path& path, Mode mode) {
  const int writing = O_WRONLY | O_CREAT | (mode == Mode::create ? O_EXCL : O_TRUNC);
  number_ = open(path.c_str(), O_CLOEXEC | (mode == Mode::read ? O_RDONLY : writing), 0666);
  if (struct stat status{}; *this && fstat(number_, &status) == 0 && S_ISDIR(status.st_mode)) {
    close();
    errno = EISDIR;
  }
}

File File::standard_input() { return File(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)); }

File File::scratch(const std::string& folder) {
  std::string name = folder + "/markova-XXXXXX";
  File file(mkostemp(name.data(), O_CLOEXEC));
  if (file) unlink(name.c_str());
  return file;
}

std::size_t File::size() const {
  struct stat status {};
  return fstat(number_, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

std::optional<std::size_t> File::read(std::span<char> buffer) const {
  while (true) {
    const ssize_t count = ::read(number_, buffer.data(), std::min(buffer.size(), most_at_once));
    if (count >= 0) return count;
    if (errno != EINTR) return std::nullopt;
  }
}

bool File::write(std::string_view bytes) const {
  return put_all(bytes,
                 [&](std::string_view part) { return ::write(number_, part.data(), part.size()); });
}

bool File::close() { return ::close(std::exchange(number_, -1)) == 0; }

std::FILE* File::stream(Mode mode) && {
  std::FILE* stream = *this ? fdopen(number_, mode == Mode::read ? "r" : "w") : nullptr;
  if (stream != nullptr) number_ = -1;
  return stream;
}

bool File::sync(std::FILE* stream) { return std::fflush(stream) == 0 && sync(fileno(stream)); }

bool File::sync(int number) {
#ifdef __APPLE__
  if (fcntl(number, F_FULLFSYNC) == 0) return true;  // Its fsync stops at the drive's cache.
#endif
  return fsync(number) == 0;
}

std::shared_ptr<const char> File::map(std::size_t size) const {
  char* block = mapped(size, PROT_READ, MAP_PRIVATE, number_, 0);
  if (block == nullptr) return nullptr;
  return {block, [size](char* start) { munmap(start, size); }};
}

// Disk space is reserved before it is touched, since a full disk would then show as a bus error.
// Linux does that block by block, and macOS for a whole segment.
char* File::map_segment(std::size_t offset, std::size_t size) const {
#ifdef __APPLE__
  fstore_t space{F_ALLOCATEALL, F_PEOFPOSMODE, 0, static_cast<off_t>(size), 0};
  if (fcntl(number_, F_PREALLOCATE, &space) != 0) return nullptr;
  if (ftruncate(number_, static_cast<off_t>(offset + size)) != 0) return nullptr;
#endif
  return mapped(size, PROT_READ | PROT_WRITE, MAP_SHARED, number_, offset);
}

bool File::fill([[maybe_unused]] std::span<char> block, std::size_t offset,
                std::string_view contents) const {
  const auto start = static_cast<off_t>(offset);
#ifndef __APPLE__
  errno = posix_fallocate(number_, start, std::ssize(block));
  if (errno != 0) return false;
#endif
  return put_all(contents, [&](std::string_view part) {
    return pwrite(number_, part.data(), part.size(), start + (part.data() - contents.data()));
  });
}

bool may_write(const std::filesystem::path& path) { return access(path.c_str(), W_OK) == 0; }

std::string scratch_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != 0 ? chosen : "/var/tmp";  // /tmp is often memory.
}

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

double memory_limit() {
  double limit = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(page_size());
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0) {
    limit = std::min(limit, static_cast<double>(cap.rlim_cur));
  }
  if (double container = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> container) {
    limit = std::min(limit, container);
  }
  return limit;
}

double resident_bytes() {
#ifdef __APPLE__
  mach_task_basic_info task{};
  mach_msg_type_number_t count = MACH_TASK_BASIC_INFO_COUNT;
  task_info(mach_task_self(), MACH_TASK_BASIC_INFO, reinterpret_cast<task_info_t>(&task), &count);
  return static_cast<double>(task.resident_size);
#else
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * static_cast<double>(page_size());
#endif
}

// A huge page has to be aligned to its size, so one more is mapped and the ends are cut off.
void* allocate_pages(std::size_t size) {
  char* start = mapped(size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (start == nullptr) return nullptr;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % huge_page;
  char* block = start + lead;
  if (lead > 0) munmap(start, lead);
  munmap(block + size, huge_page - lead);
#ifdef MADV_HUGEPAGE
  madvise(block, size, MADV_HUGEPAGE);
#endif
  return block;
}

void free_pages(void* block, std::size_t size) { munmap(block, size); }

void trim_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void unmap_segment(std::span<char> segment) { munmap(segment.data(), segment.size()); }
void drop_pages(std::span<char> segment) { madvise(segment.data(), segment.size(), MADV_DONTNEED); }

void discard([[maybe_unused]] std::span<char> block) {
#ifdef MADV_REMOVE
  madvise(block.data(), block.size(), MADV_REMOVE);
#endif
}

unsigned process_id() { return getpid(); }

std::filesystem::path program_path() {
  std::error_code unknown;
#ifdef __APPLE__
  std::array<char, PATH_MAX> name{};
  std::uint32_t size = name.size();
  _NSGetExecutablePath(name.data(), &size);
  return std::filesystem::canonical(name.data(), unknown);
#else
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
#endif
}

void after_fork(void (*note)()) { pthread_atfork(nullptr, nullptr, note); }

void on_termination(std::string message) {
  static const std::string last_words = std::move(message);
  std::signal(SIGTERM, [](int) {
    std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
    _exit(1);
  });
}

void* symbol_in(const std::string& library, Scope scope, const char* symbol,
                std::string_view remedy) {
  const int seen = scope == Scope::global ? RTLD_GLOBAL : RTLD_LOCAL;
  void* loaded = dlopen(library.c_str(), RTLD_NOW | seen);
  if (void* found = loaded != nullptr ? dlsym(loaded, symbol) : nullptr) return found;
  throw Error(fmt::format("cannot load {}; {}", dlerror(), remedy));
}

void prepare_streams() {}

std::size_t terminal_width() {
  if (isatty(STDERR_FILENO) == 0) return 0;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void say(std::string_view text) {
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  std::fwrite(text.data(), 1, text.size(), stderr);
  std::signal(SIGPIPE, before);
}

double log_gamma(double x) {
  int sign = 0;  // std::lgamma writes it to a global.
  return lgamma_r(x, &sign);
}

}  // namespace markova::os

#endif
