#pragma once

#include <string>
#include <string_view>

// Users' text and numbers as people read them, in a terminal or on a page.

namespace markova::report {

/// Text cut to `most` columns. Stray bytes, and characters that would steer a terminal or reorder
/// a line, are written as escapes.
[[nodiscard]] std::string legible(std::string_view text, std::size_t most = 200);
/// The columns that legible text takes, of which a Chinese character has two.
[[nodiscard]] std::size_t width_of(std::string_view text);
/// A token, or its number from 1 if it has no text.
[[nodiscard]] std::string word_at(std::string_view text, std::size_t position);

/// It never rounds to 0% or 100% what is not.
[[nodiscard]] std::string percent(double share, int decimals = 1);
/// With its sign.
[[nodiscard]] std::string weight(double value);
[[nodiscard]] std::string number(double value);
/// "1 token", "1,200 tokens"
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun = {});

}  // namespace markova::report
