#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/threads.hpp"
#include "markova/base/matrix.hpp"
#include "markova/base/random.hpp"
#include "mrf/junction_tree.hpp"
#include "mrf/kernels.hpp"

namespace markova::mrf {

/// Passes messages along junction trees. It keeps its memory from call to call, and its results do
/// not depend on the number of threads. `scores` are laid out as the tree's shape says.
///
/// Sums are tried in scaled probabilities. Those can be wrong without reaching zero, when an entry
/// underflows and later matters; so if the processor reports any underflow or overflow, all is
/// done again in logarithms.
class Exact {
 public:
  Exact(const Threads& threads, const Poll& poll) : threads_(threads), pulse_(poll) {}

  double log_partition(const JunctionTree& tree, std::span<const double> scores);

  /// Returns log Z and, unless that is -inf, fills those that are not empty: the marginals of the
  /// variables, end to end, and those of the tables.
  double marginals(const JunctionTree& tree, std::span<const double> scores,
                   std::span<double> of_variables, std::span<double> of_tables);

  /// Fills `assignments` [count, variable] with samples or, without `random`, with the best one.
  /// Returns false if every assignment is forbidden.
  bool draw(const JunctionTree& tree, std::span<const double> scores, Random* random,
            std::span<State> assignments);

 private:
  using Node = JunctionTree::Node;

  /// Each of these fails only in the scaled algebra, when a number leaves the range of `double`.
  std::optional<double> load(std::span<const double> scores);
  std::optional<double> pass_up(const JunctionTree& tree, std::span<const double> scores,
                                Algebra algebra, bool keep);
  bool pass_down(std::span<double> of_variables, std::span<double> of_tables);

  Clique clique_of(const Node& node);
  double send_up(const Node& node);
  void send_down(const Node& node, std::span<double> marginal, std::span<double> of_tables);
  /// Shares out [0, count) as `work(part, first, last)` if there are `entries` enough.
  template <class Work>
  void share(std::size_t count, std::size_t entries, const Work& work);

  [[nodiscard]] double* message_of(const Node& node) {
    return messages_.data() + (keep_ ? node.kept_at : node.passing_at);
  }
  [[nodiscard]] const double* values_of(JunctionTree::Input input);
  [[nodiscard]] double* scratch(std::size_t part) { return blocks_[part]; }

  const Threads& threads_;
  Pulse pulse_;
  const JunctionTree* tree_ = nullptr;
  Algebra algebra_ = Algebra::scaled;
  bool keep_ = false;
  Buffer<double> tables_, messages_, sums_;
  Matrix<double> blocks_;
  std::vector<double> scales_;  ///< What each node's message was divided by.
  std::vector<double> partial_;
  std::vector<Operand> operands_;
  std::vector<std::size_t> outer_;
  Buffer<std::size_t> offsets_;
};

}  // namespace markova::mrf
