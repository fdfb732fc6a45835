#include "base/spill.hpp"

#include <atomic>
#include <cerrno>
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

constexpr std::size_t rounded_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

}  // namespace

Spill::Spill(std::size_t limit) : folder_(os::scratch_folder()), file_(os::File::scratch(folder_)) {
  if (!file_) throw FileError("make a scratch file in TMPDIR,", folder_, errno);
  const double most = os::resident_bytes() + high_water * static_cast<double>(limit);
  watcher_ = std::thread([this, most] { watch(most); });
  ++open_files;
}

Spill::~Spill() {
  stopped_ = true;
  watcher_.join();
  const std::lock_guard lock(registry().mutex);
  for (const std::span<char> segment : segments_) {
    registry().starts.erase(segment.data() + segment.size());
    os::unmap_segment(segment);
  }
  --open_files;
}

// Dropping the pages of a shared mapping loses nothing, so it needs no pause in the work.
void Spill::watch(double most) {
  for (; !stopped_; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    if (os::resident_bytes() <= most) continue;
    const std::lock_guard lock(mutex_);
    for (const std::span<char> segment : segments_) os::drop_pages(segment);
  }
}

void Spill::offer(const void* contents, std::size_t bytes) {
  const auto fail = [&] { throw FileError("write the scratch file in TMPDIR,", folder_, errno); };
  const std::size_t size = rounded_up(bytes + 64, os::page_size());  // Kernels read past the end.
  std::unique_lock lock(mutex_);
  if (size > room_) {
    const std::size_t more = std::max(rounded_up(size, os::segment_unit),
                                      rounded_up(end_ / 4 + 1, std::size_t{16} << 20));
    char* mapped = file_.map_segment(end_, more);
    if (mapped == nullptr) fail();
    const std::span<char> segment = segments_.emplace_back(mapped, more);
    end_ += room_ = more;
    const std::lock_guard guard(registry().mutex);
    registry().starts[segment.data() + more] = segment.data();
  }
  char* block = segments_.back().last(room_).data();
  const std::size_t offset = end_ - room_;
  room_ -= size;
  size_ += size;
  lock.unlock();

  const std::string_view start(static_cast<const char*>(contents), contents != nullptr ? bytes : 0);
  if (!file_.fill({block, size}, offset, start)) fail();
  next_block = block;
}

void* Spill::offered() { return open_files == 0 ? nullptr : std::exchange(next_block, nullptr); }

bool Spill::reclaim(void* block, std::size_t bytes) {
  if (open_files == 0) return false;
  const std::lock_guard lock(registry().mutex);
  const auto segment = registry().starts.upper_bound(static_cast<char*>(block));
  if (segment == registry().starts.end() || std::less<const void*>()(block, segment->second))
    return false;
  os::discard({static_cast<char*>(block), bytes});
  return true;
}

}  // namespace markova
