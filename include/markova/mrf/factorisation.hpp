#pragma once

#include <array>
#include <optional>
#include <string>

#include "markova/mrf/field.hpp"

// The Hammersley-Clifford theorem: a positive distribution has a graph's Markov properties if and
// only if it is a product of potentials on the graph's cliques. The distribution is given as a
// field over the graph's vertices, usually of one table, and need not be normalised.

namespace markova::mrf {

/// How far a log odds ratio may be from 0 and still count as independence.
inline constexpr double usual_independence_tolerance = 1e-9;

struct MarkovReport {
  /// By `Property`: a statement of the graph that is false in the distribution, if there is one.
  std::array<std::optional<Independence>, 3> violations;
  bool positive = true;
  std::string explanation;  ///< What the theorem says of this case, or why it says nothing.
};

/// Tests every statement. 2^variables times the table's entries may be at most 2^28.
[[nodiscard]] MarkovReport check_markov(const Field& distribution, const Graph& graph,
                                        double tolerance = usual_independence_tolerance,
                                        const Poll& poll = {});

/// The same scores as one table for each maximal clique. If there is a zero or a false statement,
/// throws an Error that explains it.
[[nodiscard]] Field factorise(const Field& distribution, const Graph& graph,
                              double tolerance = usual_independence_tolerance,
                              const Poll& poll = {});

}  // namespace markova::mrf
