#pragma once

#include <cstddef>
#include <utility>

#include "markova/mrf/graph.hpp"

namespace markova::mrf {

/// Calls a `Poll` once in so much work, since it may have to wait for Python's lock.
class Pulse {
 public:
  /// In steps of a few nanoseconds.
  static constexpr std::size_t period = std::size_t{1} << 23;

  explicit Pulse(Poll poll = {}) : poll_(std::move(poll)) {}

  void count(std::size_t work) {
    if ((work_ += work) < period) return;
    work_ = 0;
    if (poll_) poll_();
  }

 private:
  Poll poll_;
  std::size_t work_ = 0;
};

}  // namespace markova::mrf
