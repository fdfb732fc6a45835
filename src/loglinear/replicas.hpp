#pragma once

#include "loglinear/problem.hpp"

namespace markova::loglinear {

/// A copy of the weights for each thread that takes steps, so that no two write to one place and
/// a run repeats. A pass is cut into rounds. After each, the changes to frequent attributes are
/// merged; those of rarer attributes wait longer, since another thread seldom needs them.
/// The threads of all ranks count alike.
class Replicas {
 public:
  /// `weights` hold all changes at the end of each pass. With one thread, they are the only copy.
  Replicas(const Problem& problem, std::span<float> weights, const Threads& threads);

  [[nodiscard]] std::size_t count() const { return std::max<std::size_t>(copies_.size(), 1); }
  [[nodiscard]] float* operator[](std::size_t k) {
    return copies_.empty() ? weights_.data() : copies_[k].data();
  }
  [[nodiscard]] std::size_t rounds() const { return std::size_t{1} << round_bits_; }

  /// All threads correct the same errors in the most frequent features, and the sum of their
  /// changes would overshoot. So each sees its own changes to those once for every thread.
  [[nodiscard]] Boost boost() const { return boost_; }

  /// Between passes: from now on no step can overshoot (Ma et al. 2015), though all are shorter.
  void boost_all() { boost_ = {everything(), boost_.factor}; }

  [[nodiscard]] Boost& state() { return boost_; }

  void begin_pass();
  /// Rounds count from 1.
  void merge(std::size_t round);

 private:
  [[nodiscard]] Frequent everything() const;
  /// Weights whose merged change is multiplied by `factor`.
  struct Range {
    std::size_t first, last;
    float factor;
  };
  void merge_here(std::span<const Range> ranges);
  void merge_with_ranks(std::span<const Range> ranges);
  void add_changes(Range range, float* change) const;
  void apply(Range range, const float* change);

  const Problem& problem_;
  std::span<float> weights_;
  const Threads& threads_;
  std::vector<Buffer<float>> copies_;
  Buffer<float> message_;
  int round_bits_ = 0;
  Boost boost_;
};

}  // namespace markova::loglinear
