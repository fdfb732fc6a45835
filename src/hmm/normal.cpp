#include "hmm/normal.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <numbers>
#include <vector>

namespace markova::hmm {

std::optional<MatrixXd> root_of(const MatrixXd& covariance) {
  if (covariance.cols() == 1)
    return covariance.minCoeff() > 0 ? std::optional<MatrixXd>(covariance.cwiseSqrt())
                                     : std::nullopt;
  const Eigen::LLT<MatrixXd> factors(covariance);
  if (factors.info() != Eigen::Success || !covariance.isApprox(covariance.transpose(), 1e-6))
    return std::nullopt;
  return MatrixXd(factors.matrixL());
}

MatrixXd inverse_of_root(const MatrixXd& root) {
  if (root.cols() == 1) return root.cwiseInverse();
  return root.triangularView<Eigen::Lower>().solve(MatrixXd::Identity(root.rows(), root.rows()));
}

double log_determinant_of_root(const MatrixXd& root) {
  return root.cols() == 1 ? root.array().log().sum() : root.diagonal().array().log().sum();
}

MatrixXd outer(const VectorXd& a, const VectorXd& b, const MatrixXd& like) {
  return like.cols() == 1 ? MatrixXd(a.cwiseProduct(b)) : MatrixXd(a * b.transpose());
}

MatrixXd floored(const MatrixXd& covariance, const VectorXd& floor) {
  if (covariance.cols() == 1) return covariance.cwiseMax(floor);
  const MatrixXd scale = floor.cwiseSqrt() * floor.cwiseSqrt().transpose();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> parts(covariance.cwiseQuotient(scale));
  // Further below the largest eigenvalue, rounding could make the result indefinite.
  const double least = std::max(1.0, 1e-13 * parts.eigenvalues().maxCoeff());
  if (parts.eigenvalues().minCoeff() >= least) return covariance;
  const MatrixXd half =
      parts.eigenvectors() * parts.eigenvalues().cwiseMax(least).cwiseSqrt().asDiagonal();
  return (half * half.transpose()).cwiseProduct(scale);
}

Completion::Completion(const VectorXd& difference, const MatrixXd& covariance) {
  std::vector<Eigen::Index> seen;
  for (Eigen::Index d = 0; d < difference.size(); ++d) {
    if (!std::isnan(difference[d])) seen.push_back(d);
  }
  const bool diagonal = covariance.cols() == 1;
  const MatrixXd root =
      root_of(diagonal ? MatrixXd(covariance(seen, Eigen::all)) : MatrixXd(covariance(seen, seen)))
          .value();
  const MatrixXd inverse = inverse_of_root(root);
  const VectorXd known = difference(seen);
  const VectorXd white =
      diagonal ? VectorXd(inverse.cwiseProduct(known)) : VectorXd(inverse * known);
  log_density =
      -(white.squaredNorm() + static_cast<double>(seen.size()) * std::log(2 * std::numbers::pi)) /
          2 -
      log_determinant_of_root(root);
  if (diagonal) {
    first = difference.array().isNaN().select(0, difference);
    second = difference.array().isNaN().select(covariance, first.cwiseAbs2());
    return;
  }
  const MatrixXd gain = inverse * covariance(seen, Eigen::all);
  first = gain.transpose() * white;
  second = covariance - gain.transpose() * gain + first * first.transpose();
}

}  // namespace markova::hmm
