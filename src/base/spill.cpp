#include "base/spill.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <map>
#include <utility>

#include "markova/base/error.hpp"

namespace markova {
namespace {

thread_local void* next_block = nullptr;

/// The segments of all files, by their ends.
struct Registry {
  std::mutex mutex;
  std::map<const char*, const char*> starts;
};
Registry& registry() {
  static Registry all;
  return all;
}
std::atomic<int> open_files{0};

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

constexpr std::size_t rounded_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

double resident_bytes() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * static_cast<double>(page_size());
}

}  // namespace

Spill::Spill(std::size_t limit) {
  const char* chosen = std::getenv("TMPDIR");
  folder_ = chosen != nullptr && *chosen != 0 ? chosen : "/var/tmp";  // /tmp is often memory.
  std::string name = folder_ + "/markova-XXXXXX";
  file_ = mkostemp(name.data(), O_CLOEXEC);
  if (file_ < 0) throw FileError("make a scratch file in TMPDIR,", folder_, errno);
  unlink(name.c_str());
  const double most = resident_bytes() + high_water * static_cast<double>(limit);
  watcher_ = std::jthread([this, most](const std::stop_token& stop) { watch(stop, most); });
  ++open_files;
}

Spill::~Spill() {
  watcher_ = {};
  const std::lock_guard lock(registry().mutex);
  for (const std::span<char> segment : segments_) {
    registry().starts.erase(segment.data() + segment.size());
    munmap(segment.data(), segment.size());
  }
  close(file_);
  --open_files;
}

// Dropping the pages of a shared mapping loses nothing, so it needs no pause in the work.
void Spill::watch(const std::stop_token& stop, double most) {
  for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    if (resident_bytes() <= most) continue;
    const std::lock_guard lock(mutex_);
    for (const std::span<char> segment : segments_)
      madvise(segment.data(), segment.size(), MADV_DONTNEED);
  }
}

void Spill::offer(const void* contents, std::size_t bytes) {
  const auto fail = [&](int error) {
    throw FileError("write the scratch file in TMPDIR,", folder_, error);
  };
  const std::size_t size = rounded_up(bytes + 64, page_size());  // Kernels read past the end.
  std::unique_lock lock(mutex_);
  if (size > room_) {
    const std::size_t more = std::max(size, rounded_up(end_ / 4 + 1, std::size_t{16} << 20));
    void* mapped =
        mmap(nullptr, more, PROT_READ | PROT_WRITE, MAP_SHARED, file_, static_cast<off_t>(end_));
    if (mapped == MAP_FAILED) fail(errno);
    const std::span<char> segment = segments_.emplace_back(static_cast<char*>(mapped), more);
    end_ += room_ = more;
    const std::lock_guard guard(registry().mutex);
    registry().starts[segment.data() + more] = segment.data();
  }
  char* block = segments_.back().last(room_).data();
  const auto offset = static_cast<off_t>(end_ - room_);
  room_ -= size;
  size_ += size;
  lock.unlock();

  // Reserved now, since a full disk would later show as a bus error.
  if (const int error = posix_fallocate(file_, offset, static_cast<off_t>(size))) fail(error);
  for (std::size_t done = 0; contents != nullptr && done < bytes;) {
    const auto written = pwrite(file_, static_cast<const char*>(contents) + done, bytes - done,
                                offset + static_cast<off_t>(done));
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) done += written;
  }
  next_block = block;
}

void* Spill::offered() { return open_files == 0 ? nullptr : std::exchange(next_block, nullptr); }

bool Spill::reclaim(void* block, std::size_t bytes) {
  if (open_files == 0) return false;
  const std::lock_guard lock(registry().mutex);
  const auto segment = registry().starts.upper_bound(static_cast<char*>(block));
  if (segment == registry().starts.end() || std::less<const void*>()(block, segment->second))
    return false;
  madvise(block, bytes, MADV_REMOVE);  // Where that is not supported, the space waits for the end.
  return true;
}

}  // namespace markova
