#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "markova/chain/inference.hpp"
#include "markova/tagger/model.hpp"

namespace markova::segment {

/// Scores characters with labels that mark words. It never changes.
class WordModel {
 public:
  /// What one thread needs to apply the model.
  class Scorer {
   public:
    virtual ~Scorer() = default;
    /// Fills `node` [characters, labels] and returns the rest of the lattice, valid until the next
    /// call.
    virtual chain::Lattice<float> score(std::u32string_view text,
                                        std::span<const std::uint32_t> breaks,
                                        Rows<float> node) = 0;
  };

  virtual ~WordModel() = default;
  [[nodiscard]] virtual std::unique_ptr<Scorer> scorer() const = 0;
  [[nodiscard]] virtual const chain::Rules& rules() const = 0;
  [[nodiscard]] virtual bool has_list() const = 0;
  /// Whether the word is in the model's list.
  [[nodiscard]] virtual bool knows(std::u32string_view word) const = 0;
};

/// Throws an InputError unless it tags plain characters with labels that mark words.
void check_marks_words(const tagger::Model& model);
/// Such a tagger, as it is.
[[nodiscard]] std::unique_ptr<WordModel> plain_word_model(const tagger::Model& model);

}  // namespace markova::segment
