#pragma once

#include <memory>
#include <span>
#include <vector>

#include "markova/chain/chain.hpp"
#include "markova/corpus/batch.hpp"
#include "markova/tagger/model.hpp"

namespace markova::tagger {

struct TagOptions {
  chain::Decoder decoder = chain::Decoder::viterbi;
  chain::Constraints constraints;  ///< Beside the model's own.
  /// Whether a batch's labels, which may be partial, say what each token is allowed.
  bool given = false;
};

/// Per token of a batch.
struct Tagging {
  Buffer<Label> labels;
  Matrix<float> marginals;  ///< [tokens, labels]: P(label), if asked for.
};

/// Applies a model. It holds scratch, so each thread has its own. Attributes that the model lacks
/// are ignored. Too few columns, or constraints that cannot be met, are an InputError.
class Tagger {
 public:
  explicit Tagger(Model model, const TagOptions& options = {});
  /// One for another thread, which shares what this one has prepared.
  Tagger(const Tagger& other);
  Tagger(Tagger&&) noexcept;
  Tagger& operator=(Tagger&&) noexcept;
  ~Tagger();

  [[nodiscard]] const Model& model() const;
  [[nodiscard]] const TagOptions& options() const;

  void tag(const corpus::Batch& batch, Tagging& out, bool with_marginals = false);

  /// Everything about one sequence's labellings, valid until the tagger is next used.
  [[nodiscard]] chain::Distribution<float>& distribution(const corpus::Batch& batch,
                                                         std::size_t sequence);
  /// The scores of all sequences at once, with breaks between them; valid as long.
  [[nodiscard]] const chain::Lattice<float>& lattice(const corpus::Batch& batch);
  /// A sequence's distribution to keep, and in `double`.
  [[nodiscard]] chain::Chain chain(const corpus::Batch& batch, std::size_t sequence);

  /// For a generative model, whatever the constraints: log P(tokens, labels) if the batch has
  /// labels, summed over the paths that partial ones allow, and otherwise log P(tokens).
  [[nodiscard]] double log_joint(const corpus::Batch& batch, std::size_t sequence);

  /// The features that the sequence can have, each with its expected count for a weight.
  [[nodiscard]] std::vector<Feature> expectations(const corpus::Batch& batch, std::size_t sequence);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

/// Runs `work`, and places a NoLegalPath from it at a sequence.
template <class Work>
auto at_sequence(const corpus::Batch& batch, std::size_t sequence, const Work& work) {
  try {
    return work();
  } catch (const chain::NoLegalPath& error) {
    throw batch.error_at(batch.first_token[sequence], error.what(), "loosen them");
  }
}

}  // namespace markova::tagger
