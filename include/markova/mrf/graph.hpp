#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace markova::mrf {

/// A vertex of a graph or a variable of a field, from 0.
using Variable = std::uint32_t;
using Variables = std::vector<Variable>;
using Edge = std::pair<Variable, Variable>;

/// Long work calls this now and then, on the caller's thread. It may throw to stop the work.
using Poll = std::function<void()>;

/// `first` is independent of `second`, given `given`.
struct Independence {
  Variables first, second, given;
};

enum class Property { pairwise, local, global };
inline constexpr std::array<const char*, 3> property_names = {"pairwise", "local", "global"};
[[nodiscard]] Property property_named(const std::string& name);

/// An undirected graph. Sets that it returns are sorted, and so are lists of cliques.
class Graph {
 public:
  /// A longer list of cliques or independences, counted in vertices, is refused.
  static constexpr std::size_t most_listed = 10'000'000;

  /// Edges may repeat. `names` are for text alone; without them a vertex is called by its number.
  Graph(std::size_t size, std::span<const Edge> edges, std::vector<std::string> names = {});

  [[nodiscard]] std::size_t size() const { return neighbours_.size(); }
  [[nodiscard]] std::vector<Edge> edges() const;
  [[nodiscard]] const Variables& neighbours(Variable v) const { return neighbours_[v]; }
  [[nodiscard]] bool adjacent(Variable a, Variable b) const;

  /// Every set of one or more vertices that are all adjacent, the smaller ones first.
  [[nodiscard]] std::vector<Variables> cliques() const;
  [[nodiscard]] std::vector<Variables> maximal_cliques(const Poll& poll = {}) const;

  /// Whether every path between the first two sets meets the third. They may not overlap.
  [[nodiscard]] bool separated(const Independence& sets) const;
  /// The neighbours of a set: given them, it is independent of all else.
  [[nodiscard]] Variables blanket(const Variables& set) const;
  /// Pairwise: two vertices with no edge, given the rest. Local: a vertex and the rest, given its
  /// blanket. Global: for each set that cuts the graph (of up to 20 vertices), each piece and the
  /// other pieces; every separation follows from these.
  [[nodiscard]] std::vector<Independence> independences(Property property) const;

  [[nodiscard]] std::string name(Variable v) const;
  /// As "{1} _|_ {4, 5} | {2, 3}".
  [[nodiscard]] std::string describe(const Independence& statement) const;
  /// For Graphviz.
  [[nodiscard]] std::string dot() const;

 private:
  void check(Variable v) const;

  std::vector<Variables> neighbours_;
  std::vector<std::string> names_;
};

}  // namespace markova::mrf
