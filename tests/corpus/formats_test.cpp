#include <gmock/gmock.h>

#include <set>

#include "corpus/show.hpp"

namespace markova::corpus {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Columns, UntidyFilesReadAsTheCleanOne) {
  for (const char* text : {
           "a X\nb Y\n\nc Z\n\n",
           "a X\nb Y\n\nc Z",
           "\uFEFFa X\r\nb Y\r\n\r\nc Z\r\n",
           "a X\r\r\nb Y\n\r\r\n\rc Z\r",
           "a X\rb Y\r\rc Z\r",
           "\n\n  a \t X \n\tb\tY\t\n \t\n\n\nc  Z\n ",
           "a\tX\n b \t Y\t \n\t\n\tc Z\n",
           "-DOCSTART- -X- O O\n\na X\nb Y\n-DOCSTART-\nc Z\n",
       }) {
    EXPECT_EQ(read_as(text), "[a>X][b>Y]\n[c>Z]\n") << text;
  }
  EXPECT_EQ(read_as(""), "");
  EXPECT_EQ(read_as("\uFEFF \n\n"), "");
}

TEST(Columns, NoCharacterIsSpecial) {
  EXPECT_EQ(read_as("# #\n9:45 :\n\u3000 O\n"), "[#>#][9:45>:][\u3000>O]\n");
}

TEST(Columns, UnlabelledRowsKeepEveryColumn) {
  EXPECT_EQ(read_as("a X\n", {.labelled = false}), "[a,X]\n");
  EXPECT_EQ(read_as("a\nb\n", {.labelled = false}), "[a][b]\n");
}

TEST(Columns, CellsBetweenTabsMayHoldSpaces) {
  EXPECT_EQ(read_as("in\tp\tO\nNew York\tn\tB\n \tw\tO\n"), "[in,p>O][New York,n>B][ ,w>O]\n");
  EXPECT_THAT(read_as("a\tp\tX\nb c\t \tY\n"), StartsWith("data:2: it is unclear"));
  EXPECT_THAT(read_as("a\tX\nb\t \n"), StartsWith("data:2: expected 2 columns"));
  EXPECT_THAT(read_as("New York\tB\nis\tO\n"), StartsWith("data:2: expected 3 columns"));
}

TEST(Columns, AWrongWidthNamesBothLines) {
  EXPECT_THAT(read_as("\uFEFFa b X\r\n" + std::string(10000, 'w') + " b X\r\nc X\r\n"),
              StartsWith("data:3: expected 3 columns as on line 1, found 2"));
  EXPECT_THAT(read_as("\nMy new corpus\n\na X\n"),
              StartsWith("data:4: expected 3 columns as on line 2, found 2"));
  EXPECT_THAT(read_as("a|X\n"), AllOf(StartsWith("data:1:"), HasSubstr("--format")));
}

TEST(Conllu, ReadsTheChosenFieldsOfWordsOnly) {
  const std::string text =
      "# text = can't\n1-2\tcan't\t_\t_\t_\t_\t_\t_\t_\t_\n"
      "1\tca\tcan\tAUX\tMD\t_\t0\troot\t_\t_\r\n1.1\tgo\t_\t_\t_\t_\t_\t_\t_\t_\n"
      "2\tn't\tnot\tPART\tRB\t_\t1\tdep\t_\t_\n \n1\t5 000\t#\tNUM\tCD\t_\t0\troot\t_\t_";
  EXPECT_EQ(read_as(text, {.format = Format::conllu}), "[ca>AUX][n't>PART]\n[5 000>NUM]\n");
  EXPECT_EQ(read_as(text, {.format = Format::conllu, .fields = {"lemma", "FORM", "xpos"}}),
            "[can,ca>MD][not,n't>RB]\n[#,5 000>CD]\n");
  EXPECT_THROW(read_as(text, {.format = Format::conllu, .fields = {"word", "upos"}}), Error);
}

TEST(Conllu, RefusesShortAndUnannotatedRows) {
  EXPECT_THAT(read_as("#\n1\ta\n", {.format = Format::conllu}),
              StartsWith("data:2: expected 10 fields, found 2"));
  const std::string bare = "1\ta\t_\t_\t_\t_\t_\t_\t_\t_\n";
  EXPECT_THAT(read_as(bare, {.format = Format::conllu}), HasSubstr("no UPOS"));
  EXPECT_EQ(read_as(bare, {.format = Format::conllu, .labelled = false}), "[a>_]\n");
}

TEST(Crfsuite, ReadsValuesEscapesAndWeights) {
  EXPECT_EQ(read_as("@weight:2.5\r\nB:3\ta b\t\tc:-.5\td:\te:+2\r\n\\:\tx\\:y\\\\:2\t\\n\\\n\r\nO",
                    {.format = Format::crfsuite}),
            "[a b,c=-0.5,d,e=2>B][x:y\\=2,\\n\\>:]*2.5\n[>O]\n");
}

TEST(Crfsuite, RefusesWhatWouldBeMisread) {
  const auto second_line = [](const std::string& line) {
    return read_as("A\ta\n" + line, {.format = Format::crfsuite});
  };
  for (const char* line : {"A\tu=http://x", "A\ta:1:2", "A\t:1", ":\ta", "A\ta:+"}) {
    EXPECT_THAT(second_line(line), AllOf(StartsWith("data:2:"), HasSubstr("\\:")));
  }
  for (const char* line : {"A\ta:nan", "A\ta:-inf", "A\ta:1e39", "A\ta:1e999"}) {
    EXPECT_THAT(second_line(line), StartsWith("data:2: attribute 'a'"));
  }
  EXPECT_THAT(second_line("@other:1"), StartsWith("data:2: unknown declaration"));
  EXPECT_THAT(second_line("@weight:-1"), HasSubstr("not negative"));
}

TEST(Segmented, LabelsEachCodePoint) {
  EXPECT_EQ(read_as(" 我们\u3000在  𠮷é/n\r\n\u3000\nab", {.format = Format::segmented}),
            "[我>B][们>E][在>S][𠮷>B][é>M][/>M][n>E]\n[a>B][b>E]\n");
}

TEST(WordTag, SplitsAtTheLastSlashAndDropsIdsAndCompounds) {
  EXPECT_EQ(read_as("20000101-01-001-001/m  [a/n  b/v]nt  1/2/m  //w\n\n[/w [c/n d/n]/ns ]/w [e/x",
                    {.format = Format::word_tag}),
            "[a>n][b>v][1/2>m][/>w]\n[[>w][c>n][d>n][]>w][[e>x]\n");
}

TEST(WordTag, PlainWordsAreOnlyForTagging) {
  EXPECT_THAT(read_as("a/n\nb\n", {.format = Format::word_tag}), StartsWith("data:2: 'b'"));
  const ReadOptions tagging{.format = Format::word_tag, .labelled = false};
  EXPECT_EQ(read_as("this and/or that\n24/7\n", tagging), "[this][and/or][that]\n[24/7]\n");
  EXPECT_EQ(read_as("a/n\nb\n", tagging), "[a>n]\n[b>_]\n");
}

void expect_counts(const std::string& name, const ReadOptions& options, std::size_t sequences,
                   std::size_t tokens, std::size_t labels) {
  SCOPED_TRACE(name);
  SHARED_FILE_OR_SKIP(path, "data/" + name);
  Reader reader(path, options);
  std::set<std::string> seen;
  for (Batch batch; reader.next(batch);) {
    sequences -= batch.sequences();
    tokens -= batch.tokens();
    for (const Cell label : batch.labels) seen.emplace(batch.view(label));
  }
  EXPECT_EQ(sequences, 0U);
  EXPECT_EQ(tokens, 0U);
  EXPECT_EQ(seen.size(), labels);
}

TEST(PublicCorpora, HaveTheirPublishedSizes) {
  expect_counts("conll2000/train.txt.gz", {}, 8936, 211727, 22);
  expect_counts("conll2002/esp.train.gz", {.encoding = "Latin-1"}, 8323, 264715, 9);
  expect_counts("wnut17/wnut17train.conll", {}, 3394, 62730, 13);
  expect_counts("ud/en_ewt-ud-train.conllu.gz", {}, 12544, 204577, 17);
  expect_counts("sighan2005/pku_test_gold.utf8", {.format = Format::segmented}, 1944, 172733, 4);
  expect_counts("pd199801/199801.txt.gz", {.format = Format::word_tag, .encoding = "GB18030"},
                19484, 1121447, 44);
}

}  // namespace
}  // namespace markova::corpus
