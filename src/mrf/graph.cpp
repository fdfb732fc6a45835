#include "markova/mrf/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/sorting.hpp"
#include "corpus/choice.hpp"
#include "markova/base/error.hpp"
#include "mrf/pulse.hpp"

namespace markova::mrf {
namespace {

class ListLimit {
 public:
  ListLimit(const char* what, const char* remedy) : what_(what), remedy_(remedy) {}

  void count(std::size_t vertices) {
    if ((listed_ += vertices) <= Graph::most_listed) return;
    throw Error(fmt::format("a list of the {} would name more than {} vertices; {}", what_,
                            Graph::most_listed, remedy_));
  }

 private:
  const char *what_, *remedy_;
  std::size_t listed_ = 0;
};

/// The members of `set` that are adjacent to `v`, in a time that suits the smaller side.
Variables adjacent_among(const Graph& graph, Variable v, std::span<const Variable> set) {
  std::span<const Variable> other = graph.neighbours(v);
  if (other.size() < set.size()) std::swap(set, other);
  Variables both;
  for (const Variable u : set) {
    if (std::binary_search(other.begin(), other.end(), u)) both.push_back(u);
  }
  return both;
}

/// Bron and Kerbosch's search, with the pivot of Tomita, Tanaka and Takahashi (2006).
class CliqueSearch {
 public:
  CliqueSearch(const Graph& graph, const Poll& poll) : graph_(graph), pulse_(poll) {}

  std::vector<Variables> run() {
    // Each clique is found from its vertex of least degree, so hubs have few candidates.
    const auto rank = [&](Variable v) { return std::pair(graph_.neighbours(v).size(), v); };
    for (Variable v = 0; v < graph_.size(); ++v) {
      Variables candidates;
      Variables done;
      for (const Variable u : graph_.neighbours(v))
        (rank(u) > rank(v) ? candidates : done).push_back(u);
      extend(v, std::move(candidates), std::move(done));
    }
    std::ranges::sort(found_);
    return std::move(found_);
  }

 private:
  void extend(Variable added, Variables candidates, Variables done) {
    clique_.push_back(added);
    if (candidates.empty() && done.empty()) {
      limit_.count(clique_.size());
      std::ranges::sort(found_.emplace_back(clique_));
    }
    for (const Variable v : beyond_pivot(candidates, done)) {
      extend(v, adjacent_among(graph_, v, candidates), adjacent_among(graph_, v, done));
      std::erase(candidates, v);
      done.insert(std::ranges::lower_bound(done, v), v);
    }
    clique_.pop_back();
  }

  /// The candidates that are not adjacent to the vertex that is adjacent to most.
  Variables beyond_pivot(const Variables& candidates, const Variables& done) {
    Variables covered;
    const auto consider = [&](const Variables& pivots, std::size_t unbeatable) {
      for (std::size_t i = 0; i < pivots.size() && covered.size() < unbeatable; ++i) {
        Variables reach = adjacent_among(graph_, pivots[i], candidates);
        pulse_.count(4 * reach.size() + 16);
        if (reach.size() > covered.size()) covered = std::move(reach);
      }
    };
    consider(done, candidates.size());
    consider(candidates, candidates.size() - 1);
    Variables rest;
    std::ranges::set_difference(candidates, covered, std::back_inserter(rest));
    return rest;
  }

  const Graph& graph_;
  Pulse pulse_;
  ListLimit limit_{"maximal cliques", "use a smaller or sparser graph"};
  Variables clique_;
  std::vector<Variables> found_;
};

/// Marks all that `reached` leads to without passing a marked vertex, and returns it.
Variables flood(const Graph& graph, Variables reached, std::vector<bool>& marked) {
  for (const Variable v : reached) marked[v] = true;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const Variable u : graph.neighbours(reached[i])) {
      if (!marked[u]) reached.push_back(u);
      marked[u] = true;
    }
  }
  return reached;
}

Variables all_but(const Graph& graph, const Variables& some, const Variables& more) {
  std::vector<bool> left_out(graph.size());
  for (const Variable v : some) left_out[v] = true;
  for (const Variable v : more) left_out[v] = true;
  Variables rest;
  for (Variable v = 0; v < graph.size(); ++v) {
    if (!left_out[v]) rest.push_back(v);
  }
  return rest;
}

/// The connected pieces that are left without `cut`.
std::vector<Variables> pieces_without(const Graph& graph, const Variables& cut) {
  std::vector<bool> marked(graph.size());
  for (const Variable v : cut) marked[v] = true;
  std::vector<Variables> pieces;
  for (Variable v = 0; v < graph.size(); ++v) {
    if (!marked[v]) std::ranges::sort(pieces.emplace_back(flood(graph, {v}, marked)));
  }
  return pieces;
}

/// Graphviz reads both backslashes and HTML entities in a label.
std::string label_of(std::string_view name) {
  std::string label;
  for (const char letter : name) {
    if (letter == '"' || letter == '\\') {
      label += {'\\', letter};
    } else if (letter == '&') {
      label += "&amp;";
    } else if (letter == '\n') {
      label += "\\n";
    } else if (static_cast<unsigned char>(letter) < ' ') {
      label += fmt::format("&#{};", 0x2400 + letter);  // The control character's picture.
    } else {
      label += letter;
    }
  }
  return label;
}

}  // namespace

Property property_named(const std::string& name) {
  return static_cast<Property>(
      corpus::index_of_choice("property", name, {property_names.begin(), property_names.end()}));
}

Graph::Graph(std::size_t size, std::span<const Edge> edges, std::vector<std::string> names)
    : neighbours_(size), names_(std::move(names)) {
  if (!names_.empty() && names_.size() != size)
    throw Error(fmt::format("there are {} names for {} vertices", names_.size(), size));
  for (const auto& [a, b] : edges) {
    check(std::max(a, b));
    if (a == b) throw Error(fmt::format("an edge joins {} to itself; leave it out", name(a)));
    neighbours_[a].push_back(b);
    neighbours_[b].push_back(a);
  }
  for (Variables& around : neighbours_) sort_unique(around);
}

void Graph::check(Variable v) const {
  if (v >= size())
    throw Error(fmt::format("there is no vertex {}; the graph has {}, from 0", v, size()));
}

std::vector<Edge> Graph::edges() const {
  std::vector<Edge> all;
  for (Variable v = 0; v < size(); ++v) {
    for (const Variable u : neighbours_[v]) {
      if (v < u) all.emplace_back(v, u);
    }
  }
  return all;
}

bool Graph::adjacent(Variable a, Variable b) const {
  return std::ranges::binary_search(neighbours_[a], b);
}

std::vector<Variables> Graph::cliques() const {
  ListLimit limit("cliques", "ask for the maximal ones");
  std::vector<Variables> found;
  Variables clique;
  const auto extend = [&](const auto& self, std::span<const Variable> candidates) -> void {
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      clique.push_back(candidates[i]);
      limit.count(clique.size());
      found.push_back(clique);
      self(self, adjacent_among(*this, candidates[i], candidates.subspan(i + 1)));
      clique.pop_back();
    }
  };
  extend(extend, all_but(*this, {}, {}));
  std::ranges::stable_sort(found, {}, [](const Variables& set) { return set.size(); });
  return found;
}

std::vector<Variables> Graph::maximal_cliques(const Poll& poll) const {
  return CliqueSearch(*this, poll).run();
}

bool Graph::separated(const Independence& sets) const {
  std::vector<const Variables*> owner(size());
  for (const Variables* set : {&sets.first, &sets.second, &sets.given}) {
    for (const Variable v : *set) {
      check(v);
      if (owner[v] != nullptr && owner[v] != set)
        throw Error(fmt::format("{} is in two of the sets; they may not overlap", name(v)));
      owner[v] = set;
    }
  }
  std::vector<bool> marked(size());
  for (const Variable v : sets.given) marked[v] = true;
  return std::ranges::none_of(flood(*this, sets.first, marked),
                              [&](Variable v) { return owner[v] == &sets.second; });
}

Variables Graph::blanket(const Variables& set) const {
  Variables inside = set;
  sort_unique(inside);
  Variables around;
  for (const Variable v : inside) {
    check(v);
    for (const Variable u : neighbours_[v]) {
      if (!std::ranges::binary_search(inside, u)) around.push_back(u);
    }
  }
  sort_unique(around);
  return around;
}

std::vector<Independence> Graph::independences(Property property) const {
  constexpr const char* remedy = "ask whether particular sets are separated";
  ListLimit limit("independences", remedy);
  std::vector<Independence> found;
  const auto add = [&](Independence statement) {
    if (statement.second.empty()) return;
    limit.count(size());
    found.push_back(std::move(statement));
  };
  if (property == Property::global) {
    if (size() > 20)
      throw Error(fmt::format("global independences are listed for up to 20 vertices; {}", remedy));
    for (std::uint32_t bits = 0; bits >> size() == 0; ++bits) {
      Variables cut;
      for (Variable v = 0; v < size(); ++v) {
        if ((bits >> v & 1) != 0) cut.push_back(v);
      }
      std::vector<Variables> pieces = pieces_without(*this, cut);
      if (pieces.size() == 2) pieces.pop_back();  // It would say the same backwards.
      for (const Variables& piece : pieces) add({piece, all_but(*this, piece, cut), cut});
    }
    return found;
  }
  for (Variable v = 0; v < size(); ++v) {
    const Variables far = all_but(*this, {v}, neighbours_[v]);
    if (property == Property::local) add({{v}, far, neighbours_[v]});
    for (const Variable u : far) {
      if (property == Property::pairwise && v < u) add({{v}, {u}, all_but(*this, {v}, {u})});
    }
  }
  return found;
}

std::string Graph::name(Variable v) const { return names_.empty() ? std::to_string(v) : names_[v]; }

std::string Graph::describe(const Independence& statement) const {
  const auto text = [&](const Variables& set) {
    std::vector<std::string> names;
    for (const Variable v : set) names.push_back(name(v));
    return fmt::format("{{{}}}", fmt::join(names, ", "));
  };
  return fmt::format("{} _|_ {} | {}", text(statement.first), text(statement.second),
                     text(statement.given));
}

std::string Graph::dot() const {
  std::string text = "graph {\n";
  for (Variable v = 0; v < size(); ++v)
    text += fmt::format("  {} [label=\"{}\"];\n", v, label_of(name(v)));
  for (const auto& [a, b] : edges()) text += fmt::format("  {} -- {};\n", a, b);
  return text + "}\n";
}

}  // namespace markova::mrf
