#include "text/unicode.hpp"

#include <array>
#include <cstdint>
#include <cstring>

namespace markova::text {
namespace {

// An automaton for table 3-7 of the Unicode standard. A state is the position of a 6-bit field in
// a byte's row, and the field holds the next state: a step is one shift, with no branch.
enum State : unsigned {
  invalid = 0,
  whole = 6,
  needs_1 = 12,
  needs_2 = 18,
  needs_3 = 24,
  after_e0 = 30,
  after_ed = 36,
  after_f0 = 42,
  after_f4 = 48,
};

constexpr auto rows = [] {
  std::array<std::uint64_t, 256> table{};
  const auto allow = [&](State from, unsigned low, unsigned high, State to) {
    for (unsigned byte = low; byte <= high; ++byte) table[byte] |= std::uint64_t{to} << from;
  };
  allow(whole, 0x01, 0x7F, whole);
  allow(whole, 0xC2, 0xDF, needs_1);
  allow(whole, 0xE0, 0xE0, after_e0);
  allow(whole, 0xE1, 0xEC, needs_2);
  allow(whole, 0xED, 0xED, after_ed);
  allow(whole, 0xEE, 0xEF, needs_2);
  allow(whole, 0xF0, 0xF0, after_f0);
  allow(whole, 0xF1, 0xF3, needs_3);
  allow(whole, 0xF4, 0xF4, after_f4);
  allow(needs_1, 0x80, 0xBF, whole);
  allow(needs_2, 0x80, 0xBF, needs_1);
  allow(needs_3, 0x80, 0xBF, needs_2);
  allow(after_e0, 0xA0, 0xBF, needs_1);
  allow(after_ed, 0x80, 0x9F, needs_1);
  allow(after_f0, 0x90, 0xBF, needs_2);
  allow(after_f4, 0x80, 0x8F, needs_2);
  return table;
}();

constexpr std::uint64_t state_mask = 63;

// The bits above the mask are left unclean, since the processor masks a shift count for free.
std::uint64_t step(std::uint64_t state, char byte) {
  return rows[static_cast<unsigned char>(byte)] >> (state & state_mask);
}

constexpr std::size_t block_size = 32;

// Whether every byte of the block is in 1..127.
bool is_plain_ascii(const char* block) {
  std::array<std::uint64_t, block_size / 8> words;
  std::memcpy(words.data(), block, block_size);
  std::uint64_t high = 0;
  for (const std::uint64_t word : words) high |= word | (word - 0x0101010101010101);
  return (high & 0x8080808080808080) == 0;
}

}  // namespace

std::size_t find_invalid_utf8(std::string_view bytes) {
  std::uint64_t state = whole;
  std::size_t at = 0;
  for (; at + block_size <= bytes.size(); at += block_size) {
    if (is_plain_ascii(&bytes[at]) && state == whole) continue;
    std::uint64_t next = state;
    for (std::size_t i = 0; i < block_size; ++i) next = step(next, bytes[at + i]);
    if ((next & state_mask) == invalid) break;  // The loop below finds the byte.
    state = next & state_mask;
  }
  for (; at < bytes.size(); ++at) {
    state = step(state, bytes[at]) & state_mask;
    if (state == invalid) return at;
  }
  return state == whole ? std::string_view::npos : bytes.size();
}

}  // namespace markova::text
