#include "tagger/word_corpus.hpp"

#include <fmt/core.h>

#include "base/threads.hpp"
#include "markova/labels/spans.hpp"
#include "text/characters.hpp"

namespace markova::tagger {
namespace {

/// Makes the words those of all ranks, each found in the folds where any rank has it.
void unite(text::StringTable& words, std::vector<unsigned>& found_in, const Ranks& ranks) {
  const Buffer<text::Id> numbers = words.unite(ranks);
  std::vector<unsigned> own(words.size());
  for (text::Id id = 0; id < found_in.size(); ++id)
    own[numbers.empty() ? id : numbers[id]] = found_in[id];
  found_in = own;
  for (std::size_t root = 0; root < ranks.size(); ++root) {
    std::vector<unsigned> told = own;
    ranks.share(told, root);
    std::ranges::transform(told, found_in, found_in.begin(), std::bit_or{});
  }
}

}  // namespace

void WordCorpus::add(const corpus::Batch& batch, int group) {
  std::vector<labels::Tag> tags;
  std::vector<labels::Span> words;
  std::string spelling;
  for (std::size_t s = 0; s < batch.sequences(); ++s) {
    const std::size_t first = batch.first_token[s];
    tags.clear();
    for (std::size_t t = first; t < batch.first_token[s + 1]; ++t) {
      const std::string_view label = batch.view(batch.labels[t]);
      const auto tag = labels::parse_tag(label);
      if (!tag || tag->role == labels::Role::outside || !tag->type.empty()) {
        throw batch.error_at(
            t, fmt::format("the label '{}' is no place in a word", label),
            "give characters with B, M, E and S, or words with --format segmented");
      }
      tags.push_back(*tag);
    }
    if (tags.empty() || batch.weights[s] == 0) continue;
    labels::find_spans(tags, words);
    const std::size_t begin = text_.size();
    for (const labels::Span& word : words) {
      spelling.clear();
      for (std::size_t t = word.begin; t < word.end; ++t) spelling += batch.column(first + t, 0);
      if (!spelling.empty()) text_.push_back(words_.intern(spelling));
    }
    sentences_.push_back({begin, text_.size(), batch.weights[s], group});
  }
}

void WordCorpus::drain(std::optional<int> holdout, const Ranks& ranks,
                       const std::function<void(const std::string&, const Next&)>& visit) {
  constexpr std::size_t folds = 10;
  const std::size_t trained =
      std::stable_partition(sentences_.begin(), sentences_.end(),
                            [&](const Sentence& one) { return one.group != holdout; }) -
      sentences_.begin();
  const auto bounds = [&](std::size_t fold) {
    return fold < folds ? part(trained, folds, fold) : std::pair(trained, sentences_.size());
  };
  text::StringTable words;
  std::vector<text::Id> masked(words_.size(), text::no_id);
  std::vector<unsigned> found_in;  // Per word, a bit for each fold.
  for (std::size_t fold = 0; fold < folds; ++fold) {
    for (auto [s, last] = bounds(fold); s < last; ++s) {
      for (const text::Id word : words_of(sentences_[s])) {
        if (masked[word] == text::no_id)
          masked[word] = words.intern(text::each_changed(words_.index()[word], text::masked));
        found_in.resize(words.size());
        found_in[masked[word]] |= 1U << fold;
      }
    }
  }
  if (!ranks.alone()) unite(words, found_in, ranks);
  if (!given_.empty() && !given_.ends_with('\n')) given_ += '\n';
  std::string list;
  for (std::size_t fold = 0; fold <= folds; ++fold) {
    list = given_;
    for (text::Id id = 0; id < words.size(); ++id) {
      if (found_in[id] != 1U << fold) list.append(words.index()[id]).push_back('\n');
    }
    std::pair<std::size_t, std::size_t> left = bounds(fold);
    visit(list, [&](corpus::Batch& batch) -> std::optional<int> {
      auto& [s, last] = left;
      if (s == last) return std::nullopt;
      batch.clear();
      const int group = sentences_[s].group;
      for (; s < last && sentences_[s].group == group && batch.tokens() < 4096; ++s) {
        for (const text::Id word : words_of(sentences_[s])) {
          batch.add_cell(words_.index()[word]);
          batch.end_token();
        }
        batch.end_sequence(sentences_[s].weight);
      }
      batch.spell_out();
      return group;
    });
  }
  *this = WordCorpus(std::move(list));
}

}  // namespace markova::tagger
