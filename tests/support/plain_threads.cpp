// `Threads` on std::thread, for ThreadSanitizer, which cannot see how a prebuilt oneTBB orders its
// work. Linked ahead of the library, it stands in for base/threads.cpp.

#include <future>

#include "base/threads.hpp"

namespace markova {

struct Threads::Arena {};

Threads::Threads(std::size_t count) : count_(count == 0 ? 3 : count) {}
Threads::~Threads() = default;

void Threads::run(std::size_t tasks, const std::function<void(std::size_t)>& task) const {
  const std::size_t workers = std::min(count_, tasks);
  const auto share = [&](std::size_t first) {
    for (std::size_t i = first; i < tasks; i += workers) task(i);
  };
  std::vector<std::future<void>> others;
  for (std::size_t k = 1; k < workers; ++k)
    others.push_back(std::async(std::launch::async, share, k));  // NOLINT(performance-*)
  share(0);
  for (std::future<void>& other : others) other.get();
}

// Each item has a thread, which waits for the item before it to be consumed.
void Threads::pipeline(const std::function<bool(std::size_t)>& produce,
                       const std::function<void(std::size_t)>& work,
                       const std::function<void(std::size_t)>& consume) const {
  std::vector<std::shared_future<void>> done(slots());
  std::shared_future<void> last;
  const auto finish = [](const std::shared_future<void>& item) {
    if (item.valid()) item.get();
  };
  for (std::size_t slot = 0;; slot = (slot + 1) % slots()) {
    finish(done[slot]);
    try {
      if (!produce(slot)) break;
    } catch (...) {
      finish(last);
      throw;
    }
    last = done[slot] = std::async(std::launch::async, [&, slot, before = last]() mutable {
      const auto earlier = std::exchange(before, {});
      try {
        work(slot);
      } catch (...) {
        finish(earlier);
        throw;
      }
      finish(earlier);
      consume(slot);
    });
  }
  finish(last);
}

}  // namespace markova
