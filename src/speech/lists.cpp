// The lexicon and the list of recordings: on each line a name, and then some words.
#include <fmt/format.h>

#include <filesystem>

#include "base/os.hpp"
#include "corpus/table.hpp"
#include "corpus/words.hpp"
#include "markova/base/error.hpp"
#include "markova/speech/speech.hpp"
#include "text/word_shape.hpp"

namespace markova::speech {
namespace {

constexpr auto npos = std::string_view::npos;

struct Row {
  std::size_t line;
  std::string name;
  Words words;
};

/// A comma or a semicolon, if a spreadsheet has put it after every name. Otherwise a space.
char separator_of(const std::vector<Row>& rows) {
  for (const char separator : {';', ','}) {
    const auto divides = [&](const Row& row) {
      return row.name.find(separator, 1) != npos && row.name.find('\t') == npos;
    };
    if (std::ranges::all_of(rows, divides)) return separator;
  }
  return ' ';
}

std::vector<Row> read_rows(const std::string& path, const std::string& encoding) {
  std::vector<Row> rows;  // Each name is the whole line, until the separator is known.
  corpus::for_each_text_line(path, encoding, [&](std::size_t number, std::string_view line) {
    const Words words = words_of(line);
    if (words.empty() || words[0] == "#" || words[0].starts_with(";;;")) return;
    if (line.find_first_not_of(",;") != npos) rows.push_back({number, std::string(line), words});
  });
  const char usual = separator_of(rows);
  for (Row& row : rows) {
    const std::string line = row.name.substr(row.name.find_first_not_of(" \t"));
    const char separator = line.find('\t') < line.find_last_not_of(" \t") ? '\t' : usual;
    // A lone quotation mark is a letter, as in CMUdict's "QUOTE.
    const auto quotes = std::ranges::count(line, '"');
    if (quotes % 2 == 0 && (quotes > 0 || separator != ' ')) {
      const Words cells = corpus::cells_of(line, separator);
      if (cells.empty()) throw InputError({path, row.line, "every cell is empty", "remove it"});
      if (separator != ' ' && cells.size() > 2 && words_of(cells[1]).size() > 1 &&
          !cells[2].starts_with('#'))
        throw InputError({path, row.line, fmt::format("'{}' is one cell too many", cells[2]),
                          "remove that column"});
      row.name = cells[0];
      row.words = words_of(fmt::to_string(fmt::join(cells.begin() + 1, cells.end(), " ")));
    } else {
      row.name = row.words[0];
      row.words.erase(row.words.begin());
    }
  }
  constexpr std::array<std::string_view, 7> titles = {"path",  "file", "filename", "recording",
                                                      "audio", "wav",  "word"};
  constexpr std::array<std::string_view, 7> others = {
      "words", "text", "sentence", "transcript", "transcription", "phones", "pronunciation"};
  if (!rows.empty() && !rows[0].words.empty() &&
      std::ranges::count(titles, text::lower_case(rows[0].name)) > 0 &&
      std::ranges::count(others, text::lower_case(rows[0].words[0])) > 0)
    rows.erase(rows.begin());
  if (rows.empty())
    throw InputError({path, 0, "the file has no entries", "write one on each line"});
  return rows;
}

bool is_probability(const std::string& word) {
  return word.size() > 2 && word[1] == '.' && word.find_first_not_of("0123456789.") == npos;
}

}  // namespace

Words words_of(std::string_view text) {
  const corpus::Batch batch{.text = std::string(text) + '\n'};
  Words words;
  corpus::for_each_line_of_words(batch, [&](const corpus::Line& line) {
    for (const corpus::Cell word : line.fields) words.emplace_back(batch.view(word));
  });
  return words;
}

Lexicon read_lexicon(const std::string& path, const std::string& encoding) {
  Lexicon lexicon;
  for (auto& [line, word, phones] : read_rows(path, encoding)) {
    phones.erase(std::ranges::find(phones, '#', [](const std::string& phone) { return phone[0]; }),
                 phones.end());
    if (phones.empty())
      throw InputError(
          {path, line, "the word has no phones", "write them after it, with spaces between"});
    if (is_probability(phones[0]))
      throw InputError({path, line, fmt::format("{} is a probability and not a phone", phones[0]),
                        "remove that column"});
    const bool numbered = word.size() > 3 && word.ends_with(')');  // As in zero(2).
    lexicon[word.substr(0, numbered ? word.rfind('(') : npos)].push_back(std::move(phones));
  }
  return lexicon;
}

std::vector<Recording> read_recordings(const std::string& path, const std::string& encoding) {
  std::vector<Recording> recordings;
  for (auto& [line, name, words] : read_rows(path, encoding)) {
    const std::string audio = os::in_folder(os::folder_of(path), name);
    if (std::error_code unreadable; !std::filesystem::exists(os::path_of(audio), unreadable))
      throw InputError({path, line, fmt::format("there is no file {}", audio),
                        "give the recording's path from the list's folder, a tab and its words"});
    if (words.empty())
      throw InputError({path, line, "the recording has no words", "write them after its path"});
    recordings.push_back({audio, std::move(words)});
  }
  return recordings;
}

}  // namespace markova::speech
