#include <fmt/format.h>

#include "corpus/conllu_fields.hpp"
#include "corpus/lines.hpp"
#include "corpus/parser.hpp"

namespace markova::corpus {
namespace {

class ConlluParser : public Parser {
 public:
  explicit ConlluParser(const ReadOptions& options) {
    if (options.fields.size() < 2) {
      throw Error("--fields needs at least a column and the label, as in form,upos");
    }
    for (const std::string& name : options.fields) columns_.push_back(conllu_field_named(name));
    label_ = columns_.back();
    columns_.pop_back();
    // In the other fields _ can be a true value: "no features".
    insists_on_upos_ = options.labelled && label_ == conllu_field_named("upos");
  }

  void parse(Batch& batch) const override {
    batch.columns = columns_.size();
    for_each_line<'\t'>(batch, [&](const Line& line) {
      if (is_blank(batch, line)) return end_open_sequence(batch);
      if (is_word(batch, line)) add_word(batch, line);
    });
    end_open_sequence(batch);
  }

 private:
  // False for a comment, a multiword range (1-2) and an empty node (1.1).
  static bool is_word(const Batch& batch, const Line& line) {
    std::string_view id = batch.view(line.fields[0]);
    id.remove_prefix(std::min(id.find_first_not_of(' '), id.size()));
    if (id.starts_with('#')) return false;
    if (line.fields.size() != conllu_fields) {
      throw InputError(
          {batch.file, line.number,
           fmt::format("expected {} fields, found {}", conllu_fields, line.fields.size()),
           "CoNLL-U separates fields with tabs and writes _ for an empty one"});
    }
    if (id.empty() || id[0] < '0' || id[0] > '9') {
      throw InputError({batch.file, line.number, fmt::format("'{}' is not a word's number", id),
                        "start a comment or a header with #"});
    }
    return std::ranges::none_of(id, [](char c) { return c == '-' || c == '.'; });
  }

  void add_word(Batch& batch, const Line& line) const {
    Cell label = line.fields[label_];
    while (label.size > 1 && batch.view(label).ends_with(' ')) --label.size;
    if (insists_on_upos_ && batch.view(label) == "_") {
      throw InputError({batch.file, line.number, "the word has no UPOS tag",
                        "annotate it, or choose another label with --fields"});
    }
    for (const std::size_t field : columns_) batch.cells.push_back(line.fields[field]);
    batch.labels.push_back(label);
    batch.lines.push_back(line.number);
    batch.end_token();
  }

  std::vector<std::size_t> columns_;
  std::size_t label_ = 0;
  bool insists_on_upos_ = false;
};

}  // namespace

std::unique_ptr<Parser> conllu_parser(const ReadOptions& options) {
  return std::make_unique<ConlluParser>(options);
}

}  // namespace markova::corpus
