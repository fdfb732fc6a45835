#include "corpus/table.hpp"

#include <utility>

#include "corpus/chunker.hpp"
#include "corpus/lines.hpp"
#include "corpus/parser.hpp"

namespace markova::corpus {

void for_each_text_line(const std::string& path, const std::string& encoding,
                        const std::function<void(std::size_t, std::string_view)>& visit) {
  Chunker chunker(path, encoding);
  for (Batch batch; chunker.read(batch);) {
    check_text(batch, encoding);
    for_each_line<>(batch, [&](const Line& line) {
      visit(line.number, line.fields.empty() ? "" : batch.view(line.fields[0]));
    });
  }
}

std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  std::size_t kept = 0;  // The last cell's size without trailing spaces.
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    const bool blank = !quoted && (letter == ' ' || letter == '\t');
    std::string& cell = cells.back();
    if (letter == '"' && (quoted || cell.empty()) &&
        !(quoted && line.substr(i + 1).starts_with('"') && ++i > 0)) {
      quoted = !quoted;
    } else if (separator == ' ' ? blank && !cell.empty() : !quoted && letter == separator) {
      cell.resize(std::exchange(kept, 0));
      cells.emplace_back();
    } else if (!blank || !cell.empty()) {
      cell.push_back(letter);
      kept = blank ? kept : cell.size();
    }
  }
  cells.back().resize(kept);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

}  // namespace markova::corpus
