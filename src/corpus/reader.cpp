#include "markova/corpus/reader.hpp"

#include <fmt/format.h>

#include <array>

#include "corpus/choice.hpp"
#include "corpus/chunker.hpp"
#include "corpus/lines.hpp"
#include "corpus/parser.hpp"
#include "text/unicode.hpp"
#include "text/word_shape.hpp"

namespace markova::corpus {
namespace {

Format format_of_file(std::string_view name, const ReadOptions& options, Chunker& chunker) {
  if (options.format) return *options.format;
  const std::string lower = text::lower_case(name);
  std::string_view path = lower;
  if (path.ends_with(".gz")) path.remove_suffix(3);
  if (path.ends_with(".conllu")) return Format::conllu;
  if (path.ends_with(".jsonl") || path.ends_with(".ndjson")) return Format::jsonl;
  if (path.ends_with(".crfsuite")) return Format::crfsuite;
  return options.characters ? format_of_words(chunker.peek()) : options.usual_format;
}

std::unique_ptr<Parser> make_parser(Format format, const ReadOptions& options) {
  constexpr std::array makers = {columns_parser,   conllu_parser,   crfsuite_parser,
                                 segmented_parser, word_tag_parser, jsonl_parser};
  return makers.at(static_cast<std::size_t>(format))(options);
}

}  // namespace

const std::vector<std::string>& format_names() {
  static const std::vector<std::string> names = {"columns",   "conllu",   "crfsuite",
                                                 "segmented", "word-tag", "jsonl"};
  return names;
}

Format format_named(std::string_view name) {
  return static_cast<Format>(index_of_choice("--format", std::string(name), format_names()));
}

struct Reader::State {
  State(const std::string& path, const ReadOptions& options)
      : chunker(path, options.encoding),
        format(format_of_file(path, options, chunker)),
        encoding(options.encoding),
        partial(options.partial),
        spells_out(options.characters && (format == Format::word_tag || format == Format::conllu)),
        parser(make_parser(format, options)) {
    if (!parser->sequence_per_line()) chunker.set(Chunker::Cut::at_blank_lines);
  }

  Chunker chunker;
  Format format;
  std::string encoding;
  bool partial, spells_out;
  std::unique_ptr<Parser> parser;
  bool layout_known = false;
};

Reader::Reader(const std::string& path, const ReadOptions& options)
    : state_(std::make_unique<State>(path, options)) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

Format Reader::format() const { return state_->format; }

// No batch leaves before the layout is known, so the parser never changes under a `parse`.
bool Reader::read(Batch& batch) {
  while (state_->chunker.read(batch)) {
    if (!state_->layout_known) check_text(batch, state_->encoding);
    state_->layout_known = state_->layout_known || state_->parser->learn_layout(batch);
    if (state_->layout_known) return true;
  }
  return false;
}

void check_text(const Batch& batch, const std::string& encoding) {
  const std::string_view bytes = batch.text;
  if (const std::size_t bad = text::find_invalid_utf8(bytes); bad != std::string_view::npos) {
    throw InputError({
        .file = batch.file,
        .line = batch.first_line + count_newlines(bytes.substr(0, bad)),
        .cause = fmt::format("the line is not {} text", encoding),
        .remedy = "name the file's encoding with --encoding, such as GB18030, Latin-1 or UTF-16",
    });
  }
}

void Reader::parse(Batch& batch) const {
  check_text(batch, state_->encoding);
  batch.partial = state_->partial ? std::optional(PartialLabels{}) : std::nullopt;
  state_->parser->parse(batch);
  if (state_->spells_out) batch.spell_out();
}

}  // namespace markova::corpus
