#include <fmt/format.h>

#include <optional>

#include "corpus/parser.hpp"
#include "corpus/words.hpp"

namespace markova::corpus {
namespace {

constexpr auto npos = std::string_view::npos;

struct Item {
  std::string_view word;
  std::string_view tag;  ///< Empty if the item is a plain word.
};

Item split_item(std::string_view item) {
  const std::size_t slash = item.rfind('/');
  if (slash == npos || slash == 0 || slash + 1 == item.size()) return {item, {}};
  return {item.substr(0, slash), item.substr(slash + 1)};
}

// The People's Daily corpus starts each line with an id such as 19980101-01-001-001/m.
std::span<const Cell> without_paragraph_id(const Batch& batch, const Line& line) {
  const auto fits = [](char c, char shape) {
    return shape == '0' ? c >= '0' && c <= '9' : c == shape;
  };
  const std::string_view word = split_item(batch.view(line.fields[0])).word;
  const bool is_id = std::ranges::equal(word, std::string_view("00000000-00-000-000"), fits);
  return line.fields.subspan(is_id ? 1 : 0);
}

// The last word of a compound, `b/n]nt` or `b/n]/nt`, without the compound's own tag.
std::optional<Item> end_of_compound(std::string_view item) {
  const std::size_t bracket = item.rfind(']');
  if (bracket == npos) return std::nullopt;
  const Item inner = split_item(item.substr(0, bracket));
  return inner.tag.empty() ? std::nullopt : std::optional(inner);
}

class WordTagParser : public Parser {
 public:
  explicit WordTagParser(const ReadOptions& options)
      : labelled_(options.labelled), compounds_(options.compounds) {}

  [[nodiscard]] bool sequence_per_line() const override { return true; }

  // Text to be tagged may be plain words, and then "and/or" must stay whole.
  bool learn_layout(const Batch& batch) override {
    bool seen = false;
    for_each_line_of_words(batch, [&](const Line& line) {
      if (seen || line.fields.empty()) return;
      seen = true;
      tagged_ = labelled_ || std::ranges::none_of(line.fields, [&](Cell item) {
                  return split_item(batch.view(item)).tag.empty();
                });
    });
    return seen;
  }

  void parse(Batch& batch) const override {
    batch.columns = compounds_ ? 2 : 1;
    std::vector<std::pair<std::size_t, std::string>> marks;  // Of tokens in compounds.
    const Cell outside = batch.store("O");
    const Cell no_tag = batch.store("_");  // No newline follows, so it is not read as a line.
    for_each_line_of_words(batch, [&](const Line& line) {
      if (line.fields.empty()) return;
      std::size_t compound = npos;  // The token that may have opened one.
      for (const Cell cell : without_paragraph_id(batch, line)) {
        const std::string_view text = batch.view(cell);
        Item item = tagged_ ? split_item(text) : Item{text, {}};
        if (labelled_ && item.tag.empty()) {
          throw InputError({batch.file, line.number, fmt::format("'{}' is not word/tag", text),
                            "give every word a tag, or name another --format"});
        }
        if (tagged_ && item.word.size() > 1 && item.word[0] == '[') compound = batch.tokens();
        const auto last = compound != npos ? end_of_compound(text) : std::nullopt;
        item = last.value_or(item);

        batch.cells.push_back(cell_of(batch, item.word));
        if (compounds_) batch.cells.push_back(outside);
        if (tagged_) batch.labels.push_back(item.tag.empty() ? no_tag : cell_of(batch, item.tag));
        batch.lines.push_back(line.number);
        batch.end_token();

        if (last) {  // Only now is the opening bracket known not to be a letter.
          Cell& first = batch.cells[batch.first_cell[compound]];
          if (first.size > 1) first = {first.offset + 1, first.size - 1};
          const std::string_view type = text.substr(text.find_last_of("]/") + 1);
          for (std::size_t t = compound; compounds_ && t < batch.tokens(); ++t)
            marks.emplace_back(t, fmt::format("{}-{}", t == compound ? 'B' : 'I', type));
          compound = npos;
        }
      }
      end_open_sequence(batch);
    });
    for (const auto& [token, mark] : marks)
      batch.cells[batch.first_cell[token] + 1] = batch.store(mark);
  }

 private:
  bool labelled_, compounds_;
  bool tagged_ = false;
};

}  // namespace

std::unique_ptr<Parser> word_tag_parser(const ReadOptions& options) {
  return std::make_unique<WordTagParser>(options);
}

}  // namespace markova::corpus
