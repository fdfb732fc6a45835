#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "markova/hmm/emission.hpp"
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

TEST(Categorical, DensitiesAreTheTablesLogarithmsOnEveryTarget) {
  constexpr std::size_t width = 600;  // The symbols 1 and 513 share a slot of the kernel's.
  const std::vector<double> symbols = {1, 513, 1, 1, std::nan(""), 0, 2, 513, 0};
  test::on_every_target([&] {
    for (const std::size_t states : {1, 5, 19}) {
      std::vector<double> table(states * width);
      for (std::size_t k = 0; k < states; ++k) {
        table[k * width + 1] = 1.0 / (k + 2);
        table[k * width + 513] = 1 - 1.0 / (k + 2);
        table[k * width + 2] = 1e-310;
      }
      const auto emission =
          Family{"categorical", states, width}.emission()->with({{"probabilities", table}});
      Matrix<double> out(symbols.size(), states);
      emission->log_densities({symbols.data(), symbols.size(), 1}, out.view());
      for (std::size_t t = 0; t < symbols.size(); ++t) {
        for (std::size_t k = 0; k < states; ++k) {
          EXPECT_DOUBLE_EQ(out[t][k],
                           std::isnan(symbols[t])
                               ? 0
                               : std::log(table[k * width + static_cast<std::size_t>(symbols[t])]));
        }
      }
    }
  });
}

}  // namespace
}  // namespace markova::hmm
