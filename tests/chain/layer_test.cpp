#include "markova/chain/layer.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "markova/base/error.hpp"

// tests/python/test_layer.py holds the layer to the enumeration of all paths.

namespace markova::chain {
namespace {

using testing::ElementsAre;

// Equal neighbours score 1. The second row has a hole, and the third is empty.
TEST(Layer, JoinsTheNeighboursOfAHole) {
  const std::vector<double> table = {1, 0, 0, 1, 0, 0, 0, 0};
  const std::vector<double> node = {1, 0, 0, 0.5, 2, 0};
  const std::array mask = {true, true, true, true, false, true, false, false, false};
  const std::vector<std::int64_t> tags = {0, unknown_label, 0};
  const PaddedBatch<double> batch{.rows = 3,
                                  .length = 3,
                                  .node = {node.data(), {0, 2, 1}},
                                  .mask = {mask.data(), {3, 1}},
                                  .tags = {tags.data(), {0, 1}}};
  const Layer<double> layer(2, table);
  std::vector<double> value(3), by_node(18), by_table(24);
  layer.sums(batch, {value, by_node, by_table});
  EXPECT_THAT(value, testing::Pointwise(testing::DoubleNear(1e-6), {-0.387645, -0.210998, 0.0}));
  EXPECT_EQ(by_node[8], 0);
  constexpr auto out = ignored_label;
  EXPECT_THAT(layer.decode(batch), ElementsAre(0, 0, 0, 0, out, 0, out, out, out));
}

TEST(SavedLayer, DecodesUnderItsConstraints) {
  const Rules rules({"O", "B-X", "I-X"}, {.scheme = labels::Scheme::iob2});
  const SavedLayer saved =
      SavedLayer::from(SavedLayer{3, table_of(rules), rules.names()}.bytes(), "memory");
  EXPECT_EQ(saved.names, rules.names());
  std::vector<float> scores = {0, 1, 9, 0, 0, 9, 50, 0, 0, 0, 1, 9};
  EXPECT_THAT(saved.layer().decode(scores), ElementsAre(1, 2, 0, 1));
  EXPECT_THROW(std::ignore = saved.layer().decode(std::span(scores).first(4)), Error);
  scores[4] = NAN;
  EXPECT_THAT([&] { std::ignore = saved.layer().decode(scores); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("position 1")));
}

}  // namespace
}  // namespace markova::chain
