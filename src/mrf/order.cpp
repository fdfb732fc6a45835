#include "mrf/order.hpp"

#include <optional>
#include <queue>

#include "markova/base/random.hpp"
#include "mrf/tables.hpp"

namespace markova::mrf {
namespace {

constexpr double most_bits = 44;  ///< log2 of a clique's entries.

/// Which vertex goes next. `fill` takes the one that adds the fewest edges, and `size` the one with
/// the smallest clique. `sweep` moves one front across the graph, which on a grid is far better
/// than the many fronts that the others start.
enum class Rule { fill, size, sweep };

struct Vertex {
  Variables around;  ///< Sorted. Vertices that have gone are dropped only now and then.
  std::size_t degree = 0;
  std::size_t triangles = 0;  ///< The edges among its neighbours.
  double bits = 0;            ///< log2 of the entries of its clique.
  double key = 0;
  bool gone = false, touched = false;
};

/// If some vertices each have too large a clique among themselves, so has the first of them to go
/// in any order. Returns the least degree among such vertices, or 0. This spares a dense graph the
/// count of its triangles.
std::size_t hopeless_width(const Graph& graph, const std::vector<std::size_t>& states) {
  std::vector<double> degree(graph.size());
  Variables peeled;
  for (Variable v = 0; v < graph.size(); ++v) {
    for (const Variable u : graph.neighbours(v))
      degree[v] += states[u] > 1 && states[v] > 1 ? 1 : 0;
    if (degree[v] < most_bits) peeled.push_back(v);
  }
  for (std::size_t i = 0; i < peeled.size(); ++i) {
    for (const Variable u : graph.neighbours(peeled[i])) {
      if (states[peeled[i]] > 1 && degree[u]-- == most_bits) peeled.push_back(u);
    }
  }
  std::erase_if(degree, [](double count) { return count < most_bits; });
  return degree.empty() ? 0 : static_cast<std::size_t>(std::ranges::min(degree));
}

class Eliminator {
 public:
  Eliminator(const Shape& shape, const Graph& graph, Pulse& pulse)
      : states_(shape.states()), pulse_(pulse), vertices_(states_.size()), bias_(states_.size()) {
    for (const std::size_t count : states_) bits_.push_back(std::log2(count));
    for (Variable v = 0; v < graph.size(); ++v) {
      vertices_[v].bits += bits_[v];
      vertices_[v].around.reserve(graph.neighbours(v).size());
    }
    for (const auto& [a, b] : graph.edges()) {
      if (states_[a] > 1 && states_[b] > 1) join(a, b);
    }
    start_ = vertices_;
    work_ = 0;
  }

  [[nodiscard]] double work() const { return static_cast<double>(work_); }

  /// Gives up, with infinite entries, once they reach `bound`. With `random` the rule is blurred.
  Elimination run(Rule rule, Random* random, double bound) {
    if (work_ > 0) vertices_ = start_;
    rule_ = rule;
    if (rule == Rule::sweep) {
      rank_by_distance(random);
    } else {
      for (double& bias : bias_) bias = random != nullptr ? random->uniform() : 0;
    }
    queue_ = {};
    for (Variable v = 0; v < vertices_.size(); ++v) enqueue(v);
    Elimination made;
    while (made.order.size() < vertices_.size()) {
      const auto [key, v] = queue_.top();
      queue_.pop();
      if (vertices_[v].gone || key != vertices_[v].key) continue;
      record(v, made);
      if (key == infinity || made.cost.entries >= bound) {
        made.cost.entries = infinity;
        break;
      }
      eliminate(v, made.separator(made.order.size() - 1));
    }
    return made;
  }

 private:
  void count(std::size_t work) {
    work_ += work;
    pulse_.count(work);
  }

  /// Numbers each connected piece breadth first, from a vertex far from some other.
  void rank_by_distance(Random* random) {
    Variables starts = first_variables(vertices_.size());
    if (random != nullptr) random->shuffle(std::span(starts));
    std::vector<int> visits(vertices_.size());
    Variables reached;
    const auto search = [&](Variable from) {
      const int visit = ++visits[from];
      reached.assign(1, from);
      for (std::size_t i = 0; i < reached.size(); ++i) {
        bias_[reached[i]] = static_cast<double>(i);
        for (const Variable u : vertices_[reached[i]].around) {
          if (std::exchange(visits[u], visit) != visit) reached.push_back(u);
        }
      }
    };
    for (const Variable v : starts) {
      if (visits[v] > 0) continue;
      search(v);
      search(reached.back());
    }
  }

  void enqueue(Variable v) {
    Vertex& vertex = vertices_[v];
    const std::size_t pairs = vertex.degree * (vertex.degree - 1) / 2;
    const auto fill = static_cast<double>(pairs - vertex.triangles);
    if (vertex.bits > most_bits) {
      vertex.key = infinity;
    } else if (fill == 0) {
      vertex.key = vertex.bits - 2 * most_bits;  // Its clique is in every triangulation.
    } else if (rule_ == Rule::fill) {
      vertex.key = fill * (1 + bias_[v] / 2) + vertex.bits / 64;
    } else {
      vertex.key = rule_ == Rule::size ? vertex.bits + bias_[v] + fill / 64 : bias_[v];
    }
    vertex.touched = false;
    queue_.emplace(vertex.key, v);
    count(12);
  }

  void touch(Variable v) {
    if (!std::exchange(vertices_[v].touched, true)) touched_.push_back(v);
  }

  void join(Variable a, Variable b) {
    if (vertices_[a].around.size() > vertices_[b].around.size()) std::swap(a, b);
    const Variables& longer = vertices_[b].around;
    const bool hub = longer.size() > 8 * vertices_[a].around.size();
    std::size_t shared = 0;
    auto place = longer.begin();
    for (const Variable u : vertices_[a].around) {
      if (hub) place = std::lower_bound(place, longer.end(), u);
      while (place != longer.end() && *place < u) ++place;
      if (place == longer.end() || *place != u || vertices_[u].gone) continue;
      ++shared;
      ++vertices_[u].triangles;
      touch(u);
    }
    count(2 * vertices_[a].around.size() + 8);
    for (const auto& [v, u] : {Edge(a, b), Edge(b, a)}) {
      Vertex& vertex = vertices_[v];
      vertex.around.insert(std::ranges::lower_bound(vertex.around, u), u);
      ++vertex.degree;
      vertex.triangles += shared;
      vertex.bits += bits_[u];
    }
  }

  void record(Variable v, Elimination& made) const {
    auto entries = static_cast<double>(states_[v]);
    for (const Variable u : vertices_[v].around) {
      if (vertices_[u].gone) continue;
      made.separators.push_back(u);
      entries *= static_cast<double>(states_[u]);
    }
    made.order.push_back(v);
    made.first.push_back(made.separators.size());
    made.cost.width = std::max(made.cost.width, vertices_[v].degree);
    made.cost.largest = std::max(made.cost.largest, entries);
    made.cost.entries += entries;
  }

  void eliminate(Variable v, std::span<const Variable> separator) {
    const std::size_t pairs = separator.size() * (separator.size() - 1) / 2;
    for (std::size_t i = 0; vertices_[v].triangles < pairs; ++i) {
      for (const Variable u : separator.subspan(i + 1)) {
        if (!std::ranges::binary_search(vertices_[separator[i]].around, u)) join(separator[i], u);
      }
      count(2 * (separator.size() - i));
    }
    vertices_[v].gone = true;
    for (const Variable u : separator) {
      Vertex& vertex = vertices_[u];
      --vertex.degree;
      vertex.triangles -= separator.size() - 1;
      vertex.bits -= bits_[v];
      if (4 * vertex.around.size() > 5 * vertex.degree)
        std::erase_if(vertex.around, [&](Variable w) { return vertices_[w].gone; });
      touch(u);
    }
    for (const Variable u : touched_) {
      if (vertices_[u].touched && !vertices_[u].gone) enqueue(u);
    }
    touched_.clear();
  }

  using Entry = std::pair<double, Variable>;
  const std::vector<std::size_t>& states_;
  Pulse& pulse_;
  std::vector<Vertex> vertices_, start_;
  std::vector<double> bits_, bias_;
  Rule rule_ = Rule::fill;
  Variables touched_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  std::size_t work_ = 0;
};

}  // namespace

Elimination choose_order(const Shape& shape, double passes, Pulse& pulse) {
  constexpr double share = 0.1;  // Of the time of inference.
  constexpr std::array rules = {Rule::fill, Rule::sweep, Rule::size, Rule::fill, Rule::fill};
  const Graph graph = shape.graph();
  if (const std::size_t width = hopeless_width(graph, shape.states()); width > 0)
    return {.cost = {width, std::exp2(width + 1), infinity}};
  Eliminator eliminator(shape, graph, pulse);
  Elimination best = eliminator.run(rules[0], nullptr, infinity);
  const double once = eliminator.work();
  std::optional<Random> random;
  // With cliques of two, the graph is a forest and no order is better.
  for (std::size_t attempt = 1; best.cost.width > 1; ++attempt) {
    if (eliminator.work() > share * passes * best.cost.entries) break;
    const double most_work = best.cost.entries < 1e11 ? 1.5e8 : 3e7;  // A refusal comes soon.
    if (attempt > 1 && eliminator.work() + once > most_work) break;
    if (attempt == 3) random.emplace(0);
    Elimination other = eliminator.run(rules[attempt % rules.size()], random ? &*random : nullptr,
                                       best.cost.entries);
    if (other.cost.entries < best.cost.entries) best = std::move(other);
  }
  return best;
}

}  // namespace markova::mrf
