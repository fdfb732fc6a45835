#include "markova/segment/segmenter.hpp"

#include "markova/tagger/tagger.hpp"
#include "segment/cutter.hpp"
#include "text/characters.hpp"
#include "text/unicode.hpp"

namespace markova::segment {
namespace {

constexpr std::size_t usual_piece = 4096;
constexpr std::size_t longest_token = std::size_t{1} << 20;
/// So that what follows a piece, a dictionary's longest word included, has its say.
constexpr std::size_t lookahead = max_entry_length + 24;

/// How many words make a piece of at most `size` characters, which ends a sentence if it can.
std::size_t words_within(std::span<const Token> words, std::u32string_view text, std::size_t size) {
  const std::size_t most = std::ranges::upper_bound(words, size, {}, &Token::end) - words.begin();
  for (std::size_t count = most; count > most / 2; --count) {
    const char32_t last = text::usual_width(text[words[count - 1].end - 1]);
    if (last == U'。' || last == '!' || last == '?') return count;
  }
  return most;
}

}  // namespace

struct Segmenter::Scratch {
  explicit Scratch(Models used) : models(std::move(used)), cutter(models.words()) {}

  /// Makes a sequence of the words, without white space and pictures.
  void gather(std::u32string_view text, std::span<Token> words, std::size_t columns) {
    batch.clear();
    batch.columns = columns;
    gathered.clear();
    for (Token& word : words) {
      const auto is_mute = [](char32_t code) {
        return is_blank(code) || is_picture(code) || code - 0xfe00 < 16;
      };
      if (std::ranges::all_of(text.substr(word.begin, word.end - word.begin), is_mute)) {
        if (word.tag.empty()) word.tag = "x";
        continue;
      }
      gathered.push_back(&word);
      bytes.clear();
      text::encode(text.substr(word.begin, word.end - word.begin), bytes);
      batch.add_cell(bytes);
      if (columns > 1) batch.add_cell(word.tag);
      batch.end_token();
    }
    batch.end_sequence();
  }

  void tag(std::u32string_view text, std::span<Token> words, bool confidence) {
    if (!pos) pos.emplace(models.pos());
    gather(text, words, 1);
    pos->tag(batch, tagging, confidence);
    for (std::size_t t = 0; t < gathered.size(); ++t) {
      if (!gathered[t]->tag.empty()) continue;
      gathered[t]->tag = pos->model().labels()[tagging.labels[t]];
      if (confidence) gathered[t]->tag_confidence = tagging.marginals[t][tagging.labels[t]];
    }
  }

  void find_entities(std::u32string_view text, std::span<Token> words, bool confidence,
                     std::vector<Token>& found) {
    if (!entities) entities.emplace(models.entities());
    gather(text, words, entities->model().columns());
    if (gathered.empty()) return;
    auto& paths = entities->distribution(batch, 0);
    for (const labels::Span& span : paths.rules().spans_of(paths.decode().labels)) {
      Token& entity = found.emplace_back(
          Token{gathered[span.begin]->begin, gathered[span.end - 1]->end, span.type});
      if (confidence)
        entity.confidence =
            static_cast<float>(paths.span_probability(span.begin, span.end, span.type));
    }
  }

  Models models;
  Cutter cutter;
  std::optional<tagger::Tagger> pos, entities;
  corpus::Batch batch;
  std::vector<Token*> gathered;
  std::string bytes;
  tagger::Tagging tagging;
};

Segmenter::Segmenter(Models models) : scratch_(std::make_unique<Scratch>(std::move(models))) {}
Segmenter::Segmenter(Segmenter&&) noexcept = default;
Segmenter& Segmenter::operator=(Segmenter&&) noexcept = default;
Segmenter::~Segmenter() = default;

const Models& Segmenter::models() const { return scratch_->models; }

std::size_t Segmenter::cut_piece(std::u32string_view text, bool is_end, std::size_t offset,
                                 const Request& request, Tokens& out) {
  if (request.mode != Mode::words && (request.pos || request.entities || request.confidence))
    throw Error("overlapping words have no tags or confidence; leave out the search mode");
  if (text.empty()) return 0;
  Scratch& scratch = *scratch_;
  const std::size_t first = out.words.size();
  const std::size_t first_entity = out.entities.size();
  for (std::size_t size = usual_piece; out.words.size() == first; size *= 4) {
    std::u32string_view seen = text.substr(0, size + lookahead);
    const std::size_t newline = seen.find('\n');
    if (newline != seen.npos) seen = seen.substr(0, newline + 1);
    const bool whole = newline != seen.npos || (is_end && seen.size() == text.size());
    if (!whole && seen.size() < size + lookahead) return 0;
    scratch.cutter.cut(seen, request);
    scratch.cutter.list(out.words, request.pos || request.entities);
    if (whole) break;
    const std::size_t count = words_within(std::span(out.words).subspan(first), text, size);
    out.words.resize(first + std::max<std::size_t>(count, size >= longest_token ? 1 : 0));
  }
  const auto words = std::span(out.words).subspan(first);
  const std::size_t covered = words.back().end;
  if (request.confidence) scratch.cutter.add_confidence(words);
  if (request.pos || request.entities) scratch.tag(text, words, request.confidence);
  if (request.entities) scratch.find_entities(text, words, request.confidence, out.entities);
  if (request.mode != Mode::words) scratch.cutter.add_known(request.mode, out.words, first);
  if (offset == 0) return covered;
  for (const auto tokens :
       {std::span(out.words).subspan(first), std::span(out.entities).subspan(first_entity)}) {
    for (Token& token : tokens) token.begin += offset, token.end += offset;
  }
  return covered;
}

void Segmenter::cut(std::u32string_view text, const Request& request, Tokens& out) {
  out.words.clear();
  out.entities.clear();
  for (std::size_t at = 0; at < text.size();)
    at += cut_piece(text.substr(at), true, at, request, out);
}

std::vector<std::string_view> Segmenter::words(std::string_view text, const Request& request) {
  if (text::find_invalid_utf8(text) != std::string_view::npos) throw Error("the text is not UTF-8");
  const std::u32string codes = text::decoded(text);
  std::vector<std::string_view> words;
  words.reserve(codes.size() * 2 / 3);
  Tokens tokens;
  std::vector<const char*> places{text.data()};
  for (std::u32string_view rest = codes; !rest.empty(); places = {places.back()}) {
    tokens.words.clear();
    const std::size_t size = cut_piece(rest, true, 0, request, tokens);
    while (places.size() <= size)
      places.push_back(places.back() + text::code_point_size(*places.back()));
    for (const Token& word : tokens.words) words.emplace_back(places[word.begin], places[word.end]);
    rest.remove_prefix(size);
  }
  return words;
}

}  // namespace markova::segment
