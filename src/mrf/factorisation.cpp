#include "markova/mrf/factorisation.hpp"

#include <fmt/format.h>

#include "markova/base/error.hpp"
#include "mrf/pulse.hpp"
#include "mrf/tables.hpp"

namespace markova::mrf {
namespace {

/// A distribution as one table of scores, beside a graph.
class Joint {
 public:
  Joint(const Field& distribution, const Graph& graph, double tolerance, const Poll& poll)
      : states_(distribution.shape().states()),
        graph_(graph),
        tolerance_(tolerance),
        pulse_(poll),
        all_(first_variables(graph.size())) {
    if (states_.size() != graph.size()) {
      throw Error(fmt::format("the distribution has {} variables and the graph {}; they must match",
                              states_.size(), graph.size()));
    }
    if (!(tolerance >= 0)) throw Error("the tolerance must be at least 0");
    scores_ = distribution.joint(poll);
    if (std::ranges::max(scores_) == -infinity)
      throw Error("every entry of the table is 0, so it is no distribution");
  }

  [[nodiscard]] std::optional<Independence> violation(Property property) {
    for (const Independence& statement : graph_.independences(property)) {
      if (!holds(statement)) return statement;
    }
    return std::nullopt;
  }

  /// Why the theorem does not apply, or nothing if it does.
  [[nodiscard]] std::string objection() const {
    auto zero = static_cast<std::size_t>(std::ranges::find(scores_, -infinity) - scores_.begin());
    if (zero == scores_.size()) return {};
    std::vector<std::string> where(all_.size());
    for (std::size_t v = all_.size(); v-- > 0; zero /= states_[v])
      where[v] = fmt::format("{}={}", graph_.name(all_[v]), zero % states_[v]);
    return fmt::format(
        "the Hammersley-Clifford theorem does not apply: it needs every probability to be "
        "positive, and {} of {} are 0, the first at the states ({}). Its proof divides by them; "
        "with zeros the three Markov properties can differ, and a table can have all three and "
        "still not factorise",
        std::ranges::count(scores_, -infinity), scores_.size(), fmt::join(where, ", "));
  }

  [[nodiscard]] std::string refutation(const Independence& statement) const {
    return fmt::format(
        "the table does not factorise over the graph's cliques, since the graph implies {}, which "
        "is false in the table",
        graph_.describe(statement));
  }

  /// Each clique in turn takes what is left of the scores where all other variables are at state
  /// 0. That removes every term within the clique, so nothing is left of a sum of such terms.
  [[nodiscard]] std::optional<Field> factors(const Poll& poll) {
    Field field(states_);
    std::vector<double> left = scores_;
    std::vector<Variables> cliques = graph_.maximal_cliques(poll);
    if (cliques.empty()) cliques.emplace_back();
    for (const Variables& clique : cliques) {
      std::vector<double> table;
      for (const std::size_t offset : offsets_of(clique)) table.push_back(left[offset]);
      for_each_offset(all_, clique, states_,
                      [&](std::size_t entry, std::size_t offset) { left[entry] -= table[offset]; });
      field.add_scores(clique, table);
      pulse_.count(left.size());
    }
    // Each entry sums at most one odds ratio for each pair of variables.
    const auto slack = tolerance_ * static_cast<double>(all_.size() * all_.size());
    const double worst = std::max(std::ranges::max(left), -std::ranges::min(left));
    if (worst > slack || (worst > tolerance_ / 4 && violation(Property::pairwise))) return {};
    return field;
  }

 private:
  [[nodiscard]] std::vector<std::size_t> offsets_of(const Variables& set) const {
    std::vector<std::size_t> offsets;
    for_each_offset(set, all_, states_,
                    [&](std::size_t, std::size_t offset) { offsets.push_back(offset); });
    return offsets;
  }

  /// The statement names every variable, so it says that for each s the matrix p(a, b, s) has rank
  /// one: p(a, b) p(a', b') = p(a, b') p(a', b), where (a', b') is its largest entry.
  bool holds(const Independence& statement) {
    const std::vector<std::size_t> rows = offsets_of(statement.first);
    const std::vector<std::size_t> columns = offsets_of(statement.second);
    pulse_.count(2 * scores_.size());
    for (const std::size_t given : offsets_of(statement.given)) {
      const double* p = &scores_[given];
      std::size_t row = 0;
      std::size_t column = 0;
      for (const std::size_t a : rows) {
        for (const std::size_t b : columns) {
          if (p[a + b] > p[row + column]) std::tie(row, column) = std::pair(a, b);
        }
      }
      for (const std::size_t a : rows) {
        for (const std::size_t b : columns) {
          const double straight = p[a + b] + p[row + column];
          const double crossed = p[a + column] + p[row + b];
          if (straight != crossed && std::abs(straight - crossed) > tolerance_) return false;
        }
      }
    }
    return true;
  }

  const std::vector<std::size_t>& states_;
  const Graph& graph_;
  double tolerance_;
  Pulse pulse_;
  Variables all_;
  std::vector<double> scores_;
};

}  // namespace

MarkovReport check_markov(const Field& distribution, const Graph& graph, double tolerance,
                          const Poll& poll) {
  double work = 1;
  for (const std::size_t states : distribution.shape().states()) work *= 2.0 * states;
  if (work > 0x1p28) {
    throw Error(
        "the table is too large to test: 2^variables times its entries may be at most 2^28, as "
        "with 14 binary variables; a larger positive table can still be factorised");
  }
  Joint joint(distribution, graph, tolerance, poll);
  MarkovReport report{
      .violations = {joint.violation(Property::pairwise), joint.violation(Property::local),
                     joint.violation(Property::global)},
      .explanation = joint.objection()};
  report.positive = report.explanation.empty();
  for (const std::optional<Independence>& violation : report.violations) {
    if (!violation) continue;
    report.explanation =
        joint.refutation(*violation) + (report.positive ? "" : "; and " + report.explanation);
    return report;
  }
  if (report.positive) {
    report.explanation =
        "the table is positive and has the graph's Markov properties, so by the "
        "Hammersley-Clifford theorem it factorises over the graph's cliques";
  }
  return report;
}

Field factorise(const Field& distribution, const Graph& graph, double tolerance, const Poll& poll) {
  Joint joint(distribution, graph, tolerance, poll);
  if (const std::string objection = joint.objection(); !objection.empty()) throw Error(objection);
  if (std::optional<Field> field = joint.factors(poll)) return std::move(*field);
  const std::optional<Independence> violation = joint.violation(Property::pairwise);
  throw Error(violation ? joint.refutation(*violation) + "; add an edge, or raise the tolerance"
                        : "rounding errors exceed the tolerance; raise it");
}

}  // namespace markova::mrf
