#pragma once

#include "loglinear/layout.hpp"

namespace markova::loglinear {

/// One sparse feature at one token.
struct Link {
  std::uint32_t weight;  ///< Its index.
  /// For a node, token * stride + label, modulo 2^32; for an edge, its move as a `Target`.
  std::uint32_t slot;
};

/// For each of some tokens, the weights that its scores are made of.
struct Entries {
  features::TokenLists<Id> rows;  ///< Dense attributes.
  features::TokenLists<Link> links, edge_links;
};

/// Turns attributes into entries. It holds scratch, so each thread has its own.
class EntryMaker {
 public:
  /// `numbers` gives the layout's number for each id, or `no_id`; empty if `ids` hold those.
  void make(const Layout& layout, const features::Ids& ids,
            NodeAndEdge<std::span<const Id>> numbers, Entries& entries);

 private:
  features::TokenLists<Id> sparse_;
};

}  // namespace markova::loglinear
