#pragma once

#include <vector>

#include "corpus/lines.hpp"
#include "text/unicode.hpp"

namespace markova::corpus {

/// Calls `visit(Line)` for each line with its words, which white space and U+3000 separate.
template <typename Visit>
void for_each_line_of_words(const Batch& batch, Visit visit) {
  constexpr std::string_view space = text::ideographic_space;
  std::vector<Cell> words;
  for_each_line<' ', '\t', '\v', '\f'>(batch, [&](const Line& line) {
    words.clear();
    for (const Cell field : line.fields) {
      for (std::string_view rest = batch.view(field); !rest.empty();) {
        const std::string_view word = rest.substr(0, rest.find(space));
        if (!word.empty()) words.push_back(cell_of(batch, word));
        rest.remove_prefix(std::min(word.size() + space.size(), rest.size()));
      }
    }
    visit(Line{line.number, words});
  });
}

}  // namespace markova::corpus
