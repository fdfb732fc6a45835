#include "interop/trie.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace markova::interop {
namespace {

constexpr std::size_t codes = 257;

struct Unit {
  std::int32_t base = 0;
  std::uint32_t check = 0;  ///< 0 in a vacant unit.
};

class Builder {
 public:
  explicit Builder(std::span<const Key> keys) {
    for (pending_.push_back({keys}); !pending_.empty();) {
      const Branch branch = pending_.back();
      pending_.pop_back();
      expand(branch);
    }
  }

  /// CRF++ does not check its look-ups, so every code of every state stays inside.
  [[nodiscard]] std::string bytes() const {
    return {reinterpret_cast<const char*>(units_.data()), (end_ + codes) * sizeof(Unit)};
  }

 private:
  /// The keys that share their first `depth` bytes, and the unit that leads to them.
  struct Branch {
    std::span<const Key> keys;
    std::size_t depth = 0;
    std::size_t unit = 0;
  };

  void expand(Branch branch) {
    const auto code_of = [&](const Key& key) -> std::size_t {
      return branch.depth < key.name.size() ? static_cast<unsigned char>(key.name[branch.depth]) + 1
                                            : 0;
    };
    children_.clear();  // Until the state is known, a child's unit is its code.
    for (std::span<const Key> rest = branch.keys; !rest.empty();) {
      const std::size_t code = code_of(rest[0]);
      const std::size_t count = std::ranges::upper_bound(rest, code, {}, code_of) - rest.begin();
      children_.push_back({rest.first(count), branch.depth + 1, code});
      rest = rest.subspan(count);
    }
    const std::size_t state = take_state();
    units_[branch.unit].base = static_cast<std::int32_t>(state);
    for (Branch child : children_) {
      child.unit += state;
      units_[child.unit] = {-static_cast<std::int32_t>(child.keys[0].value) - 1,
                            static_cast<std::uint32_t>(state)};
      end_ = std::max(end_, child.unit + 1);
      if (child.unit > state) pending_.push_back(child);
    }
  }

  /// The lowest with room for the children. Holes far behind are given up, to keep the search
  /// short.
  std::size_t take_state() {
    units_.resize(end_ + 2 * codes);
    is_state_.resize(units_.size());
    lowest_ = std::max(lowest_, end_ - std::min(end_, codes));
    while (is_state_[lowest_]) ++lowest_;
    for (std::size_t state = lowest_;; ++state) {
      const auto is_taken = [&](const Branch& child) { return units_[state + child.unit].check; };
      if (is_state_[state] || std::ranges::any_of(children_, is_taken)) continue;
      is_state_[state] = 1;
      end_ = std::max(end_, state + 1);
      units_.resize(end_ + 2 * codes);
      return state;
    }
  }

  std::vector<Unit> units_;
  std::vector<char> is_state_;
  std::size_t lowest_ = 1;
  std::size_t end_ = 1;  ///< Past all states and all units in use.
  std::vector<Branch> pending_, children_;
};

}  // namespace

void for_each_key(std::string_view bytes, const Scanner& file,
                  const std::function<void(Key)>& visit) {
  file.require(bytes.size() % sizeof(Unit) == 0, "keys");
  if (bytes.empty()) return;
  std::vector<Unit> units(bytes.size() / sizeof(Unit));
  std::memcpy(static_cast<void*>(units.data()), bytes.data(), bytes.size());

  // One sweep lists the edges of every state, where probing would try 257 codes for each.
  std::vector<std::uint32_t> first_edge(units.size());
  std::vector<std::uint32_t> next_edge(units.size());
  for (std::uint32_t unit = 1; unit < units.size(); ++unit) {
    const std::uint32_t state = units[unit].check;
    if (state == 0 || state > unit || unit - state >= codes) continue;
    next_edge[unit] = std::exchange(first_edge[state], unit);
  }

  std::vector<std::pair<std::uint32_t, std::size_t>> pending;  // An edge, and the bytes before it.
  std::string name;
  const auto enter = [&](std::uint32_t state) {
    file.require(state < units.size(), "keys");
    // Taking the edges away ends any cycle.
    for (auto unit = std::exchange(first_edge[state], 0); unit != 0; unit = next_edge[unit])
      pending.emplace_back(unit, name.size());
  };
  // Keys share their beginnings, so a small file could spell out terabytes.
  std::size_t room = 64 * bytes.size();
  for (enter(units[0].base); !pending.empty();) {
    const auto [unit, length] = pending.back();
    pending.pop_back();
    name.resize(length);
    const auto [base, state] = units[unit];
    if (unit > state) {
      name.push_back(static_cast<char>(unit - state - 1));
      enter(base);
      continue;
    }
    file.require(base < 0 && length <= room, "keys");
    room -= length;
    visit({name, static_cast<std::uint32_t>(-(base + 1))});
  }
}

std::string trie_of(std::span<const Key> keys) { return Builder(keys).bytes(); }

}  // namespace markova::interop
