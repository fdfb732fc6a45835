#include "hmm/joint.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "markova/chain/inference.hpp"

// tests/python/test_hmm.py holds whole fits of long sequences to hmmlearn's.

namespace markova::hmm {
namespace {

const MarkovChain weather({0.2, 0.3, 0.5}, {0.8, 0.15, 0.05, 0.1, 0.7, 0.2, 0.3, 0.1, 0.6});

Matrix<double> noise(std::size_t rows, double scale) {
  Random random(7);
  Matrix<double> node(rows, 3);
  for (double& value : node.view().flat()) value = scale * random.normal();
  return node;
}

TEST(Joint, GivesTheWholeSequencesMarginalsAndBestState) {
  const Matrix<double> node = noise(1001, 2);
  const chain::Lattice<double> whole{node.view(), &weather.edges(), weather.log_start()};
  chain::Workspace<double> scratch;
  Matrix<double> chances(1001, 3);
  ASSERT_TRUE(std::isfinite(marginals(whole, {chances.view()}, scratch)));
  std::vector<chain::Label> path(1001);
  ASSERT_TRUE(chain::viterbi<double>(whole, path, scratch));
  for (std::size_t t = 100; t <= 900; t += 100) {
    const Rows<const double> around = node.view().slice(t - 100, t + 101);
    const Joint all = joint_within(around, weather, Paths::all).value();
    const Joint best = joint_within(around, weather, Paths::best).value();
    for (std::size_t k = 0; k < 3; ++k) {
      EXPECT_NEAR(std::exp(all.first[k] + all.end[k]), chances[t][k], 1e-11);
      EXPECT_EQ(best.end[k] == 0, path[t] == k);
    }
  }
}

TEST(Joint, IsNotMadeWhileTheChainRemembers) {
  EXPECT_FALSE(joint_within(noise(21, 0.01).view(), weather, Paths::all));
  const MarkovChain even({0.5, 0.5}, {0.5, 0.5, 0.5, 0.5});
  EXPECT_TRUE(joint_within(Matrix<double>(1, 2).view(), even, Paths::all));
  EXPECT_FALSE(joint_within(Matrix<double>(1, 2).view(), even, Paths::best));  // A tie.
  EXPECT_FALSE(mixes({{1, 0}, {0.5, 0.5, 0, 1}}));
}

}  // namespace
}  // namespace markova::hmm
