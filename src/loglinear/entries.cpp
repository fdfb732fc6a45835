#include "loglinear/entries.hpp"

namespace markova::loglinear {
namespace {

using features::TokenLists;

/// Deals the attributes to `rows` and `sparse` and drops the unknown and zeros, without a branch on
/// either.
template <bool valued>
void split(const TokenLists<Id>& ids, std::span<const Id> numbers, Id dense, TokenLists<Id>& rows,
           TokenLists<Id>& sparse) {
  for (auto* lists : {&rows, &sparse}) {
    lists->clear();
    lists->items.resize(ids.items.size() + 1);
    lists->values.resize(valued ? ids.items.size() + 1 : 0);
    lists->first.resize(ids.first.size());
  }
  std::uint32_t row_count = 0;
  std::uint32_t sparse_count = 0;
  for (std::size_t t = 0, k = 0; t < ids.tokens(); ++t) {
    for (const std::size_t end = ids.first[t + 1]; k < end; ++k) {
      Id id = numbers.empty() ? ids.items[k] : numbers[ids.items[k]];
      if constexpr (valued) id = ids.values[k] == 0 ? no_id : id;
      rows.items[row_count] = id;
      sparse.items[sparse_count] = id - dense;
      if constexpr (valued) rows.values[row_count] = sparse.values[sparse_count] = ids.values[k];
      row_count += id < dense ? 1 : 0;
      sparse_count += id - dense < no_id - dense ? 1 : 0;
    }
    rows.first[t + 1] = row_count;
    sparse.first[t + 1] = sparse_count;
  }
  rows.items.resize(row_count);
  sparse.items.resize(sparse_count);
  rows.values.resize(valued ? row_count : 0);
  sparse.values.resize(valued ? sparse_count : 0);
  // Flags that are true or false leave nothing but ones, which kernels are faster without.
  for (auto* lists : {&rows, &sparse}) {
    if (std::ranges::all_of(lists->values, [](float value) { return value == 1; }))
      lists->values.clear();
  }
}

template <class Slot>
void expand(const TokenLists<Id>& sparse, const SparseBlock& block, const Slot& slot_of,
            TokenLists<Link>& links) {
  std::size_t total = 0;
  for (const Id a : sparse.items) {
    total += block.first[a + 1] - block.first[a];
    __builtin_prefetch(block.targets.data() + block.first[a]);
  }
  if (total >= no_id) throw Error("a sequence has 2^32 features or more; split it");
  const bool valued = !sparse.values.empty();
  links.clear();
  links.items.resize(total);
  links.values.resize(valued ? total : 0);
  links.first.resize(sparse.first.size());
  std::uint32_t count = 0;
  for (std::size_t t = 0, k = 0; t < sparse.tokens(); ++t) {
    for (const std::size_t end = sparse.first[t + 1]; k < end; ++k) {
      const std::uint32_t last = block.first[sparse.items[k] + 1];
      for (std::uint32_t f = block.first[sparse.items[k]]; f < last; ++f, ++count) {
        links.items[count] = {static_cast<std::uint32_t>(block.start + f),
                              static_cast<std::uint32_t>(slot_of(t, block.targets[f]))};
        if (valued) links.values[count] = sparse.values[k];
      }
    }
    links.first[t + 1] = count;
  }
}

}  // namespace

void EntryMaker::make(const Layout& layout, const features::Ids& ids,
                      NodeAndEdge<std::span<const Id>> numbers, Entries& entries) {
  const std::size_t stride = layout.stride;
  entries.edge_links.clear();
  if (!layout.edge.targets.empty()) {
    split<false>(ids.edge, numbers.edge, 0, entries.rows, sparse_);
    expand(
        sparse_, layout.edge, [](std::size_t, Target target) { return target; },
        entries.edge_links);
  }
  const auto split_node = ids.node.values.empty() ? split<false> : split<true>;
  split_node(ids.node, numbers.node, layout.dense, entries.rows, sparse_);
  expand(
      sparse_, layout.node, [stride](std::size_t t, Target label) { return t * stride + label; },
      entries.links);
}

}  // namespace markova::loglinear
