#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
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

  std::size_t below(std::size_t count) { return engine_() % count; }

  /// By Box and Muller's method.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// An index, in proportion to its weight.
  std::size_t choose(std::span<const double> weights) {
    double left = uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
    std::size_t chosen = 0;
    for (std::size_t i = 0; i < weights.size() && left >= 0; left -= weights[i++])
      chosen = weights[i] > 0 ? i : chosen;
    return chosen;
  }

  /// For the standard's distributions, whose numbers repeat on one build only.
  std::mt19937_64& engine() { return engine_; }

  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace markova
