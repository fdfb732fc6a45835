#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

namespace markova {

/// The threads of one job. Work is cut up by `count()` alone, never by which thread is free, so
/// results repeat. One thread means the caller's, with no pool started.
class Threads {
 public:
  /// 0 means one for each core that the process may use.
  explicit Threads(std::size_t count);
  ~Threads();

  [[nodiscard]] std::size_t count() const { return count_; }

  /// Calls `task(i)` for each i < `tasks` and waits for all. Task i tends to stay on one thread
  /// from call to call, and so keeps its cache.
  void run(std::size_t tasks, const std::function<void(std::size_t)>& task) const;

  /// How many items a `pipeline` has in flight.
  [[nodiscard]] std::size_t slots() const { return count_ == 1 ? 1 : 2 * count_; }

  /// Streams items through three stages, each told the item's slot. `produce` (until it returns
  /// false) and `consume` take one item at a time, in order; `work` runs in parallel. An exception
  /// keeps its item's place in that order, so the first fault of the input is the one reported.
  void pipeline(const std::function<bool(std::size_t)>& produce,
                const std::function<void(std::size_t)>& work,
                const std::function<void(std::size_t)>& consume) const;

 private:
  struct Arena;
  std::size_t count_;
  std::unique_ptr<Arena> arena_;
};

/// The bounds of part `index` when `size` items are cut into `parts` even parts.
[[nodiscard]] inline std::pair<std::size_t, std::size_t> part(std::size_t size, std::size_t parts,
                                                              std::size_t index) {
  return {size * index / parts, size * (index + 1) / parts};
}

}  // namespace markova
