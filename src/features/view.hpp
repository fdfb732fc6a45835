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

struct Filter {
  std::string name;  ///< With its argument. Filters of one name do the same.
  std::function<std::string(std::string_view)> apply;
};

/// The filter that a template writes as `name argument`. A bad one is an Error with the cause.
[[nodiscard]] Filter filter_named(std::string_view name,
                                  const std::optional<std::string>& argument);

/// The filters of Wapiti's command %x, %t or %m, which lowers its result if it is a capital. They
/// work on bytes. A bad expression is an Error with the cause.
[[nodiscard]] std::vector<Filter> wapiti_filters(char command, std::string_view expression);

/// What `begins`, `ends` and `inside` give for an entry of this length or more.
inline constexpr std::size_t longest_length_mark = 6;

/// A string for each token, which macros read: a column as it stands, or something made of it.
struct View {
  enum class Source { cell, is_first, is_last, before_first };
  /// A letter for each token that depends on its neighbours; all but `repeats` read a list.
  enum class Mark { none, in, begins, ends, inside, repeats };

  Source source = Source::cell;
  std::size_t column = 0;
  int fixed_row = 0;  ///< If not 0, every token has the cell of this row: 1 is first, -1 is last.
  std::vector<Filter> filters;
  Mark mark = Mark::none;  ///< Comes after the filters.
  std::shared_ptr<const WordList> list;
  std::string name;  ///< As it was written, from the column on.
  bool of_wapiti = false;

  [[nodiscard]] bool is_marked() const { return mark != Mark::none; }
  [[nodiscard]] bool is_plain() const { return reads_own_cell() && filters.empty(); }
  [[nodiscard]] bool reads_own_cell() const {
    return source == Source::cell && fixed_row == 0 && !is_marked();
  }
  [[nodiscard]] std::string filtered(std::string_view cell) const;
  /// The string `distance` rows after the last token or, if negative, before the first.
  [[nodiscard]] std::string boundary(std::ptrdiff_t distance) const;
  /// The string of a token in the sequence [first, last); with a mark, what that is made from.
  [[nodiscard]] std::string at(const corpus::Batch& batch, std::size_t first, std::size_t last,
                               std::size_t token) const;
  [[nodiscard]] std::string marks(const corpus::Batch& batch, std::size_t first,
                                  std::size_t last) const;
};

}  // namespace markova::features
