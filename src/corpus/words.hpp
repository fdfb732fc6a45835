#pragma once

#include <vector>

#include "corpus/lines.hpp"
#include "text/unicode.hpp"

namespace markova::corpus {

/// Calls `visit(Line)` for each line with its words, which white space, U+00A0 and U+3000 separate.
template <typename Visit>
void for_each_line_of_words(const Batch& batch, Visit visit) {
  std::vector<Cell> words;
  for_each_line<' ', '\t', '\v', '\f'>(batch, [&](const Line& line) {
    words.clear();
    for (const Cell field : line.fields) {
      for (std::string_view rest = batch.view(field); !rest.empty();) {
        std::size_t size = 0;
        while (size < rest.size() && !rest.substr(size).starts_with(text::ideographic_space) &&
               !rest.substr(size).starts_with(text::no_break_space))
          ++size;
        const std::string_view word = rest.substr(0, size);
        if (!word.empty()) words.push_back(cell_of(batch, word));
        rest.remove_prefix(word.size());
        if (!rest.empty()) rest.remove_prefix(text::code_point_size(rest[0]));
      }
    }
    visit(Line{line.number, words});
  });
}

}  // namespace markova::corpus
