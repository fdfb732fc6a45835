#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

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

  /// Cuts [0, size) into parts of whole `grain`s, few enough to be worth a thread each, and calls
  /// `task(first, count)` for each. `size` is a multiple of `grain`.
  void sweep(std::size_t size, const std::function<void(std::size_t, std::size_t)>& task) const;
  /// The same for a task that returns an array of sums, which are added up in order.
  template <class Task>
  [[nodiscard]] auto sum(std::size_t size, const Task& task) const;
  static constexpr std::size_t grain = 16;

  /// How many items a `pipeline` has in flight.
  [[nodiscard]] std::size_t slots() const { return count_ == 1 ? 1 : 2 * count_; }

  /// Streams items through three stages, each told the item's slot. `produce` (until it returns
  /// false) and `consume` take one item at a time, in order; `work` runs in parallel. An exception
  /// keeps its item's place in that order, so the first fault of the input is the one reported.
  void pipeline(const std::function<bool(std::size_t)>& produce,
                const std::function<void(std::size_t)>& work,
                const std::function<void(std::size_t)>& consume) const;

 private:
  [[nodiscard]] std::size_t parts_of(std::size_t size) const {
    return std::clamp<std::size_t>(size / 32'768, 1, count_);
  }

  struct Arena;
  std::size_t count_;
  std::unique_ptr<Arena> arena_;
};

/// The bounds of part `index` when `size` items are cut into `parts` even parts.
[[nodiscard]] inline std::pair<std::size_t, std::size_t> part(std::size_t size, std::size_t parts,
                                                              std::size_t index) {
  return {size * index / parts, size * (index + 1) / parts};
}

template <class Task>
auto Threads::sum(std::size_t size, const Task& task) const {
  std::vector<decltype(task(0, 0))> sums(parts_of(size));
  run(sums.size(), [&](std::size_t k) {
    const auto [first, last] = part(size / grain, sums.size(), k);
    sums[k] = task(grain * first, grain * (last - first));
  });
  for (std::size_t k = 1; k < sums.size(); ++k) {
    for (std::size_t i = 0; i < sums[0].size(); ++i) sums[0][i] += sums[k][i];
  }
  return sums[0];
}

}  // namespace markova
