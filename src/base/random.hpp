#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <utility>

namespace markova {

/// Random numbers that depend on the seed alone. The standard fixes its engines but leaves its
/// distributions and `std::shuffle` to each library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// In [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[engine_() % i]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace markova
