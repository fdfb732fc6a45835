#include "base/threads.hpp"

#include <gmock/gmock.h>

#include <array>
#include <numeric>

#include "markova/base/error.hpp"

namespace markova {
namespace {

TEST(Threads, SumCoversEveryItemOnce) {
  constexpr std::size_t size = 160'000;
  for (const std::size_t count : {1, 2, 7}) {
    const auto total = Threads(count).sum(size, [](std::size_t first, std::size_t items) {
      return std::array{items * (2 * first + items - 1) / 2};
    });
    EXPECT_EQ(total[0], size * (size - 1) / 2);
  }
}

TEST(Threads, PipelineKeepsOrderAndReportsTheFirstFault) {
  for (const std::size_t count : {1, 4}) {
    const Threads threads(count);
    std::vector<int> items(threads.slots());
    std::vector<int> seen;
    int next = 0;
    const auto run = [&] {
      threads.pipeline([&](std::size_t slot) { return (items[slot] = next++) < 500; },
                       [&](std::size_t slot) {
                         if (items[slot] >= 300) throw Error(std::to_string(items[slot]));
                       },
                       [&](std::size_t slot) { seen.push_back(items[slot]); });
    };
    EXPECT_THAT(run, testing::ThrowsMessage<Error>(testing::StrEq("300")));
    std::vector<int> expected(300);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(seen, expected);
  }
}

}  // namespace
}  // namespace markova
