#include "mrf/junction_tree.hpp"

#include <fmt/core.h>

#include <bit>

#include "base/memory.hpp"
#include "markova/base/error.hpp"
#include "mrf/order.hpp"
#include "mrf/tables.hpp"

namespace markova::mrf {
namespace {

constexpr std::size_t none = std::numeric_limits<std::size_t>::max();
constexpr std::size_t least_block = 512;

/// The first of `scope` by `place`, leaving out variables of one state.
std::size_t first_place(std::span<const Variable> scope, const std::vector<std::size_t>& place,
                        const Shape& shape) {
  std::size_t first = none;
  for (const Variable v : scope) {
    if (shape.states()[v] > 1) first = std::min(first, place[v]);
  }
  return first;
}

/// Each variable's place in an order that has the same cliques and finishes subtree after subtree.
std::vector<std::size_t> postorder(const Elimination& elimination, const Shape& shape) {
  const std::size_t count = elimination.order.size();
  std::vector<std::size_t> place(count);
  for (std::size_t step = 0; step < count; ++step) place[elimination.order[step]] = step;
  std::vector<std::size_t> parent(count);  // `count` stands above the roots.
  std::vector<std::size_t> subtree(count + 1, 1);
  for (std::size_t step = 0; step < count; ++step) {
    parent[step] = std::min(count, first_place(elimination.separator(step), place, shape));
    subtree[parent[step]] += subtree[step];
  }
  std::vector<std::size_t> unfilled_end(count + 1, count);
  for (std::size_t step = count; step-- > 0;) {
    unfilled_end[step] = place[elimination.order[step]] = unfilled_end[parent[step]] - 1;
    unfilled_end[parent[step]] -= subtree[step];
  }
  return place;
}

/// Gives each variable a slot that no other in its cliques has, and messages are laid out by slot.
/// So a variable that enters a message takes the place of one that has left, and the last ones
/// seldom change, which lets most cliques read their children in long runs.
std::vector<std::size_t> slots_of(const Elimination& elimination) {
  std::vector<std::size_t> slot(elimination.order.size());
  for (std::size_t step = slot.size(); step-- > 0;) {
    std::uint64_t taken = 0;
    for (const Variable v : elimination.separator(step)) taken |= std::uint64_t{1} << slot[v];
    slot[elimination.order[step]] = std::countr_one(taken);
  }
  return slot;
}

void make_nodes(JunctionTree& tree, const Elimination& elimination,
                const std::vector<std::size_t>& place) {
  const std::vector<std::size_t>& states = tree.shape.states();
  const std::vector<std::size_t> slot = slots_of(elimination);
  tree.nodes.resize(place.size());
  tree.separators = elimination.separators;
  for (std::size_t step = 0; step < place.size(); ++step) {
    JunctionTree::Node& node = tree.nodes[place[elimination.order[step]]];
    node.variable = elimination.order[step];
    node.first_separator = elimination.first[step];
    node.outer = node.width = elimination.separator(step).size();
    const std::span separator(tree.separators.data() + node.first_separator, node.width);
    std::ranges::sort(separator, std::greater(), [&](Variable v) { return slot[v]; });
    for (const Variable v : separator) node.size *= states[v];
    while (node.outer > 0 && node.block < least_block)
      node.block *= states[separator[--node.outer]];
  }
}

void connect(JunctionTree& tree, const std::vector<std::size_t>& place) {
  const Shape& shape = tree.shape;
  const auto scope_of = [&](JunctionTree::Input input) {
    return input.is_table ? shape.scope(input.index) : tree.separator(tree.nodes[input.index]);
  };
  const auto for_each_input = [&](const auto& visit) {
    for (std::size_t k = 0; k < tree.nodes.size() + shape.tables(); ++k) {
      const bool is_table = k >= tree.nodes.size();
      const JunctionTree::Input input{is_table ? k - tree.nodes.size() : k, is_table};
      if (const std::size_t home = first_place(scope_of(input), place, shape); home != none)
        visit(tree.nodes[home], input);
    }
  };
  for_each_input([](JunctionTree::Node& node, JunctionTree::Input) { ++node.inputs; });
  std::size_t total = 0;
  for (JunctionTree::Node& node : tree.nodes)
    node.first_input = std::exchange(total, total + std::exchange(node.inputs, 0));
  tree.inputs.resize(total);
  for_each_input([&](JunctionTree::Node& node, JunctionTree::Input input) {
    tree.inputs[node.first_input + node.inputs++] = input;
  });
  for (JunctionTree::Node& node : tree.nodes) {
    node.first_stride = tree.strides.size();
    for (const JunctionTree::Input input : tree.inputs_of(node)) {
      tree.strides.push_back(stride_of(node.variable, scope_of(input), shape.states()));
      for (const Variable v : tree.separator(node))
        tree.strides.push_back(stride_of(v, scope_of(input), shape.states()));
    }
  }
  for (std::size_t k = 0; k < shape.tables(); ++k) {
    if (shape.entries(k) == 1) tree.constants.push_back(k);
  }
}

/// Passing messages lie on two stacks, by the parity of their depth. So a node's own never covers
/// its children's, which are the top of the other stack.
void place_messages(JunctionTree& tree) {
  std::vector<std::size_t> side(tree.nodes.size());
  for (std::size_t k = tree.nodes.size(); k-- > 0;) {
    for (const JunctionTree::Input input : tree.inputs_of(tree.nodes[k])) {
      if (!input.is_table) side[input.index] = 1 - side[k];
    }
  }
  std::array<double, 2> top{};
  std::array<double, 2> highest{};
  const auto index = [](double at) { return static_cast<std::size_t>(std::min(at, 0x1p60)); };
  for (std::size_t k = 0; k < tree.nodes.size(); ++k) {
    JunctionTree::Node& node = tree.nodes[k];
    const auto size = static_cast<double>(node.size);
    double received = 0;
    for (const JunctionTree::Input input : tree.inputs_of(node)) {
      if (!input.is_table) received += static_cast<double>(tree.nodes[input.index].size);
    }
    node.kept_at = index(std::exchange(tree.kept, tree.kept + size));
    node.passing_at = index(top[side[k]]);
    highest[side[k]] = std::max(highest[side[k]], top[side[k]] += size);
    top[1 - side[k]] -= received;
    tree.received = std::max(tree.received, received);
    tree.block = std::max(tree.block, static_cast<double>(node.block));
    tree.offsets = std::max(tree.offsets, static_cast<double>(node.block) * node.inputs);
  }
  for (std::size_t k = 0; k < tree.nodes.size(); ++k)
    tree.nodes[k].passing_at += side[k] * index(highest[0]);
  tree.passing = highest[0] + highest[1];
}

}  // namespace

JunctionTree::JunctionTree(const Shape& shape, double passes, Pulse& pulse) : shape(shape) {
  const Elimination elimination = choose_order(shape, passes, pulse);
  cliques = elimination.cost;
  if (cliques.entries == infinity) return;
  const std::vector<std::size_t> place = postorder(elimination, shape);
  make_nodes(*this, elimination, place);
  connect(*this, place);
  place_messages(*this);
}

Cost JunctionTree::cost(Task task) const {
  const double messages =
      task == Task::partition ? passing : kept + (task == Task::marginals ? received : 0);
  Cost total = cliques;
  total.bytes = cliques.entries == infinity
                    ? infinity
                    : 8 * (messages + block + offsets + static_cast<double>(shape.entries()));
  return total;
}

void JunctionTree::require_room(Task task, std::string_view remedy) const {
  if (cliques.entries == infinity) {
    throw Error(fmt::format(
        "exact inference needs more memory than any machine has: in the best order found, a "
        "clique has {} variables or more; {}",
        cliques.width + 1, remedy));
  }
  require_memory(cost(task).bytes, "exact inference", remedy);
}

}  // namespace markova::mrf
