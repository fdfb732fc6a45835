#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/ranks.hpp"
#include "markova/corpus/batch.hpp"
#include "text/string_table.hpp"

namespace markova::tagger {

/// Segmented text, held as numbered words until its word list is known.
///
/// A model that found every word of its training data in the list would trust the list blindly and
/// never see a new word. So the text is cut into folds, and each is shown the words of the others.
class WordCorpus {
 public:
  /// `given` has a word a line, and is shown to every fold.
  explicit WordCorpus(std::string given) : given_(std::move(given)) {}

  /// Takes characters whose labels mark words.
  void add(const corpus::Batch& batch, int group);

  [[nodiscard]] bool empty() const { return sentences_.empty(); }
  /// The most memory that it takes, as it grows.
  [[nodiscard]] std::size_t bytes() const {
    return 8 * text_.size() + 100 * words_.size() + 2 * sizeof(Sentence) * sentences_.size();
  }

  using Next = std::function<std::optional<int>(corpus::Batch&)>;
  /// Calls `visit(list, next)` for each fold, where `next` fills a batch and gives its group until
  /// there is none. The last fold is `holdout`, maybe empty, with the whole list. Empties the
  /// corpus. A fold has a tenth of each rank's sentences.
  void drain(std::optional<int> holdout, const Ranks& ranks,
             const std::function<void(const std::string&, const Next&)>& visit);

 private:
  struct Sentence {
    std::size_t begin, end;
    float weight;
    int group;
  };

  [[nodiscard]] std::span<const text::Id> words_of(const Sentence& sentence) const {
    return std::span(text_).subspan(sentence.begin, sentence.end - sentence.begin);
  }

  std::string given_;
  text::StringTable words_;
  Buffer<text::Id> text_;
  std::vector<Sentence> sentences_;
};

}  // namespace markova::tagger
