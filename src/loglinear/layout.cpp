#include "loglinear/layout.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>

#include "base/memory.hpp"

namespace markova::loglinear {
namespace {

constexpr std::size_t whole_vectors(std::size_t count) { return (count + 15) / 16 * 16; }

/// Attributes that have features, the dense first and then by falling frequency. Within a power of
/// two they keep their order, so that the rare ones of a sequence stay close together.
template <class IsDense>
Buffer<Id> order_of(const FeatureLists& lists, const IsDense& is_dense) {
  constexpr std::size_t classes = 33;
  Buffer<std::uint8_t> ranks(lists.attributes());
  std::array<std::size_t, 2 * classes + 2> next{};
  for (Id a = 0; a < lists.attributes(); ++a) {
    const std::size_t count = lists.first[a + 1] - lists.first[a];
    const std::size_t rank =
        std::countl_zero(lists.occurrences[a]) + (is_dense(count) ? 0 : classes);
    ranks[a] = count == 0 ? 2 * classes : rank;
    ++next[ranks[a] + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  const std::size_t kept = next[2 * classes];
  Buffer<Id> order(lists.attributes());
  for (Id a = 0; a < lists.attributes(); ++a) order[next[ranks[a]]++] = a;
  order.resize(kept);
  return order;
}

FeatureLists select(const FeatureLists& lists, std::span<const Id> attributes) {
  FeatureLists chosen;
  chosen.first.resize(attributes.size() + 1);
  chosen.targets.resize(lists.targets.size());
  chosen.weights.resize(lists.targets.size());
  std::size_t count = 0;
  for (std::size_t a = 0; a < attributes.size(); ++a) {
    for (std::size_t k = lists.first[attributes[a]]; k < lists.first[attributes[a] + 1]; ++k) {
      chosen.targets[count] = lists.targets[k];
      chosen.weights[count++] = lists.weights[k];
    }
    chosen.first[a + 1] = count;
  }
  chosen.targets.resize(count);
  chosen.weights.resize(count);
  return chosen;
}

template <class Fits>
bool is_sound(const SparseBlock& block, const Fits& fits) {
  return !block.first.empty() && block.first.back() == block.targets.size() &&
         std::ranges::is_sorted(block.first) && std::ranges::all_of(block.targets, fits);
}

void list_block(const SparseBlock& block, std::span<const float> weights, FeatureLists& lists) {
  for (std::size_t a = 0; a < block.attributes(); ++a) {
    for (std::size_t k = block.first[a]; k < block.first[a + 1]; ++k) {
      if (weights[block.start + k] == 0) continue;
      lists.targets.push_back(block.targets[k]);
      lists.weights.push_back(weights[block.start + k]);
    }
    lists.first.push_back(lists.targets.size());
  }
  lists.occurrences.assign(lists.attributes(), 0);
}

}  // namespace

Layout::Layout(std::size_t labels, std::span<const Move> moves, std::size_t dense, SparseBlock node,
               SparseBlock edge)
    : labels(labels),
      stride(padded(labels)),
      moves(moves),
      dense(dense),
      dense_start(whole_vectors(moves.size())),
      node(node),
      edge(edge) {
  this->node.start = whole_vectors(dense_start + dense * stride);
  this->edge.start = this->node.end();
  for (std::size_t label = 0, k = 0; label <= labels; ++label) {
    while (k < moves.size() && moves[k].from < label) ++k;
    first_move.push_back(k);
  }
}

bool Layout::is_sound() const {
  const auto is_move = [&](Move move) { return move.from < labels && move.to < labels; };
  return labels > 0 && labels <= chain::max_labels && dense < no_id && size() < no_id &&
         std::ranges::all_of(moves, is_move) &&
         std::ranges::adjacent_find(moves, std::greater_equal{}) == moves.end() &&
         loglinear::is_sound(node, [&](Target target) { return target < labels; }) &&
         loglinear::is_sound(edge, [&](Target target) { return is_move(move_of(target)); });
}

Features features_of(const Layout& layout, std::span<const float> weights) {
  Features features;
  features.labels = layout.labels;
  for (std::size_t k = 0; k < layout.moves.size(); ++k) {
    if (weights[k] == 0) continue;
    features.moves.push_back(layout.moves[k]);
    features.move_weights.push_back(weights[k]);
  }
  FeatureLists& node = features.node;
  const std::size_t most = weights.size() - std::ranges::count(weights, 0.0F) + 1;
  node.first.reserve(layout.dense + layout.node.attributes() + 1);
  node.targets.resize(most);
  node.weights.resize(most);
  std::size_t count = 0;
  for (Id a = 0; a < layout.dense; ++a) {
    const float* row = weights.data() + layout.row_start(a);
    for (Target j = 0; j < layout.labels; ++j) {
      node.targets[count] = j;
      node.weights[count] = row[j];
      count += row[j] != 0 ? 1 : 0;
    }
    node.first.push_back(count);
  }
  node.targets.resize(count);
  node.weights.resize(count);
  list_block(layout.node, weights, node);
  list_block(layout.edge, weights, features.edge);
  return features;
}

Arrangement::Arrangement(const Features& features) : moves_(features.moves) {
  const FeatureLists& node = features.node;
  const std::size_t least_dense = 1 + std::max<std::size_t>(1, padded(features.labels) / 16);
  const auto is_dense = [&](std::size_t count) { return count >= least_dense; };
  order = {order_of(node, is_dense), order_of(features.edge, [](auto) { return false; })};
  const std::size_t dense =
      std::ranges::partition_point(
          order.node, [&](Id a) { return is_dense(node.first[a + 1] - node.first[a]); }) -
      order.node.begin();
  sparse_ = {select(node, std::span(order.node).subspan(dense)), select(features.edge, order.edge)};
  layout = {features.labels,
            moves_,
            dense,
            {sparse_.node.first, sparse_.node.targets},
            {sparse_.edge.first, sparse_.edge.targets}};
  if (layout.size() >= no_id)
    throw Error("the model needs 2^32 weights or more; raise --min-count");
  require_memory(8.0 * layout.size(), "the model", "raise --min-count or use fewer templates");

  for (std::size_t k = 0; k < frequent.size(); ++k) {
    const auto count = [k](const FeatureLists& lists, std::span<const Id> ids) -> Id {
      const auto is_frequent = [&](Id a) { return std::uint64_t{lists.occurrences[a]} >> k > 0; };
      return std::ranges::partition_point(ids, is_frequent) - ids.begin();
    };
    const auto end = [](const SparseBlock& block, Id a) -> Id {
      return block.start + block.first[a];
    };
    frequent[k] = {count(node, std::span(order.node).first(dense)),
                   end(layout.node, count(node, std::span(order.node).subspan(dense))),
                   end(layout.edge, count(features.edge, order.edge))};
  }

  weights.assign(whole_vectors(layout.size()), 0);
  masks.assign(dense * layout.stride / 8 + 8, 0);  // Kernels read whole words.
  std::ranges::copy(features.move_weights, weights.data());
  for (Id a = 0; a < dense; ++a) {
    for (std::size_t k = node.first[order.node[a]]; k < node.first[order.node[a] + 1]; ++k) {
      const std::size_t place = a * layout.stride + node.targets[k];
      weights[layout.dense_start + place] = node.weights[k];
      masks[place / 8] |= 1 << place % 8;
    }
  }
  std::ranges::copy(std::exchange(sparse_.node.weights, {}), weights.data() + layout.node.start);
  std::ranges::copy(std::exchange(sparse_.edge.weights, {}), weights.data() + layout.edge.start);
}

}  // namespace markova::loglinear
