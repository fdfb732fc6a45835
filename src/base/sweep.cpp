// Apart from threads.cpp, since it needs only `run`, which the tests for races replace.
#include <array>
#include <tuple>

#include "base/threads.hpp"

namespace markova {

void Threads::sweep(std::size_t size,
                    const std::function<void(std::size_t, std::size_t)>& task) const {
  std::ignore = sum(size, [&](std::size_t first, std::size_t count) {
    task(first, count);
    return std::array<int, 0>{};
  });
}

}  // namespace markova
