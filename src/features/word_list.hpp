#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/string_table.hpp"

namespace markova::features {

/// Entries of one token or several, to be found in sequences. Tokens are compared joined together,
/// so an entry matches however it is cut: as words, or as characters.
class WordList {
 public:
  /// One entry a line. `normalise` is applied to each of its words.
  WordList(std::string_view lines, const std::function<std::string(std::string_view)>& normalise);

  /// A letter for each token: B, M, E or S within the leftmost longest matches, and O elsewhere.
  [[nodiscard]] std::string mark(std::span<const text::Piece> tokens) const;

  /// Calls `visit(begin, end)` for all matches, by their beginnings and then their ends.
  template <class Visit>
  void for_each_match(std::span<const text::Piece> tokens, const Visit& visit) const {
    const text::StringIndex index = beginnings_.index();
    for (std::size_t begin = 0; begin < tokens.size(); ++begin) {
      text::Piece joined;
      for (std::size_t t = begin; t < tokens.size(); ++t) {
        joined = joined.then(tokens[t]);
        const text::Id id = index.find(joined.fingerprint);
        if (id == text::no_id) break;
        if (is_entry_[id]) visit(begin, t + 1);
      }
    }
  }

  [[nodiscard]] bool contains(std::string_view normalised) const {
    const text::Id id = beginnings_.index().find(text::fingerprint(normalised));
    return id != text::no_id && is_entry_[id];
  }

 private:
  text::StringTable beginnings_;  ///< Of entries, whole ones included; their text is not kept.
  std::vector<bool> is_entry_;    ///< Per beginning.
};

}  // namespace markova::features
