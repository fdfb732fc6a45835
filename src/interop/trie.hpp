#pragma once

#include <functional>
#include <span>
#include <string>

#include "interop/scanner.hpp"

// The double array in which CRF++'s binary model keeps its keys. State s has an edge with code c if
// unit s + c has the check s, and that unit's base is the next state. A byte's code is one more
// than itself. Code 0 ends a key, and its base is then -value - 1. The first state is unit 0's
// base.

namespace markova::interop {

struct Key {
  std::string_view name;
  std::uint32_t value;
};

/// Calls `visit` for each key of the trie in `bytes`, a part of `file`.
void for_each_key(std::string_view bytes, const Scanner& file,
                  const std::function<void(Key)>& visit);

/// The keys are distinct and in byte order.
[[nodiscard]] std::string trie_of(std::span<const Key> keys);

}  // namespace markova::interop
