#include "text/string_table.hpp"

#include <gtest/gtest.h>

#include <string>

namespace markova::text {
namespace {

// Model files hold these numbers, so the definition may never change.
TEST(Fingerprint, FollowsItsDefinitionAtEveryLengthAndCut) {
  constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;
  std::string string;
  for (__uint128_t sum = 0, power = 1; string.size() < 40;
       power = power * 0x0b7e151628aed2a7 % prime) {
    const auto byte = static_cast<unsigned char>(string.size() * 37);
    string.push_back(static_cast<char>(byte));
    sum = (sum + (byte + 1) * power) % prime;
    for (std::size_t cut = 0; cut <= string.size(); ++cut) {
      EXPECT_EQ(piece_of(string.substr(0, cut)).then(piece_of(string.substr(cut))).fingerprint,
                sum);
    }
  }
}

TEST(StringTable, NumbersByFirstAppearanceAndSelects) {
  StringTable table;
  for (Id id = 0; id < 10'000; ++id) ASSERT_EQ(table.intern(std::to_string(id % 5000)), id % 5000);
  const StringTable chosen = table.select(std::vector<Id>{4999, 7});
  EXPECT_EQ(chosen.index()[0], "4999");
  EXPECT_EQ(chosen.index().find(fingerprint("7")), 1);
  EXPECT_EQ(chosen.index().find(fingerprint("8")), no_id);
}

}  // namespace
}  // namespace markova::text
