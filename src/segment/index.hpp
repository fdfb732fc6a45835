#pragma once

#include <map>

#include "markova/base/matrix.hpp"
#include "markova/segment/dictionary.hpp"

namespace markova::segment {

/// What an entry asks for.
struct Wish {
  float frequency = -1;  ///< Negative if none was given.
  std::uint16_t tag = 0;
  bool forced = false;

  [[nodiscard]] bool bans() const { return frequency == 0; }
};

/// The entries that occur in a text.
struct Matches {
  static constexpr std::uint32_t none = ~std::uint32_t{0};
  struct Match {
    std::uint32_t end;
    std::uint32_t shorter;  ///< The next that begins at the same place.
    Wish wish;
  };
  struct Walk {
    std::uint64_t hash;
    std::uint32_t begin, end;
  };

  Buffer<std::uint32_t> longest;  ///< Per position; has a meaning only if `all` is not empty.
  std::vector<Match> all;
  Buffer<Walk> walks, candidates;  ///< Scratch.

  /// The longest match at `begin` that passes `test`, or null.
  template <class Test>
  [[nodiscard]] const Match* first_at(std::size_t begin, const Test& test) const {
    for (std::uint32_t k = all.empty() ? none : longest[begin]; k != none; k = all[k].shorter) {
      if (test(all[k])) return &all[k];
    }
    return nullptr;
  }
};

/// Entries are known by a 64-bit hash. A Bloom filter of them and their beginnings is small enough
/// to stay in cache, so that the table itself is read only for a likely match.
struct Dictionary::Index {
  struct Word {
    std::uint32_t first, length;  ///< In `codes`.
    Wish wish;
  };
  struct Slot {
    std::uint64_t hash = 0;  ///< 0 if vacant.
    Wish wish;
  };

  /// Stores a word without making it findable, or throws an Error with the cause.
  [[nodiscard]] Word stage(std::string_view word, std::optional<double> frequency,
                           std::string_view tag, bool forced);
  void insert(std::span<const Word> staged);
  /// `text` has its usual widths. A soft entry of one character only gives a tag, and may be left
  /// out unless `all_singles` are wanted.
  void find(std::u32string_view text, bool all_singles, Matches& matches) const;

  [[nodiscard]] std::u32string_view text_of(const Word& word) const {
    return std::u32string_view(codes).substr(word.first, word.length);
  }
  [[nodiscard]] std::size_t place_of(std::uint64_t hash) const;
  [[nodiscard]] std::uint64_t hash_of(const Word& word) const;

  bool has_forced = false, has_forced_single = false, has_bans = false;  ///< Or once had.
  std::u32string codes;
  std::vector<Word> words;  ///< Each once; the slots have their current wishes.
  std::vector<std::string> tags{""};
  std::map<std::string, std::uint16_t, std::less<>> tag_numbers{{"", 0}};
  Buffer<Slot> slots = Buffer<Slot>(16, Slot{});                  ///< A power of two.
  Buffer<std::uint64_t> filter = Buffer<std::uint64_t>(1024, 0);  ///< A power of two.

 private:
  void mark(const Word& word);
};

}  // namespace markova::segment
