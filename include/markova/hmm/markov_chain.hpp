#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "markova/base/random.hpp"
#include "markova/chain/edges.hpp"

namespace markova::hmm {

/// The states of some sequences, one after another. Where allowed, -1 is unknown.
using StatePath = std::vector<std::int64_t>;

/// Probabilities of a first state and of each next one. It never changes.
class MarkovChain {
 public:
  /// `transitions` is [from, to]. Anything but distributions is an Error.
  MarkovChain(std::vector<double> start, std::vector<double> transitions);
  /// By counting, with `smoothing` added to each count. A state that is never left stays put.
  [[nodiscard]] static MarkovChain fit(std::size_t states, std::span<const std::int64_t> paths,
                                       std::span<const std::size_t> lengths, double smoothing = 0);

  [[nodiscard]] std::size_t states() const { return start_.size(); }
  [[nodiscard]] const std::vector<double>& start() const { return start_; }
  [[nodiscard]] const std::vector<double>& transitions() const { return transitions_; }
  [[nodiscard]] const std::vector<double>& log_start() const { return log_start_; }
  [[nodiscard]] const chain::Edges<double>& edges() const { return *edges_; }

  [[nodiscard]] double log_probability(std::span<const std::int64_t> path) const;
  /// The distribution `steps` after `now`.
  [[nodiscard]] std::vector<double> forecast(std::vector<double> now, std::uint64_t steps) const;
  /// An Error if there is more than one.
  [[nodiscard]] std::vector<double> stationary() const;
  /// From the state `first`, or if that is -1 from a random one.
  [[nodiscard]] StatePath sample(std::size_t length, Random& random, std::int64_t first = -1) const;

 private:
  std::vector<double> start_, transitions_, log_start_;
  std::shared_ptr<const chain::Edges<double>> edges_;
};

}  // namespace markova::hmm
