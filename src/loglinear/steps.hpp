#pragma once

#include "loglinear/lattice_maker.hpp"

// Normalising each step by itself, as a maximum-entropy Markov model does.

namespace markova::loglinear {

/// Adds to `scores` those of the moves from `previous` into the stretch's token t.
void add_moves_from(Label previous, const Layout& layout, const Stretch& stretch, std::size_t t,
                    Weights weights, float* scores);

/// Takes each step's normaliser off the node scores of the position before, since it depends on
/// the previous label alone. The lattice's log Z is then 0, and shared edges stay shared.
class StepNormaliser {
 public:
  /// Both must outlive it.
  StepNormaliser(const Layout& layout, const float* weights);

  /// Returns what was taken off each node for the step after it, valid until the next call.
  Rows<const float> fold(const Stretch& stretch, Rows<float> node);

 private:
  void normalisers(const Stretch& stretch, std::size_t t, Rows<const float> node, float* out);

  const Layout& layout_;
  Weights weights_;
  std::vector<double> excess_;  ///< Per move: exp(weight) - 1.
  Matrix<float> folded_, chances_, row_;
};

}  // namespace markova::loglinear
