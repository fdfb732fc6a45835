#include "markova/segment/segmenter.hpp"

#include <gmock/gmock.h>

#include <set>

#include "markova/base/random.hpp"
#include "markova/tagger/trainer.hpp"
#include "segment/cutter.hpp"
#include "segment/tables.hpp"
#include "support/simd.hpp"
#include "text/characters.hpp"

namespace markova::segment {
namespace {

std::u32string random_text(Random& random, std::u32string_view letters, std::size_t length) {
  std::u32string text;
  while (text.size() < length) text += letters[random.below(letters.size())];
  return text;
}

constexpr std::u32string_view trained_on = U"天地人和山水一二年国语書_1a，𠮷";

tagger::Model trained() {
  Random random(1);
  std::vector<std::string> words(150);
  for (std::string& word : words)
    word = text::encoded(random_text(random, trained_on, 1 + random.below(1 + random.below(8))));
  corpus::Batch batch;
  for (int sentence = 0; sentence < 300; ++sentence) {
    for (std::size_t left = 1 + random.below(9); left > 0; --left) {
      batch.add_cell(words[random.below(1 + random.below(words.size()))]);
      batch.end_token();
    }
    batch.end_sequence();
  }
  batch.spell_out();
  tagger::Trainer trainer({.task = tagger::Task::segment});
  trainer.add(batch);
  return trainer.train(options_for(tagger::Task::segment)).model;
}

TEST(FastForm, GivesTheTrainedModelsScoresExactly) {
  const tagger::Model model = trained();
  const auto plain = plain_word_model(model);
  const auto fast = fast_word_model({compile(model).value(), "fast"});
  const std::u32string letters = std::u32string(trained_on) + U"國书２Ｚ,龘𪚥😀三 ";
  test::on_every_target([&] {
    const auto slow_scorer = plain->scorer();
    const auto fast_scorer = fast->scorer();
    Random random(2);
    Units units;
    Matrix<float> slow_node;
    Matrix<float> fast_node;
    for (int round = 0; round < 500; ++round) {
      const std::u32string text =
          random_text(random, round % 2 == 0 ? letters : trained_on, 1 + random.below(40));
      SCOPED_TRACE(text::encoded(text));
      units.find(text);
      const auto expected =
          slow_scorer->score(text, units.breaks, slow_node.resize(text.size(), 4));
      const auto found = fast_scorer->score(text, units.breaks, fast_node.resize(text.size(), 4));
      ASSERT_TRUE(std::ranges::equal(found.node.flat(), expected.node.flat()));
      for (chain::Label k = 0; k < 16; ++k) {
        const chain::Move move{static_cast<chain::Label>(k / 4), static_cast<chain::Label>(k % 4)};
        ASSERT_EQ(found.edges->score(move), expected.edges->score(move));
      }
      const std::u32string word = text.substr(0, 1 + random.below(4));
      ASSERT_EQ(fast->knows(word), plain->knows(word));
    }
  });
}

TEST(Dictionary, FindsWhatASearchForEachEntryFinds) {
  Random random(3);
  Dictionary dictionary;
  std::set<std::u32string> words;
  Matches matches;
  for (int round = 0; round < 3000; ++round) {  // Through several sizes of its tables.
    const std::u32string word = random_text(random, U"甲乙丙丁a ", 1 + random.below(8));
    words.insert(word);
    dictionary.add({text::encoded(word)});
    if (round % 50 != 0) continue;
    const std::u32string text = random_text(random, U"甲乙丙丁a 戊", 60);
    dictionary.index().find(text, true, matches);
    for (std::size_t begin = 0; begin < text.size(); ++begin) {
      for (std::size_t end = begin + 1; end <= text.size(); ++end) {
        const auto* match = matches.first_at(begin, [&](const auto& m) { return m.end == end; });
        ASSERT_EQ(match != nullptr, words.contains(text.substr(begin, end - begin)));
      }
    }
  }
  EXPECT_EQ(dictionary.size(), words.size());
}

TEST(Segmenter, GivesWordsThatPointIntoTheText) {
  Segmenter segmenter(Models::standard(MARKOVA_SOURCE_DIR "/python/markova/models"));
  EXPECT_THAT(segmenter.words("我们喜欢 C++。"),
              testing::ElementsAre("我们", "喜欢", " ", "C++", "。"));
  EXPECT_THROW(std::ignore = segmenter.words("\xe6\x88"), Error);
}

}  // namespace
}  // namespace markova::segment
