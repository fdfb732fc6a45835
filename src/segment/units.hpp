#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace markova::segment {

/// What is settled about the place between two characters before any model is asked.
enum class Gap : std::uint8_t { open, joined, cut };

[[nodiscard]] bool is_blank(char32_t code);
/// An emoji or another symbol that is no part of a word.
[[nodiscard]] bool is_picture(char32_t code);

/// What rules alone say of a text: grapheme clusters, Latin words, numbers, URLs and runs of other
/// scripts stay whole, and those that cannot be part of a Chinese word stand alone.
struct Units {
  // The first two may be longer than the text.
  std::vector<char32_t> usual;  ///< The text in its usual widths.
  std::vector<Gap> gaps;        ///< Before each character, and after the last.
  /// Ranges [first, last] with all the gaps that are not open.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> settled;
  /// Where, within the text, white space or a control character starts or ends. No model looks
  /// across these.
  std::vector<std::uint32_t> breaks;

  void find(std::u32string_view original);
  void cut(std::uint32_t gap) {
    if (std::exchange(gaps[gap], Gap::cut) != Gap::cut) settled.emplace_back(gap, gap);
  }

 private:
  std::vector<std::uint32_t> places_;
};

}  // namespace markova::segment
