#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "features/word_list.hpp"
#include "markova/corpus/batch.hpp"

namespace markova::features {

using Filter = std::function<std::string(std::string_view)>;

/// The filter that a template writes as `name argument`. A bad one is an Error with the cause.
[[nodiscard]] Filter filter_named(std::string_view name,
                                  const std::optional<std::string>& argument);

/// What a macro reads `distance` rows after the last token or, if negative, before the first.
[[nodiscard]] std::string boundary(std::ptrdiff_t distance);

/// A string for each token, which macros read: a column as it stands, or something made of it.
struct View {
  enum class Source { cell, is_first, is_last };

  Source source = Source::cell;
  std::size_t column = 0;
  int fixed_row = 0;  ///< If not 0, every token has the cell of this row: 1 is first, -1 is last.
  std::vector<Filter> filters;
  std::shared_ptr<const WordList> list;  ///< If set, the string is the token's mark in it.

  [[nodiscard]] bool is_plain() const { return reads_own_cell() && filters.empty(); }
  [[nodiscard]] bool reads_own_cell() const {
    return source == Source::cell && fixed_row == 0 && !list;
  }
  [[nodiscard]] std::string filtered(std::string_view cell) const;
  /// The string of a token in the sequence [first, last); for a list, what is looked up in it.
  [[nodiscard]] std::string at(const corpus::Batch& batch, std::size_t first, std::size_t last,
                               std::size_t token) const;
  [[nodiscard]] std::string marks(const corpus::Batch& batch, std::size_t first,
                                  std::size_t last) const;
};

}  // namespace markova::features
