#include "markova/segment/training.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/os.hpp"
#include "base/threads.hpp"
#include "markova/segment/segmenter.hpp"
#include "markova/tagger/tagger.hpp"
#include "text/characters.hpp"
#include "text/word_shape.hpp"

namespace markova::segment {
namespace {

// The templates and penalties were chosen on the ninth tenth of the People's Daily corpus.

constexpr std::string_view for_tags = R"(
U0:
U1:%x[0,0|mask]
U2:%x[0,0|mask]
U3:%x[-1,0|mask]
U4:%x[1,0|mask]
U5:%x[-2,0|mask]
U6:%x[2,0|mask]
U7:%x[-1,0|mask]/%x[0,0|mask]
U8:%x[0,0|mask]/%x[1,0|mask]
U9:%x[0,0|mask|prefix 1]
U10:%x[0,0|mask|suffix 1]
U11:%x[0,0|mask|prefix 2]
U12:%x[0,0|mask|suffix 2]
U13:%x[0,0|length]/%x[0,0|mask|prefix 1]
U14:%x[0,0|length]/%x[0,0|mask|suffix 1]
U15:%x[0,0|sort|prefix 6]
U16:%x[-1,0|mask|suffix 1]
U17:%x[1,0|mask|prefix 1]
U18:%x[1,0|mask|suffix 1]
U19:%x[-1,0|length]/%x[0,0|length]/%x[1,0|length]
U20:%x[0,0|mask|suffix 2|prefix 1]
U21:%x[0,0|mask|prefix 2|suffix 1]
B
)";

constexpr std::string_view for_entities = R"(
U0:%x[0,0|mask]
U1:%x[-1,0|mask]
U2:%x[1,0|mask]
U3:%x[-2,0|mask]
U4:%x[2,0|mask]
U5:%x[0,1]
U6:%x[-1,1]/%x[0,1]
U7:%x[0,1]/%x[1,1]
U8:%x[-1,1]/%x[0,1]/%x[1,1]
U9:%x[0,1]/%x[1,1]/%x[2,1]
U10:%x[-2,1]/%x[-1,1]/%x[0,1]
U11:%x[0,0|mask|suffix 1]/%x[0,1]
U12:%x[0,1]/%x[1,0|mask]
U13:%x[-1,1]/%x[0,0|mask]
U14:%x[0,0|mask]/%x[1,1]
U15:%x[-1,0|mask]/%x[0,0|mask]
U16:%x[0,0|mask]/%x[1,0|mask]
U17:%x[0,1]/%x[1,0|mask|suffix 1]
U18:%x[0,1]/%x[2,0|mask|suffix 1]
U19:%x[0,1]/%x[3,0|mask|suffix 1]
U20:%x[0,1]/%x[0,0|length]/%x[1,1]/%x[1,0|length]
U21:%x[0,1]/%x[0,0|length]/%x[-1,1]/%x[-1,0|length]
U22:%x[0,0|length]/%x[0,0|mask|prefix 1]
U23:%x[0,0|length]/%x[0,0|mask|suffix 1]
U24:%x[0,0|mask|prefix 1]
U25:%x[0,0|mask|suffix 1]
U26:%x[0,0|mask|suffix 2]
U27:%x[0,0|mask|prefix 2]
U28:%x[0,0|mask|suffix 2|prefix 1]
U29:%x[0,0|mask|prefix 2|suffix 1]
U30:%x[0,0|sort|prefix 6]
U31:%x[0,0|mask|prefix 1]/%x[0,1]
U32:%x[-1,0|mask|suffix 1]
U33:%x[1,0|mask|prefix 1]
U34:%x[-1,0|length]/%x[0,0|length]/%x[1,0|length]
U35:%x[0,0|mask]/%x[1,0|length]
U36:%x[-1,0|mask]/%x[0,0|length]
U37:%x[0,0|length]/%x[1,0|length]/%x[2,0|length]/%x[0,1]
U38:%x[-1,1]/%x[1,1]
B
)";

struct Sentence {
  std::vector<std::string> words, tags;
  std::vector<labels::Span> entities;
};

std::string_view type_of(std::string_view tag) {
  return tag == "nr" ? "PER" : tag == "ns" ? "LOC" : tag == "nt" ? "ORG" : "";
}

// A named compound hides the names inside it. The corpus writes a Chinese or Japanese surname,
// which has one or two characters, apart from the given name.
void find_entities(Sentence& sentence, std::span<const std::string_view> compounds) {
  std::vector<labels::Span> outer = labels::lenient_spans(compounds);
  std::erase_if(outer, [](const labels::Span& span) { return type_of(span.type).empty(); });
  const auto& tags = sentence.tags;
  auto next = outer.begin();
  for (std::size_t t = 0, end = 1; t < tags.size(); t = end++) {
    std::string_view type = type_of(tags[t]);
    const std::size_t limit = next == outer.end() ? tags.size() : next->begin;
    if (t == limit) {
      type = type_of(next->type);
      end = (next++)->end;
    } else if (type == "PER" && end < limit && tags[end] == "nr" &&
               text::length_of(sentence.words[t]) <= 2) {
      ++end;
    }
    if (!type.empty()) sentence.entities.push_back({t, end, type});
  }
}

std::vector<Sentence> read(const std::string& path, const std::string& encoding) {
  corpus::Reader reader(
      path, {.format = corpus::Format::word_tag, .encoding = encoding, .compounds = true});
  std::vector<Sentence> sentences;
  for (corpus::Batch batch; reader.next(batch);) {
    for (std::size_t s = 0; s < batch.sequences(); ++s) {
      Sentence& sentence = sentences.emplace_back();
      std::vector<std::string_view> compounds;
      for (std::size_t t = batch.first_token[s]; t < batch.first_token[s + 1]; ++t) {
        sentence.words.emplace_back(batch.column(t, 0));
        sentence.tags.emplace_back(batch.view(batch.labels[t]));
        compounds.push_back(batch.column(t, 1));
      }
      find_entities(sentence, compounds);
    }
  }
  return sentences;
}

void fill_tags(const Sentence& sentence, corpus::Batch& batch) {
  batch.columns = 1;
  for (std::size_t t = 0; t < sentence.words.size(); ++t) {
    batch.add_cell(sentence.words[t]);
    batch.add_label(sentence.tags[t]);
    batch.end_token();
  }
  batch.end_sequence();
}

void fill_words(const Sentence& sentence, corpus::Batch& batch) {
  fill_tags(sentence, batch);
  batch.spell_out();
}

void fill_entities(const Sentence& sentence, corpus::Batch& batch) {
  std::vector<std::string> labels(sentence.words.size(), "O");
  for (const auto& [begin, end, type, schemes] : sentence.entities) {
    for (std::size_t t = begin; t < end; ++t)
      labels[t] =
          std::string{"IEBS"[(t == begin ? 2 : 0) + (t + 1 == end ? 1 : 0)], '-'}.append(type);
  }
  batch.columns = 2;
  for (std::size_t t = 0; t < labels.size(); ++t) {
    batch.add_cell(sentence.words[t]);
    batch.add_cell(sentence.tags[t]);
    batch.add_label(labels[t]);
    batch.end_token();
  }
  batch.end_sequence();
}

void count(std::span<const Token> truth, std::span<const Token> guess,
           std::map<std::string, eval::Counts>& counts) {
  for (const Token& token : truth) ++counts[std::string(token.tag)].truth;
  for (const Token& token : guess) {
    const auto same = std::ranges::lower_bound(truth, token.begin, {}, &Token::begin);
    eval::Counts& of_type = counts[std::string(token.tag)];
    ++of_type.guessed;
    of_type.correct += same != truth.end() && same->begin == token.begin &&
                               same->end == token.end && same->tag == token.tag
                           ? 1
                           : 0;
  }
}

/// The sentence's text, with its words and entities as places in that.
Tokens tokens_of(const Sentence& sentence, std::u32string& text) {
  Tokens tokens;
  text.clear();
  for (const std::string& word : sentence.words) {
    const std::size_t begin = text.size();
    text::decode(word, text);
    tokens.words.push_back({begin, text.size()});
  }
  for (const labels::Span& span : sentence.entities)
    tokens.entities.push_back(
        {tokens.words[span.begin].begin, tokens.words[span.end - 1].end, span.type});
  return tokens;
}

/// With the words and tags that a segmenter gives, and the entities that are made of those words.
Sentence as_guessed(const Sentence& sentence, Segmenter& segmenter) {
  std::u32string text;
  const Tokens truth = tokens_of(sentence, text);
  const std::vector<Token> words = segmenter.cut(text, {.pos = true}).words;
  Sentence guessed;
  for (const Token& word : words) {
    guessed.words.push_back(text::encoded(text.substr(word.begin, word.end - word.begin)));
    guessed.tags.emplace_back(word.tag);
  }
  for (const Token& entity : truth.entities) {
    const auto first = std::ranges::find(words, entity.begin, &Token::begin);
    const auto last = std::ranges::find(words, entity.end, &Token::end);
    if (first == words.end() || last == words.end()) continue;
    guessed.entities.push_back({static_cast<std::size_t>(first - words.begin()),
                                static_cast<std::size_t>(last - words.begin()) + 1, entity.tag});
  }
  return guessed;
}

class Trainers {
 public:
  explicit Trainers(const Recipe& recipe) : recipe_(recipe) {}

  /// Of words and tags, from all sentences but those in [first, last).
  [[nodiscard]] Models without(std::span<const Sentence> all, std::size_t first, std::size_t last,
                               const std::string& note) const {
    using enum tagger::Task;
    const auto parts = {all.first(first), all.subspan(last)};
    const auto words =
        train("words" + note, {.task = segment}, options_for(segment), parts, fill_words);
    return {store::Bytes::copy_of(words.bytes()),
            "the trained model",
            {train("parts of speech" + note, {.templates = std::string(for_tags)},
                   {.c1 = 0.3, .c2 = 0.2, .max_iterations = 40, .all_possible_transitions = true},
                   parts, fill_tags)}};
  }

  // In use, the words and tags are guesses, and wrong most of all at new names. So beside the true
  // ones it learns from the guesses of models that have not seen the sentence.
  [[nodiscard]] tagger::Model of_entities(std::span<const Sentence> all) const {
    constexpr std::size_t folds = 3;
    std::vector<Sentence> guessed;
    for (std::size_t fold = 0; fold < folds && all.size() >= folds; ++fold) {
      const auto [first, last] = part(all.size(), folds, fold);
      Segmenter segmenter(
          without(all, first, last, fmt::format(", without part {} of {}", fold + 1, folds)));
      for (const Sentence& sentence : all.subspan(first, last - first))
        guessed.push_back(as_guessed(sentence, segmenter));
    }
    return train("entities",
                 {.templates = std::string(for_entities), .constraints = {labels::Scheme::bioes}},
                 {.c1 = 0.3, .c2 = 0.3, .max_iterations = 30, .all_possible_transitions = true},
                 {all, guessed}, fill_entities);
  }

 private:
  [[nodiscard]] tagger::Model train(const std::string& name, const tagger::Trainer::Setup& setup,
                                    tagger::Options options,
                                    std::initializer_list<std::span<const Sentence>> parts,
                                    void (*fill)(const Sentence&, corpus::Batch&)) const {
    tagger::Trainer trainer(setup);
    corpus::Batch batch;
    for (const auto sentences : parts) {
      for (const Sentence& sentence : sentences) {
        batch.clear();
        fill(sentence, batch);
        trainer.add(batch);
      }
    }
    options.threads = static_cast<std::int64_t>(recipe_.threads);
    const auto watch = [&](const tagger::Progress& progress) {
      if (recipe_.observe) recipe_.observe(name, progress);
      return true;
    };
    return trainer.train(options, {}, watch).model;
  }

  const Recipe& recipe_;
};

HeldOutScores score(const Models& models, std::span<const Sentence> sentences) {
  HeldOutScores scores;
  Segmenter segmenter(models);
  tagger::Tagger pos(models.pos());
  std::map<std::string, eval::Counts> words;
  eval::Counts tags;
  for (const Sentence& sentence : sentences) {
    std::u32string text;
    const Tokens truth = tokens_of(sentence, text);
    count(truth.words, segmenter.cut(text).words, words);
    count(truth.entities, segmenter.cut(text, {.entities = true}).entities, scores.entities);

    corpus::Batch batch;
    fill_tags(sentence, batch);
    tagger::Tagging tagging;
    pos.tag(batch, tagging);
    for (std::size_t t = 0; t < batch.tokens(); ++t, ++tags.truth)
      tags.correct += pos.model().labels()[tagging.labels[t]] == sentence.tags[t] ? 1 : 0;
  }
  scores.words = words[""];
  scores.pos_accuracy = tags.recall();
  return scores;
}

}  // namespace

std::optional<HeldOutScores> train_models(const std::string& corpus, const std::string& folder,
                                          const Recipe& recipe) {
  std::vector<Sentence> sentences, held_out;
  std::vector<Sentence> all = read(corpus, recipe.encoding);
  for (std::size_t s = 0; s < all.size(); ++s) {
    const bool held = recipe.hold_out == HoldOut::last
                          ? s >= all.size() * 9 / 10
                          : recipe.hold_out == HoldOut::spread && s % 10 == 9;
    (held ? held_out : sentences).push_back(std::move(all[s]));
  }
  if (std::error_code error;
      !std::filesystem::create_directories(os::path_of(folder), error) && error)
    throw FileError("create", folder, os::number_of(error));
  for (const auto name : {words_file, pos_file, entities_file})
    store::check_writable(os::in_folder(folder, name));

  const Trainers trainers(recipe);
  const Models models = trainers.without(sentences, 0, 0, "");
  const tagger::Model entities = trainers.of_entities(sentences);
  store::write_file(os::in_folder(folder, words_file), models.fast_bytes());
  store::write_file(os::in_folder(folder, pos_file), store::gzipped(models.pos().bytes()));
  store::write_file(os::in_folder(folder, entities_file), store::gzipped(entities.bytes()));
  if (recipe.hold_out == HoldOut::none) return std::nullopt;
  return score(Models::load(folder), held_out);
}

}  // namespace markova::segment
