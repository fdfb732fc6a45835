#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace markova {

/// Processes that train one model together, each on its own data; MPI's communicator is one.
/// Every rank makes the same calls in the same order, on the thread that began the training.
/// No array has more than 2^30 elements.
class Team {
 public:
  virtual ~Team() = default;

  [[nodiscard]] virtual std::size_t rank() const = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// Replaces each value with its sum over the ranks, the same on all to the last bit.
  virtual void sum(std::span<float> values) const = 0;
  virtual void sum(std::span<double> values) const = 0;
  virtual void broadcast(std::span<std::byte> bytes, std::size_t root) const = 0;
};

/// What a training run may use beyond its threads (docs/scale.md).
struct Resources {
  std::shared_ptr<const Team> team;  ///< Null for one process.
  /// For taggers: the bytes that this process may use, with the data in a mapped file. 0 keeps
  /// everything in memory.
  std::size_t memory = 0;
  /// A file to save progress in, and to resume from if it exists. Ranks add their number.
  std::string checkpoint;
  double checkpoint_every = 60;  ///< Seconds.

  /// For when the model is safe.
  void discard_checkpoint() const;
};

/// Reads a size such as 500M, 2GB or 1.5GiB.
[[nodiscard]] std::size_t bytes_named(std::string_view size);

}  // namespace markova
