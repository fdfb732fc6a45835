#include "segment/index.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>

#include "markova/base/error.hpp"
#include "text/characters.hpp"

namespace markova::segment {
namespace {

constexpr std::uint64_t seed = 0x243f6a8885a308d3;

std::uint64_t extended(std::uint64_t hash, char32_t code) {
  const auto wide = static_cast<__uint128_t>(hash ^ code) * 0x9e3779b97f4a7c15;
  return static_cast<std::uint64_t>(wide) ^ static_cast<std::uint64_t>(wide >> 64);
}

/// Patterns of three bits, which are quicker to look up than to make.
constexpr auto patterns = [] {
  std::array<std::uint64_t, 1024> table{};
  std::uint64_t state = seed;
  for (std::uint64_t& pattern : table) {
    while (std::popcount(pattern) < 3)
      pattern |= std::uint64_t{1} << ((state = state * 6364136223846793005 + 1) >> 58);
  }
  return table;
}();

/// Its bits in one word of the filter, other ones for a whole entry than for a beginning.
std::uint64_t bits_of(std::uint64_t hash, bool whole) {
  return patterns[whole ? hash >> 44 & 1023 : hash >> 54];
}

std::uint64_t never_zero(std::uint64_t hash) { return hash + (hash == 0 ? 1 : 0); }

}  // namespace

Dictionary::Index::Word Dictionary::Index::stage(std::string_view word,
                                                 std::optional<double> frequency,
                                                 std::string_view tag, bool forced) {
  if (word.empty()) throw Error("the word is empty");
  if (word.find_first_of("\r\n") != std::string_view::npos)
    throw Error("the word has a line break");
  if (frequency && !(*frequency >= 0 && std::isfinite(*frequency)))
    throw Error(fmt::format("the frequency must be 0 or more, not {}", *frequency));
  auto number = tag_numbers.find(tag);
  if (number == tag_numbers.end()) {
    if (tags.size() > 0xffff) throw Error("there are more than 65,535 different tags");
    number = tag_numbers.emplace(tag, tags.size()).first;
    tags.emplace_back(tag);
  }
  const std::size_t first = codes.size();
  text::decode(word, codes);
  const std::size_t length = codes.size() - first;
  if (length > max_entry_length || codes.size() >= Matches::none) {
    codes.resize(first);
    throw Error(length > max_entry_length ? "the word is longer than 1,000 characters"
                                          : "the dictionary has 2^32 characters");
  }
  for (char32_t& code : std::span(codes).subspan(first)) code = text::usual_width(code);
  const auto count = static_cast<float>(std::min(frequency.value_or(-1), 1e30));
  return {static_cast<std::uint32_t>(first),
          static_cast<std::uint32_t>(length),
          {count, number->second, forced && count != 0}};
}

std::uint64_t Dictionary::Index::hash_of(const Word& word) const {
  std::uint64_t hash = seed;
  for (const char32_t code : text_of(word)) hash = extended(hash, code);
  return never_zero(hash);
}

std::size_t Dictionary::Index::place_of(std::uint64_t hash) const {
  const std::size_t mask = slots.size() - 1;
  std::size_t at = hash & mask;
  while (slots[at].hash != hash && slots[at].hash != 0) at = (at + 1) & mask;
  return at;
}

void Dictionary::Index::mark(const Word& word) {
  std::uint64_t hash = seed;
  for (std::size_t left = word.length; const char32_t code : text_of(word)) {
    hash = extended(hash, code);
    filter[hash & (filter.size() - 1)] |= bits_of(hash, --left == 0);
  }
}

void Dictionary::Index::insert(std::span<const Word> staged) {
  if (const std::size_t needed = (words.size() + staged.size()) * 3 / 2; needed >= slots.size()) {
    const auto old = std::exchange(slots, Buffer<Slot>(std::bit_ceil(needed + 1), Slot{}));
    for (const Slot& slot : old) {
      if (slot.hash != 0) slots[place_of(slot.hash)] = slot;
    }
  }
  constexpr std::size_t codes_per_word = 8;  // At most, so that each has a byte or more.
  if (codes.size() > filter.size() * codes_per_word) {
    filter.assign(std::bit_ceil(codes.size() / codes_per_word + 1), 0);
    for (const Word& word : words) mark(word);
  }
  for (std::size_t k = 0; k < staged.size(); ++k) {
    if (k + 8 < staged.size())
      __builtin_prefetch(&slots[hash_of(staged[k + 8]) & (slots.size() - 1)]);
    const std::uint64_t hash = hash_of(staged[k]);
    Slot& slot = slots[place_of(hash)];
    const Slot old = std::exchange(slot, {hash, staged[k].wish});
    if (slot.wish.tag == 0 && !slot.wish.bans()) slot.wish.tag = old.wish.tag;
    has_forced |= slot.wish.forced;
    has_forced_single |= slot.wish.forced && staged[k].length == 1;
    has_bans |= slot.wish.bans();
    if (old.hash != 0) continue;
    words.push_back(staged[k]);
    mark(staged[k]);
  }
}

// All positions advance together, a character at a time, so that no branch waits for the filter.
void Dictionary::Index::find(std::u32string_view text, bool all_singles, Matches& matches) const {
  matches.all.clear();
  const auto size = static_cast<std::uint32_t>(text.size());
  matches.walks.resize(size);
  Matches::Walk* walks = matches.walks.data();
  const std::uint32_t skipped = all_singles || has_forced_single ? 0 : 1;
  for (std::uint32_t i = 0; i < size; ++i)
    walks[i] = {skipped > 0 ? extended(seed, text[i]) : seed, i, i + skipped};
  const std::size_t mask = filter.size() - 1;
  std::size_t found = 0;
  for (std::size_t alive = size - std::min(size, skipped), kept = 0; alive > 0;
       alive = std::exchange(kept, 0)) {
    if (matches.candidates.size() < found + alive) matches.candidates.resize(2 * (found + alive));
    Matches::Walk* candidates = matches.candidates.data();
    for (Matches::Walk& walk : std::span(walks, alive)) {
      walk.hash = extended(walk.hash, text[walk.end++]);
      __builtin_prefetch(&filter[walk.hash & mask]);
    }
    for (const Matches::Walk walk : std::span(walks, alive)) {
      const std::uint64_t absent = ~filter[walk.hash & mask];
      candidates[found] = walks[kept] = walk;
      found += (absent & bits_of(walk.hash, true)) == 0 ? 1 : 0;
      kept += ((absent & bits_of(walk.hash, false)) == 0) & (walk.end < size) ? 1 : 0;
    }
  }
  const auto candidates = std::span(matches.candidates).first(found);
  for (const auto& walk : candidates) __builtin_prefetch(&slots[walk.hash & (slots.size() - 1)]);
  for (const auto& walk : candidates) {
    const Slot& slot = slots[place_of(never_zero(walk.hash))];
    if (slot.hash == 0) continue;
    if (matches.all.empty()) matches.longest.assign(size, Matches::none);
    matches.all.push_back(
        {walk.end, std::exchange(matches.longest[walk.begin], matches.all.size()), slot.wish});
  }
}

}  // namespace markova::segment
