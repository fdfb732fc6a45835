#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>

// One normal distribution at a time. A covariance is a matrix, or if diagonal a single column.

namespace markova::hmm {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The lower Cholesky factor, in the same form; nothing unless it is symmetric and positive
/// definite.
[[nodiscard]] std::optional<MatrixXd> root_of(const MatrixXd& covariance);
[[nodiscard]] MatrixXd inverse_of_root(const MatrixXd& root);
[[nodiscard]] double log_determinant_of_root(const MatrixXd& root);
/// a * b', or its diagonal if `like` is a single column.
[[nodiscard]] MatrixXd outer(const VectorXd& a, const VectorXd& b, const MatrixXd& like);

/// The nearest covariance that is at least `floor` in every direction, which is the most likely one
/// under that constraint.
[[nodiscard]] MatrixXd floored(const MatrixXd& covariance, const VectorXd& floor);

/// What a frame with missing values says. `difference` is from the mean, with NaN in the gaps.
struct Completion {
  Completion(const VectorXd& difference, const MatrixXd& covariance);

  double log_density = 0;  ///< Of the values that are there.
  VectorXd first;          ///< The expected difference,
  MatrixXd second;         ///< and its expected product with itself.
};

}  // namespace markova::hmm
