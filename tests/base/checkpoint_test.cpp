#include "base/checkpoint.hpp"

#include "support/files.hpp"

namespace markova {
namespace {

// A rank that resumes from FILE.next renames it before it has read it all.
TEST(Archive, IsReadToItsEndAfterItWasRenamed) {
  const test::TempDir folder;
  std::vector<int> written = {1, 2, 3};
  Archive(folder.path("saved.next"), false)(written);

  Archive archive(folder.path("saved.next"), true);
  std::filesystem::rename(folder.path("saved.next"), folder.path("saved"));
  std::vector<int> read;
  archive(read);
  EXPECT_EQ(read, written);
}

}  // namespace
}  // namespace markova
