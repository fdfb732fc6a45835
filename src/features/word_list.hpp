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

 private:
  text::StringTable beginnings_;  ///< Of entries, whole ones included; their text is not kept.
  std::vector<bool> is_entry_;    ///< Per beginning.
};

}  // namespace markova::features
