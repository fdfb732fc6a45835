#include "markova/segment/scores.hpp"

#include <fmt/core.h>

#include "corpus/table.hpp"
#include "markova/eval/scorer.hpp"
#include "segment/word_model.hpp"
#include "store/container.hpp"
#include "text/characters.hpp"
#include "text/string_table.hpp"

namespace markova::segment {
namespace {

/// The sentences of a file of characters, one at a time.
class Sentences {
 public:
  explicit Sentences(corpus::Reader& reader) : reader_(reader) {}

  bool next() {
    for (; next_ == batch.sequences(); next_ = 0) {
      if (!reader_.next(batch)) return false;
    }
    first_ = batch.first_token[next_++];
    text.clear();
    std::vector<std::size_t> places;
    std::vector<std::string_view> names;
    for (std::size_t t = first_; t < batch.first_token[next_]; ++t) {
      const auto tag =
          batch.labels.empty() ? std::nullopt : labels::parse_tag(batch.view(batch.labels[t]));
      if (batch.columns == 0 || !tag || tag->role == labels::Role::outside || !tag->type.empty())
        throw error("the data does not mark words", "give words, or characters with B, M, E and S");
      places.push_back(text.size());
      text::decode(batch.column(t, 0), text);
      names.push_back(batch.view(batch.labels[t]));
    }
    places.push_back(text.size());
    words.clear();
    for (const labels::Span& span : labels::lenient_spans(names))
      words.push_back({places[span.begin], places[span.end]});
    return true;
  }

  [[nodiscard]] InputError error(std::string cause, std::string remedy) const {
    return batch.error_at(first_, std::move(cause), std::move(remedy));
  }

  void add_to(eval::Review& review, std::span<const std::string_view> truth,
              std::span<const std::string_view> guess) const {
    std::vector<std::string> characters;
    for (const char32_t code : text) characters.push_back(text::encoded({&code, 1}));
    const std::vector<std::string_view> tokens(characters.begin(), characters.end());
    if (!text.empty()) review.add({truth, guess, tokens, {}, batch.lines[first_]});
  }

  corpus::Batch batch;
  std::u32string text;
  std::vector<Token> words;

 private:
  corpus::Reader& reader_;
  std::size_t next_ = 0, first_ = 0;
};

std::vector<std::string_view> labels_of(std::span<const Token> words) {
  std::vector<std::string_view> labels;
  for (const Token& word : words) {
    labels.resize(word.end, "M");
    labels[word.begin] = "B";
    labels.back() = word.end - word.begin == 1 ? "S" : "E";
  }
  return labels;
}

template <class Guess>
WordScores score(corpus::Reader& reader, const Vocabulary& vocabulary, eval::Review* review,
                 const Guess& guess) {
  eval::Scorer scorer;
  eval::Counts unknown;
  Sentences truth(reader);
  while (truth.next()) {
    const auto wanted = labels_of(truth.words);
    const auto found = labels_of(guess(truth));
    scorer.add(wanted, found);
    if (review) truth.add_to(*review, wanted, found);
    for (const Token& word : truth.words) {
      const std::size_t size = word.end - word.begin;
      if (!vocabulary || vocabulary(text::encoded(truth.text.substr(word.begin, size)))) continue;
      ++unknown.truth;
      unknown.correct +=
          std::equal(&wanted[word.begin], &wanted[word.begin] + size, &found[word.begin]) ? 1 : 0;
    }
  }
  WordScores scores{scorer.report(), vocabulary ? std::optional(unknown) : std::nullopt};
  if (scores.report.tokens == 0)
    throw InputError({.file = truth.batch.file,
                      .cause = "there are no words to score",
                      .remedy = "give segmented text"});
  return scores;
}

struct Share {
  std::string_view name, key;
  std::size_t part, whole;

  [[nodiscard]] double value() const {
    return static_cast<double>(part) / static_cast<double>(whole);
  }
};

std::vector<Share> shares_of(const WordScores& scores) {
  const eval::Counts& all = scores.report.total;
  std::vector<Share> shares = {
      {"TOTAL TRUE WORDS RECALL", "recall", all.correct, all.truth},
      {"TOTAL TEST WORDS PRECISION", "precision", all.correct, all.guessed},
      {"F MEASURE", "f1", 2 * all.correct, all.truth + all.guessed}};
  if (const auto& unknown = scores.unknown) {
    shares.insert(shares.end(),
                  {{"OOV Rate", "oov_rate", unknown->truth, all.truth},
                   {"OOV Recall Rate", "oov_recall", unknown->correct, unknown->truth},
                   {"IV Recall Rate", "iv_recall", all.correct - unknown->correct,
                    all.truth - unknown->truth}});
  }
  return shares;
}

}  // namespace

std::string WordScores::text() const {
  std::string text = fmt::format("=== TOTAL TRUE WORD COUNT:\t{}\n=== TOTAL TEST WORD COUNT:\t{}\n",
                                 report.total.truth, report.total.guessed);
  for (const Share& share : shares_of(*this))
    text += fmt::format("=== {}:\t{}\n", share.name,
                        share.whole > 0 ? fmt::format("{:.3f}", share.value()) : "--");
  return text;
}

std::string WordScores::json() const {
  auto object = store::Json::parse(report.json());
  for (const Share& share : shares_of(*this))
    object[std::string(share.key)] = share.whole > 0 ? store::Json(share.value()) : store::Json();
  return object.dump();
}

Vocabulary vocabulary_in(const std::string& path, const std::string& encoding) {
  const auto words = std::make_shared<text::StringTable>();
  corpus::for_each_text_line(path, encoding, [&](std::size_t, std::string_view line) {
    for (const std::string& word : corpus::cells_of(line, ' ')) words->intern(word);
  });
  return [words](std::string_view word) {
    return words->index().find(text::fingerprint(word)) != text::no_id;
  };
}

Vocabulary vocabulary_of(const Models& models) {
  if (!models.words().has_list()) return {};
  return [models](std::string_view word) { return models.words().knows(text::decoded(word)); };
}

WordScores score_words(corpus::Reader& truth, Segmenter& segmenter, const Request& request,
                       const Vocabulary& vocabulary, eval::Review* review) {
  return score(truth, vocabulary, review, [&](const Sentences& sentence) {
    return segmenter.cut(sentence.text, request).words;
  });
}

WordScores score_words(corpus::Reader& truth, corpus::Reader& guess, const Vocabulary& vocabulary,
                       eval::Review* review) {
  Sentences guessed(guess);
  WordScores scores = score(truth, vocabulary, review, [&](const Sentences& sentence) {
    if (!guessed.next())
      throw sentence.error("the guess ends before this line", "give the same text");
    if (guessed.text != sentence.text)
      throw guessed.error("the text differs from the truth's", "give the same text");
    return guessed.words;
  });
  if (guessed.next()) throw guessed.error("the truth ends before this line", "give the same text");
  return scores;
}

}  // namespace markova::segment
