#include "markova/mrf/field.hpp"

#include <fmt/format.h>

#include "base/memory.hpp"
#include "markova/base/error.hpp"
#include "mrf/pulse.hpp"
#include "mrf/tables.hpp"

namespace markova::mrf {
namespace {

constexpr const char* smaller = "use fewer variables or states in one table";

void check_scores(std::span<const double> scores, std::size_t expected) {
  if (scores.size() != expected) {
    throw Error(fmt::format("a table has {} entries, and its variables' states call for {}",
                            scores.size(), expected));
  }
  for (const double score : scores) {
    if (!(std::abs(score) <= 1e100) && score != -infinity)
      throw Error(fmt::format("a score is {}; give one within 1e100 of 0, or -inf", score));
  }
}

/// Adds one of a field's tables to a table over `scope`, which has all of its variables.
void add_table(const Field& field, std::size_t table, std::span<const Variable> scope, double* sums,
               Pulse& pulse) {
  const std::span<const double> scores = field.scores(table);
  for_each_offset(scope, field.shape().scope(table), field.shape().states(),
                  [&](std::size_t entry, std::size_t offset) {
                    sums[entry] += scores[offset];
                    pulse.count(1);
                  });
}

}  // namespace

Shape::Shape(std::vector<std::size_t> states) : states_(std::move(states)) {
  for (std::size_t v = 0; v < states_.size(); ++v) {
    if (states_[v] == 0 || states_[v] > most_states) {
      throw Error(fmt::format("variable {} has {} states; give it from 1 to {}", v, states_[v],
                              most_states));
    }
  }
}

std::size_t Shape::entries_over(std::span<const Variable> scope) const {
  if (scope.size() > longest_scope) {
    throw Error(fmt::format("a table has {} variables, and the most is {}; {}", scope.size(),
                            longest_scope, smaller));
  }
  double size = 1;
  for (const Variable v : scope) {
    check(v, 0);
    if (std::ranges::count(scope, v) > 1)
      throw Error(fmt::format("variable {} is twice in one scope; name it once", v));
    size *= static_cast<double>(states_[v]);
  }
  require_memory(8 * size, "a table", smaller);
  return static_cast<std::size_t>(size);
}

void Shape::add(std::span<const Variable> scope) {
  first_entry_.push_back(entries() + entries_over(scope));
  scopes_.insert(scopes_.end(), scope.begin(), scope.end());
  first_variable_.push_back(scopes_.size());
}

std::size_t Shape::entry(std::size_t table, std::span<const State> assignment) const {
  std::size_t place = 0;
  for (const Variable v : scope(table)) place = place * states_[v] + assignment[v];
  return place;
}

void Shape::check(Variable variable, State state) const {
  if (variable >= variables()) {
    throw Error(
        fmt::format("there is no variable {}; the field has {}, from 0", variable, variables()));
  }
  if (state >= states_[variable]) {
    throw Error(fmt::format("variable {} has no state {}; it has {}, from 0", variable, state,
                            states_[variable]));
  }
}

void Shape::check(std::span<const State> assignment) const {
  if (assignment.size() != variables()) {
    throw Error(fmt::format("there are {} states for {} variables; give one for each",
                            assignment.size(), variables()));
  }
  for (Variable v = 0; v < variables(); ++v) check(v, assignment[v]);
}

Graph Shape::graph(std::vector<std::string> names) const {
  std::vector<Edge> edges;
  for (std::size_t k = 0; k < tables(); ++k) {
    for (const Variable a : scope(k)) {
      for (const Variable b : scope(k)) {
        if (a < b) edges.emplace_back(a, b);
      }
    }
  }
  return {variables(), edges, std::move(names)};
}

Field::Field(Shape shape, std::vector<double> scores)
    : shape_(std::move(shape)), scores_(std::move(scores)) {
  check_scores(scores_, shape_.entries());
}

void Field::add_scores(std::span<const Variable> scope, std::span<const double> scores) {
  check_scores(scores, shape_.entries_over(scope));
  shape_.add(scope);
  scores_.insert(scores_.end(), scores.begin(), scores.end());
}

void Field::add_potential(std::span<const Variable> scope, std::span<const double> values) {
  std::vector<double> scores(values.begin(), values.end());
  for (double& value : scores) {
    if (!(value >= 0 && value < infinity))
      throw Error(fmt::format("a potential is {}; give a finite number of 0 or more", value));
    value = std::log(value);
  }
  add_scores(scope, scores);
}

void Field::add_feature(std::span<const Variable> scope,
                        const std::function<double(std::span<const State>)>& feature,
                        double weight) {
  std::vector<double> scores(shape_.entries_over(scope));
  Assignment states(scope.size());
  for (double& score : scores) {
    const double value = feature(states);
    score = value == 0 ? 0 : weight * value;  // So a weight of -inf forbids just where it fires.
    for (std::size_t i = scope.size(); i-- > 0 && ++states[i] == shape_.states()[scope[i]];)
      states[i] = 0;
  }
  add_scores(scope, scores);
}

double Field::score(std::span<const State> assignment) const {
  shape_.check(assignment);
  double total = 0;
  for (std::size_t k = 0; k < shape_.tables(); ++k) total += scores(k)[shape_.entry(k, assignment)];
  return total;
}

Field Field::given(const Evidence& evidence) const {
  constexpr Variable observed = std::numeric_limits<Variable>::max();
  Variables number(shape_.variables());
  Assignment corner(shape_.variables());
  for (const auto& [v, state] : evidence) {
    shape_.check(v, state);
    number[v] = observed;
    corner[v] = state;
  }
  std::vector<std::size_t> states;
  for (Variable v = 0; v < shape_.variables(); ++v) {
    if (number[v] == observed) continue;
    number[v] = static_cast<Variable>(states.size());
    states.push_back(shape_.states()[v]);
  }
  Field rest(std::move(states));
  Variables free;
  for (std::size_t k = 0; k < shape_.tables(); ++k) {
    free.clear();
    for (const Variable v : shape_.scope(k)) {
      if (number[v] != observed) free.push_back(v);
    }
    const double* slice = &scores(k)[shape_.entry(k, corner)];
    for_each_offset(free, shape_.scope(k), shape_.states(), [&](std::size_t, std::size_t offset) {
      rest.scores_.push_back(slice[offset]);
    });
    for (Variable& v : free) v = number[v];
    rest.shape_.add(free);
  }
  return rest;
}

Field Field::merged(const Poll& poll) const {
  Shape cliques(shape_.states());
  for (const Variables& clique : shape_.graph().maximal_cliques(poll)) cliques.add(clique);
  if (cliques.tables() == 0) cliques.add({});
  require_memory(8.0 * cliques.entries(), "merging the tables", "leave them apart");

  const Memberships memberships(cliques);
  const auto home_of = [&](std::span<const Variable> scope) -> std::size_t {
    if (scope.empty()) return 0;
    const Variable rarest =
        std::ranges::min(scope, {}, [&](Variable v) { return memberships.of(v).size(); });
    return std::ranges::find_if(memberships.of(rarest),
                                [&](const Memberships::Member& member) {
                                  return std::ranges::all_of(scope, [&](Variable v) {
                                    return std::ranges::binary_search(cliques.scope(member.table),
                                                                      v);
                                  });
                                })
        ->table;
  };
  std::vector<double> sums(cliques.entries());
  Pulse pulse(poll);
  for (std::size_t k = 0; k < shape_.tables(); ++k) {
    const std::size_t home = home_of(shape_.scope(k));
    add_table(*this, k, cliques.scope(home), &sums[cliques.first_entry(home)], pulse);
  }
  return {std::move(cliques), std::move(sums)};
}

std::vector<double> Field::joint(const Poll& poll) const {
  const Variables all = first_variables(shape_.variables());
  std::vector<double> sums(shape_.entries_over(all));
  Pulse pulse(poll);
  for (std::size_t k = 0; k < shape_.tables(); ++k) add_table(*this, k, all, sums.data(), pulse);
  return sums;
}

}  // namespace markova::mrf
