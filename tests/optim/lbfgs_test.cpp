#include "optim/lbfgs.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "support/simd.hpp"

namespace markova::optim {
namespace {

TEST(Lbfgs, FindsRosenbrocksMinimum) {
  test::on_every_target([] {
    const auto valley = [](std::span<const float> x, std::span<float> gradient) {
      const double off = x[1] - double{x[0]} * x[0];
      gradient[0] = static_cast<float>(-400 * x[0] * off - 2 * (1 - x[0]));
      gradient[1] = static_cast<float>(200 * off);
      return 100 * off * off + std::pow(1 - x[0], 2);
    };
    std::vector<float> x = {-1.2F, 1};
    minimise({valley, 0, std::vector<float>(2, 1)}, x, {}, Threads(1), {});
    EXPECT_NEAR(x[0], 1, 1e-3);
    EXPECT_NEAR(x[1], 1, 1e-3);
  });
}

// The minimum of a/2 (x - c)^2 + |x| is c moved 1/a towards zero.
TEST(Lbfgs, WithL1GivesTheSoftThresholdAndExactZeros) {
  const auto curvature = [](std::size_t i) { return 1.0 + static_cast<double>(i % 5); };
  const auto centre = [](std::size_t i) { return 0.11 * (static_cast<double>(i) - 18); };
  const auto bowl = [&](std::span<const float> x, std::span<float> gradient) {
    double value = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      gradient[i] = static_cast<float>(curvature(i) * (x[i] - centre(i)));
      value += curvature(i) / 2 * std::pow(x[i] - centre(i), 2);
    }
    return value;
  };
  test::on_every_target([&] {
    for (const std::size_t memories : {6, 0}) {
      std::vector<float> x(37);
      const auto outcome = minimise({bowl, 1, std::vector<float>(37, 1)}, x,
                                    {.memories = memories, .delta = 0}, Threads(1), {});
      EXPECT_EQ(outcome.stop, Stop::converged);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const double left = std::max(std::abs(centre(i)) - 1 / curvature(i), 0.0);
        EXPECT_NEAR(x[i], std::copysign(left, centre(i)), left == 0 ? 0 : 2e-3);
      }
    }
  });
}

}  // namespace
}  // namespace markova::optim
