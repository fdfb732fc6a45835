#include <gmock/gmock.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <random>

#include "corpus/show.hpp"

namespace markova::corpus {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using namespace std::string_literals;

std::string gzip(std::string_view text) {
  const test::TempDir dir;
  gzFile file = gzopen(dir.path("gz").c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return test::read_file(dir.path("gz"));
}

// The reader gets each gzip member in a read of its own, so this sets where its reads end.
std::string in_pieces(std::string_view text, std::size_t longest, std::mt19937& random) {
  std::string members;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, random() % (longest + 1));
    members += gzip(piece);
    text.remove_prefix(piece.size());
  }
  return members;
}

TEST(Reader, AnyChunkingGivesTheSameSequencesAndLines) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto pick = [&](std::vector<std::string> from) { return from[random() % from.size()]; };
    std::string text = pick({"", "\uFEFF", "\n \n"});
    std::string expected;
    const bool large = seed % 2 == 1;
    for (int sequence = 0; sequence < (large ? 3000 : 8); ++sequence) {
      for (auto tokens = 1 + random() % 6; tokens > 0; --tokens) {
        const std::string word = pick({"a", "字", "𠮷é", std::string(70, 'w')});
        text += pick({"", " "}) + word + pick({" ", "\t", " \t "}) + "X" + pick({"\n", " \r\n"});
        expected += "[" + word + ">X]";
      }
      text += pick({"\n", "\r\n", " \t\n\n"});
      expected += '\n';
    }
    const std::size_t longest = large ? 100000 : 6;
    EXPECT_EQ(read_as(text), expected);
    EXPECT_EQ(read_as(in_pieces(text, longest, random)), expected);
    EXPECT_THAT(read_as(in_pieces(text + "short", longest, random)),
                StartsWith(fmt::format("data:{}:", std::ranges::count(text, '\n') + 1)));
  }
}

TEST(Reader, DecodesCharactersThatAreSplitBetweenReads) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"GB18030", "\xD6\xD0\x95\x34\xB2\x35 X\n", "[中𠮷>X]\n"},
      {"Latin-1", "a\xF1o X", "[año>X]\n"},
      {"euc_jp", "\xA4\xA2 X\n", "[あ>X]\n"},
      {"UTF-16", "\xFF\xFE\x2D\x4E \0X\0\n\0"s, "[中>X]\n"},
      {"UTF-16LE", "\xFF\xFE\x2D\x4E \0X\0"s, "[中>X]\n"},
  };
  std::mt19937 random(1);
  for (const auto& [encoding, bytes, expected] : cases) {
    EXPECT_EQ(read_as(bytes, {.encoding = encoding}), expected);
    EXPECT_EQ(read_as(in_pieces(bytes, 1, random), {.encoding = encoding}), expected);
  }
}

TEST(Reader, BadBytesNameTheLineAndTheOption) {
  const auto on_line_3 = AllOf(StartsWith("data:3:"), HasSubstr("--encoding"));
  EXPECT_THAT(read_as("a X\n\na\xF1o X\n"), on_line_3);
  EXPECT_THAT(read_as("a X\n\na\0 \0X\0"s), on_line_3);
  EXPECT_THAT(read_as("a X\n\n\xD6 X\n", {.encoding = "GB18030"}), on_line_3);
  EXPECT_THAT(read_as("a X\n\na \xD6", {.encoding = "GB18030"}), on_line_3);
  EXPECT_THROW(read_as("", {.encoding = "no-such"}), Error);
}

TEST(Reader, RefusesBrokenGzip) {
  std::string bytes = gzip("a X\n\nb Y\n");
  for (std::size_t size = 2; size < bytes.size(); ++size) {
    EXPECT_THAT(read_as(bytes.substr(0, size)), HasSubstr("truncated")) << size;
  }
  EXPECT_THAT(read_as(bytes + "junk"), HasSubstr("damaged"));
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT(read_as(bytes), HasSubstr("damaged"));
}

TEST(Reader, ReturnsWhatHasArrivedInAPipe) {
  for (const std::string& bytes : {"a X\n\nb"s, gzip("a X\n\nb")}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    ASSERT_EQ(write(ends[1], bytes.data(), bytes.size()), std::ssize(bytes));
    Reader reader(fmt::format("/dev/fd/{}", ends[0]));
    Batch batch;
    ASSERT_TRUE(reader.next(batch));
    EXPECT_EQ(show(batch), "[a>X]\n");
    for (const int end : ends) close(end);
  }
}

TEST(Reader, ReadsOneHugeSequenceButRefusesAHugeLine) {
  const test::TempDir dir;
  std::string rows;
  for (int i = 0; i < 1000000; ++i) rows += "a X\n";
  const std::string path = dir.write("data", rows);
  Batch batch;
  ASSERT_TRUE(Reader(path).next(batch));
  EXPECT_EQ(batch.tokens(), 1000000U);
  EXPECT_EQ(batch.lines.back(), 1000000U);

  std::filesystem::resize_file(path, std::size_t{270} << 20);
  EXPECT_THAT([&] { Reader(path).next(batch); },
              testing::ThrowsMessage<InputError>(HasSubstr(":1000001: the line is longer")));
}

TEST(Reader, OpensOnlyFilesAndKnowsFormatsByName) {
  const test::TempDir dir;
  EXPECT_THROW(Reader(dir.path()), FileError);
  EXPECT_THROW(Reader(dir.path("missing")), FileError);
  EXPECT_EQ(Reader(dir.write("a.conllu.gz", "")).format(), Format::conllu);
  EXPECT_EQ(Reader(dir.write("a.crfsuite", "")).format(), Format::crfsuite);
  EXPECT_EQ(format_named("word-tag"), Format::word_tag);
  EXPECT_THROW((void)format_named("csv"), Error);
}

}  // namespace
}  // namespace markova::corpus
