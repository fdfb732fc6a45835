#pragma once

#include "markova/chain/distribution.hpp"
#include "markova/segment/segmenter.hpp"
#include "segment/index.hpp"
#include "segment/units.hpp"
#include "segment/word_model.hpp"

namespace markova::segment {

/// Finds the words of one piece of text: by the rules of `Units`, then the dictionary's forced
/// entries, then the model, which also judges the soft entries.
class Cutter {
 public:
  explicit Cutter(const WordModel& model);

  /// `text` is not empty, and it and the dictionary outlive the calls below.
  void cut(std::u32string_view text, const Request& request);

  /// Adds the words and, if `tagged`, the tags that the dictionary gives.
  void list(std::vector<Token>& words, bool tagged);
  void add_confidence(std::span<Token> words);
  /// Adds the known words that `mode` asks for beside the `words` from `first` on.
  void add_known(Mode mode, std::vector<Token>& words, std::size_t first) const;

 private:
  using Match = Matches::Match;

  void decode();
  void choose(std::size_t begin, const Match& match);
  void choose_forced();
  [[nodiscard]] bool choose_soft();
  [[nodiscard]] bool split_banned();
  void split_unknown();

  [[nodiscard]] const Match* entry_of(const Token& word) const;
  [[nodiscard]] bool is_free(std::size_t begin, std::size_t end) const;
  [[nodiscard]] bool is_known(std::size_t begin, std::size_t end) const;
  [[nodiscard]] std::size_t end_of_word(std::size_t begin) const;
  [[nodiscard]] float chance_of_cut(std::size_t t);

  const WordModel& model_;
  std::unique_ptr<WordModel::Scorer> scorer_;
  std::vector<std::uint8_t> opens_;  ///< Per label: whether it starts a word.

  std::u32string_view text_;

  const Dictionary::Index* index_ = nullptr;
  Units units_;
  Matches matches_;
  std::vector<const Match*>
      chosen_;                       ///< Per position, if there are matches: the entry that begins.
  std::vector<std::uint8_t> taken_;  ///< Per character: whether no further entry may cover it.
  std::vector<std::uint8_t> held_;   ///< Per gap: whether it lies inside a chosen entry.

  Matrix<float> node_, marginals_;
  chain::Lattice<float> lattice_;
  bool legal_ = true;    ///< Whether the lattice has a path.
  bool summed_ = false;  ///< Whether `marginals_` is of this text.
  Buffer<chain::Label> path_;
  Buffer<std::uint8_t> starts_;  ///< Per gap: whether it is cut.
  Buffer<std::uint32_t> ends_;
  chain::Workspace<float> workspace_;
  chain::Distribution<float> distribution_;
};

}  // namespace markova::segment
