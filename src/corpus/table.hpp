#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace markova::corpus {

/// Calls `visit(number, line)` for each line of a text file, which may be gzipped or "-".
void for_each_text_line(const std::string& path, const std::string& encoding,
                        const std::function<void(std::size_t, std::string_view)>& visit);

/// Splits a line of CSV, with spaces trimmed and quotes undone. The separator ' ' is any run of
/// white space. Empty cells at the end are dropped.
[[nodiscard]] std::vector<std::string> cells_of(std::string_view line, char separator);

}  // namespace markova::corpus
