#include "hmm/joint.hpp"

#include <Eigen/Core>
#include <cmath>

namespace markova::hmm {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

bool has_rank_one(const MatrixXd& matrix) {
  for (Index i = 1; i < matrix.cols(); ++i) {
    const double ratio = matrix(0, i) / matrix(0, 0);
    if (!((matrix.col(i) - ratio * matrix.col(0)).array().abs() <= 1e-12 * matrix.col(i).array())
             .all())
      return false;
  }
  return true;
}

// reach(j, i) weighs the paths between state j at the middle row and state i some rows away,
// without the densities of those two rows. For one row further, with max for sum on best paths:
//   reach'(j, i) = sum_k reach(j, k) * density[k] * outwards(k, i)
// Once its columns are proportional, each is what that whole side says of j, up to a factor.
// The result is its logarithm, or empty if the rows run out first.
ArrayXd log_message(Rows<const double> log_densities, const MatrixXd& outwards, Index direction,
                    Paths paths) {
  const Index states = outwards.rows();
  const auto middle = static_cast<Index>(log_densities.rows() / 2);
  MatrixXd reach = outwards;
  MatrixXd next(states, states);
  for (Index distance = 1; !has_rank_one(reach); ++distance) {
    if (distance > middle) return {};
    const double* row = log_densities[middle + direction * distance];
    const double top = *std::max_element(row, row + states);
    if (!std::isfinite(top)) return {};
    next.setZero();
    for (Index k = 0; k < states; ++k) {
      const double density = std::exp(row[k] - top);
      for (Index i = 0; density > 0 && i < states; ++i) {
        const auto term = reach.col(k) * (density * outwards(k, i));
        if (paths == Paths::all) {
          next.col(i) += term;
        } else {
          next.col(i) = next.col(i).cwiseMax(term);
        }
      }
    }
    reach = next * (1 / next.maxCoeff());
  }
  return reach.col(0).array().log();
}

double log_sum(const ArrayXd& logs) {
  return logs.maxCoeff() + std::log((logs - logs.maxCoeff()).exp().sum());
}

}  // namespace

bool mixes(const MarkovChain& chain) { return std::ranges::min(chain.transitions()) >= 1e-90; }

std::optional<Joint> joint_within(Rows<const double> log_densities, const MarkovChain& chain,
                                  Paths paths) {
  const auto states = static_cast<Index>(chain.states());
  const MatrixXd into = Eigen::Map<const MatrixXd>(chain.transitions().data(), states, states);
  const ArrayXd past = log_message(log_densities, into, -1, paths);
  if (past.size() == 0) return {};
  const ArrayXd future = log_message(log_densities, into.transpose(), 1, paths);
  ArrayXd first = past + Eigen::Map<const ArrayXd>(log_densities[log_densities.rows() / 2], states);
  if (future.size() == 0 || !std::isfinite(first.maxCoeff())) return {};
  first -= first.maxCoeff();
  first -= log_sum(first);
  const ArrayXd both = first + future;
  if (paths == Paths::all) {
    const ArrayXd end = future - log_sum(both);
    return Joint{{end.begin(), end.end()}, {first.begin(), first.end()}};
  }
  Index best = 0;
  if (const double top = both.maxCoeff(&best); (both > top - 1e-6).count() > 1) return {};
  std::vector<double> only(states, -std::numeric_limits<double>::infinity());
  only[best] = 0;
  return Joint{only, only};
}

}  // namespace markova::hmm
