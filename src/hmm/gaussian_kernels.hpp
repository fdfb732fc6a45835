#pragma once

#include "markova/hmm/emission.hpp"

namespace markova::hmm {

/// One Gaussian for each state, with the states along the rows of each matrix. Everything is taken
/// about the state's own mean, so that no digits are lost to an offset.
struct GaussianLanes {
  bool diagonal = true;
  Matrix<double> means;  ///< [columns, states]
  /// The inverse of the covariance's Cholesky factor: its diagonal, or its lower triangle by rows.
  Matrix<double> whitening;
  Matrix<double> constants;  ///< [1, states]: the log-density at the mean, plus the log weight.

  /// How many rows of statistics it has: the weight, the differences and their products.
  [[nodiscard]] std::size_t moments() const { return 1 + means.rows() + whitening.rows(); }
};

/// The frames have no missing value.
void gaussian_densities(const GaussianLanes& gaussians, Frames frames, Rows<double> out);
void add_moments(const GaussianLanes& gaussians, Frames frames, Rows<const double> weights,
                 Rows<double> moments);

/// `parts` holds a block of `total.rows()` rows of log-densities for each component. Writes their
/// log-sum; with `weights`, it then turns each part into its share of those.
void mix(Rows<double> parts, Rows<double> total, Rows<const double> weights = {});

}  // namespace markova::hmm
