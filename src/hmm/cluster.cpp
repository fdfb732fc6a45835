// k-means, seeded as by Arthur and Vassilvitskii (2007).
#include "hmm/cluster.hpp"

#include <Eigen/Core>

namespace markova::hmm {

std::vector<std::int64_t> cluster(Frames frames, std::size_t count, Random& random,
                                  std::vector<double>* centres_out) {
  using Eigen::ArrayXd;
  using Eigen::Index;
  using Eigen::MatrixXd;
  const auto columns = static_cast<Index>(frames.columns);
  const auto frame = [&](std::size_t t) {
    return Eigen::Map<const ArrayXd>(frames[t].data(), columns);
  };
  const auto size = static_cast<Index>(std::min(frames.rows, 2000 + 20 * count));
  Eigen::ArrayXXd sample(columns, size);
  for (Index i = 0; i < size; ++i)
    sample.col(i) = frame(std::cmp_equal(size, frames.rows) ? i : random.below(frames.rows));
  const auto known = [](const auto& values) { return values.isNaN().select(0, values); };
  const ArrayXd present = (!sample.isNaN()).cast<double>().rowwise().sum().max(1);
  const ArrayXd mean = known(sample).rowwise().sum() / present;
  ArrayXd spread = (known(sample.colwise() - mean).square().rowwise().sum() / present).sqrt();
  spread = (spread > 1e-14 * mean.abs()).select(spread, 1);
  const MatrixXd points = known((sample.colwise() - mean).colwise() / spread);

  MatrixXd centres(columns, count);
  ArrayXd distances = ArrayXd::Constant(size, 1e300 / static_cast<double>(size));
  for (Index k = 0; k < centres.cols(); ++k) {
    centres.col(k) = points.col(
        static_cast<Index>(random.choose({distances.data(), static_cast<std::size_t>(size)})));
    distances = distances.min(
        (points.colwise() - centres.col(k)).colwise().squaredNorm().transpose().array());
  }
  const auto nearest = [&](const auto& point) {
    Index best = 0;
    (centres.colwise() - point).colwise().squaredNorm().minCoeff(&best);
    return best;
  };
  for (int round = 0; round < 10; ++round) {
    MatrixXd sums = centres * 1e-9;  // A centre without points stays.
    ArrayXd members = ArrayXd::Constant(centres.cols(), 1e-9);
    for (Index i = 0; i < size; ++i) {
      const Index k = nearest(points.col(i));
      sums.col(k) += points.col(i);
      members[k] += 1;
    }
    centres = sums.array().rowwise() / members.transpose();
  }
  if (centres_out) {
    const MatrixXd unscaled = (centres.array().colwise() * spread).colwise() + mean;
    centres_out->assign(unscaled.data(), unscaled.data() + unscaled.size());
  }
  std::vector<std::int64_t> guess(frames.rows);
  Eigen::VectorXd point(columns);
  for (std::size_t t = 0; t < frames.rows; ++t)
    guess[t] = nearest(point = known((frame(t) - mean) / spread));
  return guess;
}

}  // namespace markova::hmm
