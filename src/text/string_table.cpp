#include "text/string_table.hpp"

#include <algorithm>

#include "base/ranks.hpp"
#include "base/spill.hpp"
#include "markova/base/error.hpp"

namespace markova::text {
namespace {

constexpr std::size_t look_ahead = 24;

}  // namespace

void StringIndex::find_all(std::span<const Fingerprint> keys, Id* ids) const {
  const StringIndex table = *this;
  for (std::size_t i = 0; i < std::min(look_ahead, keys.size()); ++i) {
    __builtin_prefetch(&table.slots[table.home(keys[i])]);
  }
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i + look_ahead < keys.size()) {
      __builtin_prefetch(&table.slots[table.home(keys[i + look_ahead])]);
    }
    // A hit and a vacant first slot take one branch, since which it will be cannot be predicted.
    const Slot slot = table.slots[table.home(keys[i])];
    const bool settled = std::min<std::uint64_t>(slot.key ^ keys[i], no_id - slot.id) == 0;
    ids[i] = settled ? slot.id : table.find(keys[i]);
  }
}

bool StringIndex::is_sound() const {
  if (first.empty() || first.back() != text.size() || !std::ranges::is_sorted(first)) return false;
  const auto is_beyond = [count = size()](const Slot& slot) { return Id(slot.id + 1) > count; };
  return std::none_of(slots.begin(), slots.end(), is_beyond) &&
         std::ranges::any_of(slots, [](const Slot& slot) { return slot.id == no_id; });
}

StringTable::StringTable(std::size_t expected) { rehash(2 * expected + 64); }

Id StringTable::insert(std::size_t slot, Fingerprint key, std::string_view string) {
  const auto id = static_cast<Id>(size());
  append(key, string);
  slots_[slot] = {key, id};
  if (2 * size() > slots_.size()) rehash(3 * slots_.size());
  return id;
}

void StringTable::append(Fingerprint key, std::string_view string) {
  const std::size_t at = text_.size();
  if (at + string.size() >= no_id) {
    throw Error("the distinct attributes take more than 4 GiB as text; use fewer templates");
  }
  text_.resize(at + string.size());
  std::ranges::copy(string, text_.data() + at);
  first_.push_back(static_cast<std::uint32_t>(text_.size()));
  keys_.push_back(key);
}

void StringTable::rehash(std::size_t slots) {
  slots_ = Buffer<Slot>();
  slots_.assign(slots, {0, no_id});
  enter(0);
}

/// Gives slots to the strings from this one on.
void StringTable::enter(Id from) {
  const StringIndex table = index();
  for (Id id = from; id < size(); ++id) {
    if (id + look_ahead < size()) __builtin_prefetch(&slots_[table.home(keys_[id + look_ahead])]);
    slots_[table.probe(keys_[id])] = {keys_[id], id};
  }
}

StringTable StringTable::select(std::span<const Id> ids) const {
  StringTable chosen;
  chosen.keys_.reserve(ids.size());
  chosen.first_.reserve(ids.size() + 1);
  chosen.text_.reserve(text_.size());
  for (const Id id : ids) chosen.append(keys_[id], index()[id]);
  chosen.rehash(ids.size() * 5 / 3 + 1);
  return chosen;
}

// Each rank in turn tells the others the strings that no earlier one had.
Buffer<Id> StringTable::unite(const Ranks& ranks) {
  reopen();
  const std::size_t own_count = size();
  const auto most = static_cast<std::size_t>(ranks.largest(static_cast<double>(own_count)));
  StringTable own;
  if (ranks.rank() > 0) {
    own = std::exchange(*this, StringTable(most * 3 / 2));
    own.slots_ = Buffer<Slot>();
  }
  Buffer<Id> numbers(own.size());
  for (std::size_t root = 0; root < ranks.size(); ++root) {
    StringTable fresh;
    const bool tells = root == ranks.rank();
    if (tells && root > 0) {
      index().find_all(own.keys_, numbers.data());
      for (Id id = 0; id < own_count; ++id) {
        if (numbers[id] != no_id) continue;
        numbers[id] = size() + fresh.size();
        fresh.append(own.keys_[id], own.index()[id]);
      }
      own = StringTable();
    }
    StringTable& told = tells && root == 0 ? *this : fresh;
    ranks.share(told.keys_, root);
    ranks.share(told.first_, root);
    ranks.share(told.text_, root);
    const auto known = static_cast<Id>(size());
    for (Id id = 0; id < fresh.size(); ++id) append(fresh.keys_[id], fresh.index()[id]);
    if (root + 1 == ranks.size()) {
      slots_ = Buffer<Slot>();
    } else if (2 * size() > slots_.size()) {
      rehash(3 * size());
    } else {
      enter(known);
    }
  }
  return numbers;
}

void StringTable::shelve(Spill* spill) {
  slots_ = Buffer<Slot>();
  if (spill != nullptr) spill->take(keys_, first_, text_);
}

void StringTable::reopen() {
  if (slots_.empty()) rehash(3 * size() + 64);
}

}  // namespace markova::text
