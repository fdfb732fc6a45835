#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "segment/word_model.hpp"
#include "store/container.hpp"

// The fast form of a word model (docs/model-file.md). Each thing that templates read at a position
// is a small number in a *channel*. A template is then a *term*: a sum of some neighbours'
// channels, each times a stride, which is the place of four weights, a byte for each label.

namespace markova::segment {

inline constexpr std::string_view fast_kind = "segmenter";

/// The last two are the slots of a symbol's pairs with the next, and with the one after that.
enum Channel : std::uint32_t { symbol, sort, repeats, begins, ends, inside, pair, skip_pair };
inline constexpr std::size_t channel_count = 8;

/// How far a template may look. The first `2 * reach` values of a channel are _B-2, _B-1, _B+1 and
/// _B+2, except for pairs, where 0 is any that the model lacks.
inline constexpr int reach = 2;
inline constexpr std::uint32_t first_value = 2 * reach;
/// Then come the symbols of the unknown characters, one for each sort, and those of the alphabet.
inline constexpr std::uint32_t first_known = first_value + 6;
inline constexpr std::uint32_t most_symbols = 0x7fff;
inline constexpr int weight_bias = 128;

struct Term {
  struct Factor {
    Channel channel = symbol;
    std::int32_t offset = 0;
    std::uint32_t stride = 0;  ///< 0 for a factor that is not used.
  };
  std::array<Factor, 3> factors;
  std::uint32_t base = 0;
};

/// A perfect hash function, as in PTHash (Pibiri and Trani 2021): a key's bucket has a pilot,
/// chosen so that no two keys share a slot. A search so reads one slot, and takes no branch.
struct Hashing {
  std::span<const std::uint16_t> pilots;
  std::uint64_t slots = 0;  ///< Slot 0, for keys that are absent, is not counted.

  [[nodiscard]] std::size_t bucket_of(std::uint64_t key) const {
    return (key * 0x9e3779b97f4a7c15 >> 32) * pilots.size() >> 32;
  }
  [[nodiscard]] std::uint32_t slot_of(std::uint64_t key, std::uint64_t pilot) const {
    return 1 + ((key * (0xd6e8feb86659fd93 + pilot * 0x3c6ef372fe94f82a) >> 32) * slots >> 32);
  }
  [[nodiscard]] std::uint32_t slot_of(std::uint64_t key) const {
    return slot_of(key, pilots[bucket_of(key)]);
  }
};

[[nodiscard]] inline std::uint32_t key_of_pair(std::uint32_t first, std::uint32_t second) {
  return (first + 1) << 16 | second;
}

/// Slots of `width` numbers each. The first is the key, which has the bit `is_word` to spare.
struct PairTable {
  static constexpr std::uint32_t is_word = 0x8000;

  Hashing hashing;
  std::size_t start = 0;  ///< In the weights.
  std::size_t width = 0;
};

/// The second number in the slot of two neighbours has this bit for each symbol that follows them
/// at the start of a word.
[[nodiscard]] inline std::uint32_t bit_of(std::uint32_t symbol) { return 1U << symbol % 32; }

/// Three characters or more at the start of a word.
struct Beginning {
  std::uint32_t before;  ///< The slot of the pair, or the `number` of the beginning, before `last`.
  std::uint16_t last;    ///< The symbol, with the bit `is_word`.
  std::uint16_t next;    ///< Has the bit `symbol % 16` for each that follows.
  std::uint32_t number;  ///< Counts on from the slots of pairs.

  [[nodiscard]] static std::uint64_t key_of(std::uint64_t before, std::uint32_t last) {
    return before << 16 | last;
  }
};

/// The number of a masked character among the symbols.
[[nodiscard]] std::uint32_t symbol_in(std::span<const char32_t> alphabet, char32_t code);

/// The fast form as a model file, or nothing if the model's templates or weights do not fit it.
[[nodiscard]] std::optional<store::Bytes> compile(const tagger::Model& model);

[[nodiscard]] std::unique_ptr<WordModel> fast_word_model(const store::Container& file);

}  // namespace markova::segment
