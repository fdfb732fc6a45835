#pragma once

#include "loglinear/steps.hpp"
#include "markova/chain/distribution.hpp"
#include "markova/tagger/model.hpp"

namespace markova::tagger {

/// Weights of any kind of model under some constraints, ready to score with. It never changes.
struct Scoring {
  /// `layout` and `weights` must outlive it.
  Scoring(Kind kind, const loglinear::Layout& layout, const float* weights,
          std::vector<std::string> labels, const chain::Constraints& constraints);

  Kind kind;
  const loglinear::Layout& layout;
  const float* weights;
  chain::Rules rules;
  chain::Edges<float> edges;
};

/// Makes the lattices of a `Scoring`. It holds scratch, so each thread has its own.
class Lattices {
 public:
  explicit Lattices(std::shared_ptr<const Scoring> scoring);

  [[nodiscard]] const chain::Rules& rules() const { return scoring_->rules; }

  /// Valid until the next call, as are the two below. `add_more` may add to the node scores.
  const chain::Lattice<float>& make(const loglinear::Stretch& stretch,
                                    const std::function<void(Rows<float>)>& add_more = {});
  /// The last lattice's node scores, which may be changed.
  [[nodiscard]] Rows<float> node() { return maker_.node(); }
  /// Of the last lattice, which must be one sequence.
  chain::Distribution<float>& distribution();

 private:
  std::shared_ptr<const Scoring> scoring_;
  loglinear::LatticeMaker maker_;
  const chain::Lattice<float>* lattice_ = nullptr;
  std::optional<loglinear::StepNormaliser> normaliser_;
  Rows<const float> folded_;
  chain::Distribution<float> distribution_;
};

}  // namespace markova::tagger
