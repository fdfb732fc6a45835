#include "corpus/parser.hpp"
#include "corpus/words.hpp"
#include "markova/labels/tag.hpp"

namespace markova::corpus {
namespace {

class SegmentedParser : public Parser {
 public:
  explicit SegmentedParser(bool labelled) : labelled_(labelled) {}

  [[nodiscard]] bool sequence_per_line() const override { return true; }

  void parse(Batch& batch) const override {
    for_each_line_of_words(batch, [&](const Line& line) {
      for (const Cell word : line.fields) {
        batch.cells.push_back(word);
        batch.lines.push_back(line.number);
        batch.end_token();
      }
      // Text to be segmented keeps its blank lines, so that the output has the same lines.
      if (!line.fields.empty() || !labelled_) batch.end_sequence();
    });
    batch.spell_out();
  }

 private:
  bool labelled_;
};

}  // namespace

Format format_of_words(std::string_view start) {
  Batch batch{.text = std::string(start) + '\n'};
  std::size_t lines = 0;
  std::size_t rows = 0;
  std::size_t tagged = 0;
  for_each_line_of_words(batch, [&](const Line& line) {
    if (line.fields.empty()) return;
    const std::string_view first = batch.view(line.fields.front());
    const auto has_tag = [&](Cell item) {
      const std::string_view word = batch.view(item);
      const std::size_t slash = word.rfind('/');
      return slash != word.npos && slash > 0 && slash + 1 < word.size() &&
             std::isalpha(static_cast<unsigned char>(word[slash + 1])) != 0;
    };
    ++lines;
    tagged += std::ranges::all_of(line.fields, has_tag) ? 1 : 0;
    rows += line.fields.size() > 1 && first.size() == text::code_point_size(first[0]) &&
                    labels::parse_tag(batch.view(line.fields.back()))
                ? 1
                : 0;
  });
  return 2 * rows > lines     ? Format::columns
         : 2 * tagged > lines ? Format::word_tag
                              : Format::segmented;
}

std::unique_ptr<Parser> segmented_parser(const ReadOptions& options) {
  return std::make_unique<SegmentedParser>(options.labelled);
}

}  // namespace markova::corpus
