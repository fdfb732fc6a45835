#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "base/os.hpp"
#include "markova/base/matrix.hpp"

namespace markova {

/// A nameless mapped file that holds buffers in place of memory. They are used as any others, and
/// must not outlive it. When the process nears its limit, the file's pages are dropped from it, to
/// come back from the system's cache or the disk as they are touched.
class Spill {
 public:
  /// `limit` is the bytes by which the process may grow. The file lies in $TMPDIR, if set.
  explicit Spill(std::size_t limit);
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;
  ~Spill();

  /// The share of the limit above which pages are dropped.
  static constexpr double high_water = 0.9;

  /// An uninitialised buffer in the file, or in memory if `spill` is null.
  template <class T>
  [[nodiscard]] static Buffer<T> buffer(Spill* spill, std::size_t count) {
    if (spill != nullptr && count > 0) spill->offer(nullptr, count * sizeof(T));
    return Buffer<T>(count);
  }
  /// Moves buffers to the file. One that grows comes back to memory.
  template <class... T>
  void take(Buffer<T>&... buffers) {
    (take_one(buffers), ...);
  }
  /// The bytes that have been put in the file.
  [[nodiscard]] std::size_t size() const { return size_; }

  // For the allocator of buffers: the block that this thread's next one is to have, or null; and
  // freeing a block if it lies in a file.
  [[nodiscard]] static void* offered();
  [[nodiscard]] static bool reclaim(void* block, std::size_t bytes);

 private:
  template <class T>
  void take_one(Buffer<T>& buffer) {
    if (buffer.empty()) return;
    offer(buffer.data(), buffer.size() * sizeof(T));
    buffer = Buffer<T>(buffer.size());
  }
  void offer(const void* contents, std::size_t bytes);
  void watch(double most);

  std::string folder_;
  os::File file_;
  std::mutex mutex_;
  std::vector<std::span<char>> segments_;
  std::size_t size_ = 0;
  std::size_t end_ = 0;               ///< Of the file.
  std::size_t room_ = 0;              ///< Left in the last segment.
  std::atomic<bool> stopped_{false};  // Apple's library has no std::jthread.
  std::thread watcher_;
};

}  // namespace markova
