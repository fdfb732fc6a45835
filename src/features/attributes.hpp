#pragma once

#include <cstddef>
#include <cstdint>

#include "markova/base/matrix.hpp"
#include "text/string_table.hpp"

namespace markova::features {

using text::Id;
using text::no_id;

/// For each of some tokens, a list of attributes with their values.
template <class Item>
struct TokenLists {
  Buffer<Item> items;
  Buffer<float> values;            ///< Per item; empty if all are 1.
  Buffer<std::uint32_t> first{0};  ///< Per token, and one past the last.

  [[nodiscard]] std::size_t tokens() const { return first.size() - 1; }
  [[nodiscard]] float value(std::size_t item) const { return values.empty() ? 1 : values[item]; }
  void clear() {
    items.clear();
    values.clear();
    first.resize(1);
  }
};

/// One of something for the attributes of a position, and one for those of the edge into it.
template <class T>
struct NodeAndEdge {
  T node, edge;
};

using Keys = NodeAndEdge<TokenLists<text::Fingerprint>>;
using Ids = NodeAndEdge<TokenLists<Id>>;

/// Replaces `ids` with the numbers of `keys`, `no_id` for those that `index` lacks.
void look_up(const text::StringIndex& index, const TokenLists<text::Fingerprint>& keys,
             TokenLists<Id>& ids);

}  // namespace markova::features
