#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "markova/mrf/graph.hpp"

namespace markova::mrf {

/// A variable's value, from 0.
using State = std::uint32_t;
/// A state for each variable.
using Assignment = std::vector<State>;
using Evidence = std::map<Variable, State>;

/// Variables, and tables over some of them, without the tables' numbers. Those lie end to end in
/// one array, and in each table the last variable of its scope varies fastest.
class Shape {
 public:
  static constexpr std::size_t most_states = 10'000'000;
  static constexpr std::size_t longest_scope = 64;

  /// `states` has each variable's number of states.
  explicit Shape(std::vector<std::size_t> states);
  /// Adds a table. One with an empty scope is a constant.
  void add(std::span<const Variable> scope);

  [[nodiscard]] const std::vector<std::size_t>& states() const { return states_; }
  [[nodiscard]] std::size_t variables() const { return states_.size(); }
  [[nodiscard]] std::size_t tables() const { return first_entry_.size() - 1; }
  [[nodiscard]] std::span<const Variable> scope(std::size_t table) const {
    return {scopes_.data() + first_variable_[table], scopes_.data() + first_variable_[table + 1]};
  }
  [[nodiscard]] std::size_t first_entry(std::size_t table) const { return first_entry_[table]; }
  [[nodiscard]] std::size_t entries(std::size_t table) const {
    return first_entry_[table + 1] - first_entry_[table];
  }
  [[nodiscard]] std::size_t entries() const { return first_entry_.back(); }
  /// The size of a table over `scope`. Throws if there can be no such table.
  [[nodiscard]] std::size_t entries_over(std::span<const Variable> scope) const;
  /// The place within `table` of what an assignment selects.
  [[nodiscard]] std::size_t entry(std::size_t table, std::span<const State> assignment) const;

  /// Each throws unless there are such variables with such states.
  void check(Variable variable, State state) const;
  void check(std::span<const State> assignment) const;

  /// Joins the variables that share a table.
  [[nodiscard]] Graph graph(std::vector<std::string> names = {}) const;

 private:
  std::vector<std::size_t> states_;
  Variables scopes_;
  std::vector<std::size_t> first_variable_{0}, first_entry_{0};
};

/// P(x) = exp(score(x)) / Z, where score(x) sums an entry of each table. An entry is the natural
/// logarithm of a potential: -inf forbids, and any other lies within 1e100 of 0.
class Field {
 public:
  explicit Field(std::vector<std::size_t> states) : shape_(std::move(states)) {}
  Field(Shape shape, std::vector<double> scores);

  void add_scores(std::span<const Variable> scope, std::span<const double> scores);
  void add_potential(std::span<const Variable> scope, std::span<const double> values);
  /// The potential exp(weight * feature(the states of the scope)).
  void add_feature(std::span<const Variable> scope,
                   const std::function<double(std::span<const State>)>& feature, double weight);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::span<const double> scores() const { return scores_; }
  [[nodiscard]] std::span<const double> scores(std::size_t table) const {
    return scores().subspan(shape_.first_entry(table), shape_.entries(table));
  }
  [[nodiscard]] double score(std::span<const State> assignment) const;

  /// The field of the other variables, renumbered in their order. Every score stays what it was,
  /// so its Z is the Z(x) of a conditional random field.
  [[nodiscard]] Field given(const Evidence& evidence) const;
  /// The same scores, with one table for each maximal clique.
  [[nodiscard]] Field merged(const Poll& poll = {}) const;
  /// The score of every assignment, as a table over all variables.
  [[nodiscard]] std::vector<double> joint(const Poll& poll = {}) const;

 private:
  Shape shape_;
  std::vector<double> scores_;
};

}  // namespace markova::mrf
