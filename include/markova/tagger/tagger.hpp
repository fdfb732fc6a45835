#pragma once

#include <memory>
#include <span>

#include "markova/chain/inference.hpp"
#include "markova/corpus/batch.hpp"
#include "markova/tagger/model.hpp"

namespace markova::tagger {

/// Per token of a batch.
struct Tagging {
  Buffer<Label> labels;     ///< The most probable labelling of each sequence.
  Matrix<float> marginals;  ///< [tokens, labels]: P(label), if asked for.
};

/// Applies a model. It holds scratch, so each thread has its own.
class Tagger {
 public:
  explicit Tagger(Model model);
  Tagger(Tagger&&) noexcept;
  Tagger& operator=(Tagger&&) noexcept;
  ~Tagger();

  [[nodiscard]] const Model& model() const;

  /// Attributes that the model lacks are ignored. Too few columns are an InputError.
  void tag(const corpus::Batch& batch, Tagging& out, bool with_marginals = false);

  /// log P(labels | the sequence), with one label for each of its tokens.
  [[nodiscard]] double log_probability(const corpus::Batch& batch, std::size_t sequence,
                                       std::span<const Label> labels);

  /// The scores of the sequences [first, last), valid until the tagger is next used.
  [[nodiscard]] const chain::Lattice<float>& lattice(const corpus::Batch& batch, std::size_t first,
                                                     std::size_t last);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace markova::tagger
