#include "corpus/parser.hpp"
#include "corpus/words.hpp"

namespace markova::corpus {
namespace {

class SegmentedParser : public Parser {
 public:
  explicit SegmentedParser(bool labelled) : labelled_(labelled) {}

  [[nodiscard]] bool sequence_per_line() const override { return true; }

  void parse(Batch& batch) const override {
    batch.columns = 1;
    // Indexed by 2 * (is first) + (is last). No newline follows, so it is not read as a line.
    const std::uint32_t letters = batch.store("MEBS").offset;
    for_each_line_of_words(batch, [&](const Line& line) {
      for (const Cell word : line.fields) {
        const std::uint32_t end = word.offset + word.size;
        for (std::uint32_t at = word.offset; at < end;) {
          const std::uint32_t next = at + text::code_point_size(batch.text[at]);
          batch.cells.push_back({at, next - at});
          batch.labels.push_back(
              {letters + (at == word.offset ? 2 : 0) + (next == end ? 1 : 0), 1});
          batch.lines.push_back(line.number);
          batch.end_token();
          at = next;
        }
      }
      // Text to be segmented keeps its blank lines, so that the output has the same lines.
      if (!line.fields.empty() || !labelled_) batch.end_sequence();
    });
  }

 private:
  bool labelled_;
};

}  // namespace

std::unique_ptr<Parser> segmented_parser(const ReadOptions& options) {
  return std::make_unique<SegmentedParser>(options.labelled);
}

}  // namespace markova::corpus
