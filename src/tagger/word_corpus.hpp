#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "markova/corpus/batch.hpp"

namespace markova::tagger {

/// Segmented text, held until its word list is known.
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

  using Next = std::function<std::optional<int>(corpus::Batch&)>;
  /// Calls `visit(list, next)` for each fold, where `next` fills a batch and gives its group until
  /// there is none. The last fold is `holdout`, maybe empty, with the whole list. Empties the
  /// corpus.
  void drain(std::optional<int> holdout,
             const std::function<void(const std::string&, const Next&)>& visit);

 private:
  struct Sentence {
    std::size_t begin, end;
    float weight;
    int group;
  };

  template <class Visit>
  void for_each_word(const Sentence& sentence, const Visit& visit) const;

  std::string given_;
  std::string text_;  ///< Each word is followed by a NUL.
  std::vector<Sentence> sentences_;
};

}  // namespace markova::tagger
