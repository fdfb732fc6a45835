#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "markova/base/matrix.hpp"
#include "text/fingerprint.hpp"

namespace markova {
class Ranks;
class Spill;
}  // namespace markova

namespace markova::text {

using Id = std::uint32_t;
inline constexpr Id no_id = ~Id{0};

#pragma pack(push, 4)
struct Slot {
  Fingerprint key;
  Id id;  ///< `no_id` in a vacant slot.
};
#pragma pack(pop)

/// Numbered strings, found by fingerprint. Three flat arrays, so a model file is used as it lies.
struct StringIndex {
  std::span<const Slot> slots;           ///< Open addressing; at least one is vacant.
  std::span<const std::uint32_t> first;  ///< Per string, and one past the last.
  std::span<const char> text;

  [[nodiscard]] std::size_t size() const { return first.size() - 1; }
  [[nodiscard]] std::string_view operator[](Id id) const {
    return {text.data() + first[id], first[id + 1] - first[id]};
  }

  [[nodiscard]] std::size_t home(Fingerprint key) const {
    return static_cast<__uint128_t>(key * 0x9e3779b97f4a7c15) * slots.size() >> 64;
  }
  /// The slot that holds `key`, or else the vacant one where it belongs.
  [[nodiscard]] std::size_t probe(Fingerprint key) const {
    std::size_t at = home(key);
    while (slots[at].key != key && slots[at].id != no_id) at = at + 1 == slots.size() ? 0 : at + 1;
    return at;
  }
  [[nodiscard]] Id find(Fingerprint key) const { return slots[probe(key)].id; }

  /// Finds many keys, with their cache misses overlapped.
  void find_all(std::span<const Fingerprint> keys, Id* ids) const;

  /// Whether arrays from a file can be used without reading outside them.
  [[nodiscard]] bool is_sound() const;
};

/// A growing `StringIndex`. Ids count from 0 in the order of first appearance.
class StringTable {
 public:
  explicit StringTable(std::size_t expected = 0);

  [[nodiscard]] StringIndex index() const { return {slots_, first_, text_}; }
  [[nodiscard]] std::size_t size() const { return keys_.size(); }

  /// The id of the string with this fingerprint; `spell()` is asked for its text if it is new.
  template <class Spell>
  Id intern(Fingerprint key, const Spell& spell) {
    const std::size_t slot = index().probe(key);
    return slots_[slot].id != no_id ? slots_[slot].id : insert(slot, key, spell());
  }
  Id intern(std::string_view string) {
    return intern(fingerprint(string), [&] { return string; });
  }

  /// A table of just these strings, numbered in this order. The earlier are the quicker to find.
  [[nodiscard]] StringTable select(std::span<const Id> ids) const;

  /// Makes this the table of all ranks' strings, in the order of the ranks. Returns the new id for
  /// each old one, or nothing if they are the same. It leaves the table shelved.
  Buffer<Id> unite(const Ranks& ranks);
  /// Frees what finds strings, which is most of the table, and moves the rest to `spill` if there
  /// is one. Until `reopen`, the strings can only be read by their ids.
  void shelve(Spill* spill);
  void reopen();

 private:
  Id insert(std::size_t slot, Fingerprint key, std::string_view string);
  void append(Fingerprint key, std::string_view string);
  void rehash(std::size_t slots);
  void enter(Id from);

  Buffer<Slot> slots_;
  Buffer<Fingerprint> keys_;
  Buffer<std::uint32_t> first_{0};
  Buffer<char> text_;
};

}  // namespace markova::text
