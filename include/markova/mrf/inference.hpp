#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "markova/mrf/field.hpp"

namespace markova::mrf {

enum class Task { partition, marginals, best };
enum class Method { exact, loopy, gibbs };

/// "pr", "mar" or "map"; and "exact", "loopy" or "gibbs".
[[nodiscard]] Task task_named(const std::string& name);
[[nodiscard]] Method method_named(const std::string& name);
[[nodiscard]] const std::string& name_of(Task task);
[[nodiscard]] const std::string& name_of(Method method);

struct InferOptions {
  Method method = Method::exact;
  std::size_t threads = 0;  ///< 0 is one per core. No answer depends on it.

  std::size_t max_iterations = 1000;  ///< Of loopy belief propagation,
  double tolerance = 1e-8;            ///< which has converged when no log message moves more,
  double damping = 0.25;              ///< and keeps this share of the old message at each step.

  std::size_t chains = 4;     ///< Of Gibbs sampling.
  std::size_t burn_in = 500;  ///< Sweeps that each chain drops,
  std::size_t sweeps = 2500;  ///< and that it then keeps.
  std::uint64_t seed = 0;

  Poll poll;
};

/// What a UAI result file holds.
struct Solution {
  Task task = Task::partition;
  bool approximate = false;
  std::optional<double> log_z;                 ///< Under the evidence; -inf if that is impossible.
  std::vector<std::vector<double>> marginals;  ///< [variable, state], for `Task::marginals`.
  Assignment assignment;                       ///< For `Task::best`.
};

struct Answer : Solution {
  Method method = Method::exact;
  std::optional<double> score;    ///< Of the assignment.
  std::optional<bool> converged;  ///< From loopy belief propagation.
  std::size_t iterations = 0;     ///< Its iterations, or each Gibbs chain's kept sweeps.
  std::optional<double> spread;   ///< The most that two Gibbs chains differ on a probability.

  /// How an approximate answer came about; empty for an exact one.
  [[nodiscard]] std::string caveat() const;
};

/// What exact inference takes. With no order whose cliques stay below 2^44 entries, `entries` and
/// `bytes` are infinite and the others are where the search gave up.
struct Cost {
  std::size_t width = 0;  ///< The variables of the largest clique, less one.
  double largest = 0;     ///< The entries of the largest clique.
  double entries = 0;     ///< Those of all cliques, which time is proportional to.
  double bytes = 0;
};

/// Allocates none of the junction tree's tables.
[[nodiscard]] Cost cost(const Field& field, const Evidence& evidence, Task task,
                        const Poll& poll = {});

/// Throws if exact inference would not fit in memory, and if the evidence is impossible unless the
/// task is `partition`. Gibbs sampling has no Z, and neither has `Task::best`.
[[nodiscard]] Answer infer(const Field& field, const Evidence& evidence, Task task,
                           const InferOptions& options = {});

/// log P(event), exactly. The event may leave variables out.
[[nodiscard]] double log_probability(const Field& field, const Evidence& event,
                                     const InferOptions& options = {});

/// [count, variable]: independent exact samples, or successive sweeps of the Gibbs chains, one
/// chain after another.
[[nodiscard]] std::vector<State> sample(const Field& field, const Evidence& evidence,
                                        std::size_t count, const InferOptions& options = {});

}  // namespace markova::mrf
