#include <gmock/gmock.h>

#include <cmath>

#include "corpus/show.hpp"

namespace markova::corpus {
namespace {

TEST(Batch, IsBuiltByHandAndPlacesErrors) {
  Batch batch;
  batch.sequences_before = 2;
  batch.add_cell("a");
  EXPECT_TRUE(batch.values.empty());
  batch.add_cell("b", 0.5);
  batch.add_label("X");
  batch.end_token();
  batch.end_sequence(2);
  batch.end_sequence();
  EXPECT_EQ(show(batch), "[a,b=0.5>X]*2\n\n");
  EXPECT_STREQ(batch.error_at(0, "bad", "").what(), "sequence 2, position 0: bad");

  batch.end_token();
  for (const double value : {std::nan(""), HUGE_VAL, 1e39}) {
    EXPECT_THAT([&] { batch.add_cell("c", value); },
                testing::ThrowsMessage<InputError>(
                    testing::StartsWith("sequence 4, position 1: attribute 'c'")));
  }
  EXPECT_THROW(batch.end_sequence(-1), InputError);

  batch.clear();
  EXPECT_EQ(batch.tokens() + batch.sequences() + batch.values.size(), 0U);
}

}  // namespace
}  // namespace markova::corpus
