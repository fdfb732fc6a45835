#include "base/threads.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

#include "base/os.hpp"

namespace markova {
namespace {

// oneTBB's workers do not exist in a forked child, and its locks may have been held at the fork.
// Such a child does the same parts of the work, one after another.
std::atomic<bool> pool_lost{false};

std::size_t cores() {
  static const std::size_t count = [] {
    os::after_fork([] { pool_lost = true; });
    return static_cast<std::size_t>(tbb::info::default_concurrency());
  }();
  return count;
}

}  // namespace

struct Threads::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

Threads::Threads(std::size_t count) : count_(count == 0 ? cores() : count) {
  if (count_ > 1 && !pool_lost) {
    arena_ = std::make_unique<Arena>(static_cast<int>(std::min(count_, cores())));
  }
}

Threads::~Threads() = default;

void Threads::run(std::size_t tasks, const std::function<void(std::size_t)>& task) const {
  if (!arena_ || pool_lost || tasks == 1) {
    for (std::size_t i = 0; i < tasks; ++i) task(i);
    return;
  }
  arena_->execute(
      [&] { tbb::parallel_for(std::size_t{0}, tasks, task, tbb::static_partitioner{}); });
}

void Threads::pipeline(const std::function<bool(std::size_t)>& produce,
                       const std::function<void(std::size_t)>& work,
                       const std::function<void(std::size_t)>& consume) const {
  // The first item runs here, and the pool starts only once there is a second.
  if (!produce(0)) return;
  do {
    work(0);
    consume(0);
    if (!produce(0)) return;
  } while (!arena_ || pool_lost);

  std::vector<std::exception_ptr> faults(slots());
  std::atomic<bool> failed{false};
  const auto guarded = [&](std::size_t slot, const auto& stage) {
    try {
      if (!faults[slot]) stage();
    } catch (...) {
      faults[slot] = std::current_exception();
      failed = true;
    }
    return slot;
  };
  bool more = true;
  std::size_t items = 0;
  const auto first = [&](tbb::flow_control& flow) {
    const std::size_t slot = items++ % slots();
    if (failed) {
      more = false;
    } else if (items > 1) {  // Slot 0 was filled above.
      guarded(slot, [&] { more = produce(slot); });
    }
    if (!more) flow.stop();
    return slot;
  };
  const auto second = [&](std::size_t slot) { return guarded(slot, [&] { work(slot); }); };
  const auto third = [&](std::size_t slot) {
    if (faults[slot]) std::rethrow_exception(faults[slot]);
    consume(slot);
  };
  using tbb::filter_mode;
  arena_->execute([&] {
    tbb::parallel_pipeline(
        slots(), tbb::make_filter<void, std::size_t>(filter_mode::serial_in_order, first) &
                     tbb::make_filter<std::size_t, std::size_t>(filter_mode::parallel, second) &
                     tbb::make_filter<std::size_t, void>(filter_mode::serial_in_order, third));
  });
}

}  // namespace markova
