#include "store/container.hpp"

#include <gmock/gmock.h>

#include "markova/base/error.hpp"
#include "support/files.hpp"

namespace markova::store {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string sample() {
  const std::vector<int> numbers = {1, 2, 3};
  Packer packer;
  packer.add("numbers", numbers);
  return std::string(packer.pack({{"kind", "test"}}).view);
}

Container opened(std::string_view bytes) { return {Bytes::copy_of(bytes), "m"}; }

TEST(Container, GivesBackWhatWasPacked) {
  const Container file = opened(sample());
  EXPECT_EQ(file.description()["kind"], "test");
  EXPECT_THAT(file.array<int>("numbers"), testing::ElementsAre(1, 2, 3));
}

TEST(Container, RefusesEveryTruncationAndFlippedByte) {
  const std::string whole = sample();
  for (std::size_t at = 1; at < whole.size(); ++at) {
    EXPECT_THAT([&] { opened(whole.substr(0, at)); },
                ThrowsMessage<InputError>(HasSubstr("truncated")));
    std::string flipped = whole;
    flipped[at] ^= 0x10;
    EXPECT_THROW(opened(flipped), InputError) << at;
  }
}

TEST(Container, TellsForeignFromNewer) {
  std::string newer = sample();
  newer[16] = 99;
  EXPECT_THAT([&] { opened(newer); }, ThrowsMessage<InputError>(HasSubstr("upgrade markova")));
  EXPECT_THAT([&] { opened("a b\n"); },
              ThrowsMessage<InputError>(HasSubstr("not a markova model")));
}

TEST(File, ReplacingLeavesAMappedCopyWholeAndNoStrayFile) {
  const test::TempDir folder;
  const std::string old(5 << 20, 'a');
  write_file(folder.path("m"), old);
  const Bytes mapped = read_file(folder.path("m"));
  write_file(folder.path("m"), "new");
  EXPECT_TRUE(mapped.view == old);
  EXPECT_EQ(read_file(folder.path("m")).view, "new");
  EXPECT_THROW(check_writable(folder.path("absent/m")), FileError);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace markova::store
