#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "markova/hmm/fit.hpp"
#include "support/simd.hpp"

// tests/python/test_hmm.py holds the models to enumeration and to hmmlearn.

namespace markova::hmm {
namespace {

TEST(Gaussian, DensitiesAndEstimatesFollowTheirFormulasOnEveryTarget) {
  const std::vector<double> values = {1, 2, 3, 1, 0,
                                      0, 2, 5, 4, 2};  // Five frames: a tile and a bit.
  const Frames frames{values.data(), 5, 2};
  test::on_every_target([&] {
    for (const std::size_t states : {1, 5, 19}) {
      for (const std::size_t mixtures : {1, 2}) {
        Parameters given;
        for (std::size_t c = 0; c < states * mixtures; ++c)
          given["covariances"].insert(given["covariances"].end(), {2, 1, 1, 2});
        const auto emission =
            Family{"gaussian", states, 2, mixtures, "full"}.emission()->with(given);
        Matrix<double> out(5, states);
        emission->log_densities(frames, out.view());
        for (std::size_t t = 0; t < 5; ++t) {
          const double x = frames[t][0];
          const double y = frames[t][1];
          EXPECT_NEAR(out[t][states - 1],
                      -(x * x - x * y + y * y) / 3 - std::log(2 * std::numbers::pi * std::sqrt(3)),
                      1e-12);
        }
        std::vector<double> statistics;
        emission->accumulate(frames, Matrix<double>(5, states, 1).view(), statistics);
        const Parameters fitted = emission->estimate(statistics, {});
        EXPECT_NEAR(fitted.at("means").back(), 2, 1e-12);
        EXPECT_NEAR(fitted.at("covariances").back(), 2.8, 1e-12);
        EXPECT_NEAR(fitted.at("covariances")[1], 0.6, 1e-12);
      }
    }
  });
}

}  // namespace
}  // namespace markova::hmm
