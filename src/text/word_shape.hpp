#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// What features ask about a word. A byte that is not UTF-8 counts as a character of its own.

namespace markova::text {

/// By Unicode's simple mappings, a code point at a time.
[[nodiscard]] std::string lower_case(std::string_view word);

/// X for an upper-case letter, x for a lower-case one, d for a digit, H for Han, h for hiragana,
/// k for katakana and a for any other letter. Marks are dropped, and the rest stand for themselves.
[[nodiscard]] std::string pattern_of(std::string_view word);
/// The pattern with each run cut to one: Xx for "Paris", d.d for "12.50".
[[nodiscard]] std::string shape_of(std::string_view word);
/// One of lower, upper, title, mixed, han, letters, digits, number, alphanumeric and symbols.
[[nodiscard]] std::string_view class_of(std::string_view word);

/// These count in code points, and give the whole of a shorter word.
[[nodiscard]] std::string_view prefix_of(std::string_view word, std::size_t count);
[[nodiscard]] std::string_view suffix_of(std::string_view word, std::size_t count);
[[nodiscard]] std::size_t length_of(std::string_view word);

}  // namespace markova::text
