#include "markova/eval/scorer.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "support/files.hpp"

namespace markova::eval {
namespace {

using Labels = std::vector<std::string_view>;
using testing::HasSubstr;

Report score(const Labels& truth, const Labels& guess, Mode mode = Mode::lenient) {
  Scorer scorer(mode);
  scorer.add(truth, guess);
  return scorer.report();
}

Report score_text(std::string_view text, bool labelled) {
  const test::TempDir dir;
  corpus::Reader reader(dir.write("scored", text), {.labelled = labelled});
  return score_file(reader);
}

TEST(Scorer, ReproducesConlleval) {
  SHARED_FILE_OR_SKIP(input, "data/conlleval/output.txt");
  SHARED_FILE_OR_SKIP(result, "data/conlleval/result.txt");
  std::string expected = test::read_file(result);
  std::erase(expected, '\r');
  corpus::Reader reader(input);
  EXPECT_THAT(score_file(reader).text(), testing::StartsWith(expected + "mode: lenient"));
}

TEST(Scorer, AStrayInsideTagCountsOnlyWhenLenient) {
  EXPECT_EQ(score({"B-X", "I-X"}, {"I-X", "I-X"}).headline(), 1);
  const Report strict = score({"B-X", "I-X"}, {"I-X", "I-X"}, Mode::strict);
  EXPECT_EQ(strict.total, (Counts{1, 0, 0}));
  EXPECT_THAT(strict.text(),
              HasSubstr("mode: strict; scheme: IOB2; ill-formed: 0 in the truth, 1 in the guess"));
}

TEST(Scorer, TheTruthDecidesTheScheme) {
  const Labels iob1 = {"I-X", "B-X", "O", "I-X"};
  const Report report = score(iob1, iob1, Mode::strict);
  EXPECT_EQ(report.scheme, labels::Scheme::iob1);
  EXPECT_EQ(report.total, (Counts{3, 3, 3}));
  const Labels bilou = {"B-X", "L-X", "U-X", "U-X"};
  EXPECT_EQ(score(bilou, bilou, Mode::strict).total, (Counts{3, 3, 3}));
}

TEST(Scorer, PlainTagsKeepTheirWholeNames) {
  const Report report = score({"NOUN", "NOUN", "VERB"}, {"NOUN", "VERB", "VERB"});
  EXPECT_EQ(report.unit, Unit::tokens);
  EXPECT_DOUBLE_EQ(report.headline(), 2.0 / 3);
  EXPECT_TRUE(report.by_type.empty());
  EXPECT_EQ(report.by_label.at("NOUN"), (Counts{2, 1, 1}));
  EXPECT_THAT(report.text(), HasSubstr(" VERB: precision:  50.00%; recall: 100.00%"));
}

TEST(Scorer, APartlyFoundSpanIsWrong) {
  const auto json =
      nlohmann::json::parse(score({"B-X", "I-X", "I-X", "O"}, {"B-X", "I-X", "O", "O"}).json());
  EXPECT_EQ(json["unit"], "chunks");
  EXPECT_EQ(json["accuracy"], 0.75);
  EXPECT_EQ(json["f1"], 0.0);
  EXPECT_EQ(json["by_type"]["X"]["truth"], 1);
}

TEST(Scorer, WordScoresMatchTheIntersectionOfRandomSegmentations) {
  std::mt19937 random(3);
  const auto segment = [&](unsigned length, Labels& labels) {
    std::set<std::pair<unsigned, unsigned>> words;
    for (unsigned at = 0; at < length;) {
      const unsigned size = std::min<unsigned>(1 + random() % 3, length - at);
      words.emplace(at, size);
      labels.insert(labels.end(), size, "M");
      labels[at] = "B";
      labels.back() = size == 1 ? "S" : "E";
      at += size;
    }
    return words;
  };
  Scorer scorer;
  Counts expected;
  for (unsigned length = 0; length < 60; ++length) {
    Labels truth;
    Labels guess;
    const auto true_words = segment(length, truth);
    expected.truth += true_words.size();
    for (const auto& word : segment(length, guess)) expected += {0, 1, true_words.count(word)};
    scorer.add(truth, guess);
  }
  EXPECT_EQ(scorer.report().unit, Unit::words);
  EXPECT_EQ(scorer.report().total, expected);
}

TEST(Scorer, RefusesUnequalLengths) { EXPECT_THROW(score({"O"}, {}), Error); }

TEST(ScoreFile, BoundaryRowsEndSpansAndAreNotCounted) {
  for (const bool labelled : {false, true}) {
    const Report report = score_text("a B-X B-X\n-X- O O\nb I-X O\n", labelled);
    EXPECT_EQ(report.tokens, 2U);
    EXPECT_EQ(report.total, (Counts{2, 1, 1}));
    EXPECT_THROW(score_text("a\n", labelled), InputError);
    EXPECT_THROW(score_text("\n", labelled), InputError);
  }
}

}  // namespace
}  // namespace markova::eval
