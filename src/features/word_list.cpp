#include "features/word_list.hpp"

#include "text/word_shape.hpp"

namespace markova::features {

WordList::WordList(std::string_view lines,
                   const std::function<std::string(std::string_view)>& normalise) {
  text::Piece entry;
  text::Id last = text::no_id;
  for (std::size_t at = 0; at < lines.size();) {
    const std::size_t end = std::min(lines.find_first_of(" \t\r\n", at), lines.size());
    const std::string word = end > at ? normalise(lines.substr(at, end - at)) : "";
    for (std::string_view rest = word; !rest.empty();) {
      const std::string_view character = text::prefix_of(rest, 1);
      entry = entry.then(text::piece_of(character));
      last = beginnings_.intern(entry.fingerprint, [] { return std::string_view(); });
      rest.remove_prefix(character.size());
    }
    at = end + 1;
    if (end < lines.size() && (lines[end] == ' ' || lines[end] == '\t') && at < lines.size())
      continue;
    is_entry_.resize(beginnings_.size());
    if (last != text::no_id) is_entry_[std::exchange(last, text::no_id)] = true;
    entry = {};
  }
}

std::string WordList::mark(std::span<const text::Piece> tokens) const {
  std::vector<std::size_t> lengths(tokens.size());
  for_each_match(tokens, [&](std::size_t begin, std::size_t end) { lengths[begin] = end - begin; });
  std::string marks;
  while (marks.size() < tokens.size()) {
    const std::size_t longest = lengths[marks.size()];
    if (longest > 1) marks.append(1, 'B').append(longest - 2, 'M');
    marks.push_back(longest == 0 ? 'O' : longest == 1 ? 'S' : 'E');
  }
  return marks;
}

}  // namespace markova::features
