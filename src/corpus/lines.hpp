#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "markova/corpus/batch.hpp"

// Splitting text into lines and fields. Fields are a few bytes long, so a branch per byte would be
// mispredicted once per field; instead the separators of 64 bytes are found at once, as bits.

namespace markova::corpus {

inline constexpr std::size_t block_size = 64;

/// Bit i is set if text[at + i] exists and is one of `Bytes`.
template <char... Bytes>
std::uint64_t find_in_block(std::string_view text, std::size_t at) {
  std::uint64_t found = 0;
#ifdef __SSE2__
  if (at + block_size <= text.size()) {
    for (std::size_t i = 0; i < block_size; i += sizeof(__m128i)) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&text[at + i]));
      const int bits = _mm_movemask_epi8((_mm_cmpeq_epi8(bytes, _mm_set1_epi8(Bytes)) | ...));
      found |= static_cast<std::uint64_t>(bits) << i;
    }
    return found;
  }
#endif
  for (std::size_t i = 0; i < std::min(block_size, text.size() - at); ++i) {
    found |= static_cast<std::uint64_t>(((text[at + i] == Bytes) || ...)) << i;
  }
  return found;
}

inline std::size_t count_newlines(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); at += block_size) {
    count += static_cast<std::size_t>(std::popcount(find_in_block<'\n'>(text, at)));
  }
  return count;
}

/// What a line may hold and still end a sequence.
inline constexpr std::string_view blanks = " \t\r";

struct Line {
  std::size_t number;            ///< In the file, from 1.
  std::span<const Cell> fields;  ///< None is empty.
};

/// Calls `visit(Line)` for each line of the batch's text that ends in a newline. Runs of
/// `Separators` and carriage returns divide the fields. `visit` may rewrite its line's bytes.
template <char... Separators, typename Visit>
void for_each_line(const Batch& batch, Visit visit) {
  constexpr std::size_t lines_per_round = 64;
  const std::string_view text = batch.text;
  std::vector<Cell> fields;
  std::array<std::size_t, lines_per_round + block_size> line_ends;  // Indices into `fields`.
  std::size_t field_count = 0;
  std::size_t number = batch.first_line;
  std::uint32_t start = 0;

  for (std::size_t at = 0; at < text.size();) {
    std::size_t line_count = 0;
    for (; at < text.size() && line_count < lines_per_round; at += block_size) {
      if (fields.size() < field_count + block_size) fields.resize(2 * (field_count + block_size));
      // Every separator writes a field and a line end; only real ones advance the counts.
      for (auto bits = find_in_block<'\n', '\r', Separators...>(text, at); bits != 0;
           bits &= bits - 1) {
        const auto end =
            static_cast<std::uint32_t>(at) + static_cast<unsigned>(std::countr_zero(bits));
        fields[field_count] = {start, end - start};
        field_count += end > start ? 1 : 0;
        line_ends[line_count] = field_count;
        line_count += text[end] == '\n' ? 1 : 0;
        start = end + 1;
      }
    }
    std::size_t used = 0;
    for (std::size_t i = 0; i < line_count; used = line_ends[i++]) {
      visit(Line{number++, std::span(fields).subspan(used, line_ends[i] - used)});
    }
    std::shift_left(fields.data(), fields.data() + field_count, static_cast<std::ptrdiff_t>(used));
    field_count -= used;
  }
}

/// The cell of `piece`, which lies in the batch's text.
inline Cell cell_of(const Batch& batch, std::string_view piece) {
  return {static_cast<std::uint32_t>(piece.data() - batch.text.data()),
          static_cast<std::uint32_t>(piece.size())};
}

/// For formats in which a space is not a separator.
inline bool is_blank(const Batch& batch, const Line& line) {
  return std::ranges::all_of(line.fields, [&](Cell field) {
    return batch.view(field).find_first_not_of(blanks) == std::string_view::npos;
  });
}

}  // namespace markova::corpus
