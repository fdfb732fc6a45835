#pragma once

#include <optional>
#include <vector>

#include "markova/hmm/markov_chain.hpp"

// Where a long sequence can be cut. A chain that mixes forgets: far enough from a row, the state no
// longer matters to it. The rows nearby then tell all that the rest of the sequence would.

namespace markova::hmm {

/// Which paths a pass is about.
enum class Paths { all, best };

/// What two pieces of a sequence, which share a row, need to know of each other. With these
/// scores their results add up to the whole sequence's.
struct Joint {
  std::vector<double> end;    ///< The end scores of the earlier piece.
  std::vector<double> first;  ///< The later piece's scores for that row: its filter's.
};

/// Whether each state feeds every other so well that a chance lost to underflow is harmless.
[[nodiscard]] bool mixes(const MarkovChain& chain);

/// The joint at the middle row of some log-densities, for a chain that `mixes`. There is none if
/// a state beyond them changes any chance there by a share of 1e-12, or if best paths tie there.
[[nodiscard]] std::optional<Joint> joint_within(Rows<const double> log_densities,
                                                const MarkovChain& chain, Paths paths);

}  // namespace markova::hmm
