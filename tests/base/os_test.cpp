#include "base/os.hpp"

#include <gtest/gtest.h>

#include <cerrno>
#include <cmath>
#include <numeric>

#include "base/spill.hpp"
#include "markova/base/error.hpp"

namespace markova::os {
namespace {

namespace fs = std::filesystem;
using Mode = File::Mode;

class Files : public testing::Test {
 protected:
  Files() { fs::create_directory(path_of(folder)); }
  ~Files() override { fs::remove_all(path_of(folder)); }

  const std::string folder = in_folder(scratch_folder(), "模型 é " + std::to_string(process_id()));
  const fs::path path = path_of(in_folder(folder, "词.txt"));
};

std::string contents_of(const File& file) {
  std::string bytes(100, 0);
  bytes.resize(file.read(bytes).value_or(0));
  return bytes;
}

TEST_F(Files, KeepTheirNamesAndBytes) {
  const std::string bytes = "a\r\nb\n\x1a.";
  File file(path, Mode::create);
  ASSERT_TRUE(file && file.write(bytes) && file.sync() && file.close());
  EXPECT_EQ(fs::directory_iterator(path_of(folder))->path().filename(), fs::path(u8"词.txt"));
  EXPECT_EQ(folder_of(name_of(path)), folder);

  file = File(path, Mode::read);
  EXPECT_EQ(file.size(), bytes.size());
  EXPECT_EQ(contents_of(file), bytes);
  EXPECT_EQ(contents_of(file), "");
}

TEST_F(Files, SayWhyTheyDoNotOpen) {
  const auto reason = [](const fs::path& place, Mode mode) {
    return File(place, mode) ? 0 : errno;
  };
  EXPECT_EQ(reason(path, Mode::read), ENOENT);
  EXPECT_EQ(reason(path, Mode::create), 0);
  EXPECT_EQ(reason(path, Mode::create), EEXIST);
  EXPECT_EQ(reason(path_of(folder), Mode::read), EISDIR);
  EXPECT_EQ(reason(path_of(folder) / "no/such", Mode::overwrite), ENOENT);
}

TEST_F(Files, CanBeRenamedWhileOpen) {
  ASSERT_TRUE(File(path, Mode::create).write("old"));
  const fs::path next = path_of(folder) / "next";
  std::FILE* stream = File(next, Mode::overwrite).stream(Mode::overwrite);
  ASSERT_NE(stream, nullptr);
  std::fputs("new\n", stream);
  EXPECT_TRUE(File::sync(stream));
  fs::rename(next, path);
  std::fclose(stream);
  EXPECT_EQ(contents_of(File(path, Mode::read)), "new\n");
}

TEST_F(Files, ForScratchLeaveNothing) {
  EXPECT_TRUE(File::scratch(folder).write("soon gone"));
  EXPECT_TRUE(fs::is_empty(path_of(folder)));
}

TEST(Memory, SpilledBuffersSurviveTheLossOfTheirPages) {
  Spill spill(0);  // So its pages are dropped all the time.
  std::vector<Buffer<std::uint32_t>> buffers;
  for (const std::size_t size : {5, 4'200'001, 70'000}) {  // Each begins a segment.
    Buffer<std::uint32_t>& buffer = buffers.emplace_back(size);
    std::iota(buffer.begin(), buffer.end(), 0);
    spill.take(buffer);
    buffer.back() = 0;
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  for (const Buffer<std::uint32_t>& buffer : buffers) {
    const std::size_t count = buffer.size() - 1;
    EXPECT_EQ(std::reduce(buffer.begin(), buffer.end(), std::size_t{0}), count * (count - 1) / 2);
  }
}

TEST(Memory, IsCountedOnceTouched) {
  const double before = resident_bytes();
  const Buffer<char> block(16 * huge_page, 1);
  EXPECT_GT(resident_bytes(), before + 15 * huge_page);
  EXPECT_GT(memory_limit(), resident_bytes());
}

TEST(Process, FindsItselfButNoMissingLibrary) {
  EXPECT_EQ(program_path().stem(), "base_test");
  EXPECT_THROW(std::ignore = symbol_in("no such library", Scope::local, "f", "install it"), Error);
}

TEST(Numbers, LogGammaGivesFactorials) { EXPECT_NEAR(log_gamma(6), std::log(120.0), 1e-12); }

}  // namespace
}  // namespace markova::os
