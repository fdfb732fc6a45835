#pragma once

#include <string>
#include <string_view>

// For output with an item for each token, where building a tree of JSON values would take longer
// than the tagging.

namespace markova::text {

/// Appends UTF-8 text in quotes.
void put_json(std::string& out, std::string_view string);

/// Appends a finite number, rounded to six decimals: further ones would be the rounding of `float`.
void put_json(std::string& out, double number);

/// Appends a list, for which `put(k)` appends the items `first` to `last` - 1.
template <class Put>
void put_json_list(std::string& out, std::size_t first, std::size_t last, const Put& put) {
  out += '[';
  for (std::size_t k = first; k < last; ++k) {
    if (k > first) out += ',';
    put(k);
  }
  out += ']';
}

}  // namespace markova::text
