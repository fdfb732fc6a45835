#pragma once

#include <span>
#include <vector>

#include "markova/mrf/inference.hpp"
#include "mrf/pulse.hpp"

namespace markova::mrf {

/// The plan of exact inference for a shape, which holds no table. There is a node for each
/// variable, whose clique is that variable and its separator. It sends its parent a message over
/// the separator, with the variable summed out.
struct JunctionTree {
  struct Node {
    Variable variable = 0;
    std::size_t size = 1;  ///< Of its message.
    /// Where that lies if all are kept, and if each makes room once its parent has read it.
    std::size_t kept_at = 0, passing_at = 0;
    std::size_t first_separator = 0, width = 0;
    std::size_t outer = 0, block = 1;  ///< As in kernels.hpp.
    std::size_t first_input = 0, inputs = 0;
    std::size_t first_stride = 0;  ///< Per input, a stride for the variable and each of the rest.
  };
  /// A child's message, or a table whose first variable to be summed out is the node's.
  struct Input {
    std::size_t index = 0;
    bool is_table = false;
  };

  /// `passes` is how often the plan will be used.
  JunctionTree(const Shape& shape, double passes, Pulse& pulse);

  [[nodiscard]] Cost cost(Task task) const;
  /// Throws unless the work fits in memory.
  void require_room(Task task, std::string_view remedy) const;
  /// Whether threads would pay.
  [[nodiscard]] bool is_large() const { return cliques.largest >= large_clique; }
  static constexpr std::size_t large_clique = 1 << 17;

  [[nodiscard]] std::span<const Variable> separator(const Node& node) const {
    return {separators.data() + node.first_separator, node.width};
  }
  [[nodiscard]] std::span<const Input> inputs_of(const Node& node) const {
    return {inputs.data() + node.first_input, node.inputs};
  }
  [[nodiscard]] const std::size_t* strides_of(const Node& node, std::size_t input) const {
    return strides.data() + node.first_stride + input * (node.width + 1);
  }

  const Shape& shape;
  Cost cliques;
  std::vector<Node> nodes;  ///< Each subtree lies together, with its root last.
  Variables separators;     ///< Each in the order of its message's dimensions.
  std::vector<Input> inputs;
  std::vector<std::size_t> strides;
  std::vector<std::size_t> constants;  ///< The tables of one entry.
  /// Numbers of entries: all messages, those in use at once, the most that one node gets, the
  /// largest block, and the most offsets that one node needs.
  double kept = 0, passing = 0, received = 0, block = 0, offsets = 0;
};

}  // namespace markova::mrf
