#include <gmock/gmock.h>

#include "features/extractor.hpp"

namespace markova::features {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// The first line's attribute at each token, checked against the fingerprint made without it.
std::vector<std::string> expand(std::string_view text, const std::vector<std::string>& words,
                                const WordLists& lists = {}) {
  corpus::Batch batch{.columns = 1};
  for (const std::string& word : words) {
    batch.add_cell(word);
    batch.end_token();
  }
  batch.end_sequence();
  const Templates templates(text, "t.tpl", lists);
  Extractor extractor(templates);
  Keys keys;
  extractor.extract(batch, 0, 1, keys);
  const bool of_edge = templates.node().empty();
  const auto& lists_of_keys = of_edge ? keys.edge : keys.node;
  std::vector<std::string> attributes;
  for (std::size_t t = of_edge ? 1 : 0; t < words.size(); ++t) {
    attributes.emplace_back(extractor.spell(batch, 0, t, of_edge, 0));
    EXPECT_EQ(lists_of_keys.items[lists_of_keys.first[t]], text::fingerprint(attributes.back()));
  }
  return attributes;
}

TEST(Templates, ExpandAsCrfppDoes) {
  EXPECT_THAT(expand("\xEF\xBB\xBF# note\r\n\r\nU1:%x[-2,0]/%x[1,0]!\r\n", {"a", "b"}),
              ElementsAre("U1:_B-2/b!", "U1:_B-1/_B+1!"));
  EXPECT_THAT(expand("B1:%x[-1,0]%x[0,0]", {"a", "b", "c"}), ElementsAre("B1:ab", "B1:bc"));
  EXPECT_THAT(expand("U%x[-9,0]", {"a"}), ElementsAre("U_B-9"));
}

TEST(Templates, FiltersCountInCharacters) {
  const std::vector<std::string> words = {"ÉCOLES", "McX-12.5", "北京タワー", "Ok"};
  EXPECT_THAT(expand("U%x[0,0|lower|prefix 2]", words), ElementsAre("Uéc", "Umc", "U北京", "Uok"));
  EXPECT_THAT(expand("U%x[0,0|suffix 3]%x[0,0|length]", words),
              ElementsAre("ULES6", "U2.58", "Uタワー5", "UOk2"));
  EXPECT_THAT(expand("U%x[0,0|shape]", words), ElementsAre("UX", "UXxX-d.d", "UHk", "UXx"));
  EXPECT_THAT(expand("U%x[0,0|pattern]", words),
              ElementsAre("UXXXXXX", "UXxX-dd.d", "UHHkkk", "UXx"));
  EXPECT_THAT(expand("U%x[0,0|class]", words),
              ElementsAre("Uupper", "Ualphanumeric", "Uletters", "Utitle"));
}

TEST(Templates, RegularExpressionsMayHoldBracketsBarsAndQuotes) {
  EXPECT_THAT(expand(R"(U%x[0,0|test "^([a-c]|\")$"] %x[0,0|match "\d+"])", {"b", "\"", "x12y3"}),
              ElementsAre("Utrue ", "Utrue ", "Ufalse 12"));
}

TEST(Templates, ReadTheWholeSequence) {
  EXPECT_THAT(expand("U%x[@1,0|lower]%x[@-1,0]%x[@5,0] %first %last", {"Is", "it", "so", "?"}),
              ElementsAre("Uis?_B+1 true false", "Uis?_B+1 false false", "Uis?_B+1 false false",
                          "Uis?_B+1 false true"));
}

TEST(Templates, MarkTheLongestEntriesOfAWordList) {
  const WordLists lists{{{"towns", "New York\r\n\r\nnew york city \nRome\n北京"}}};
  EXPECT_THAT(expand(R"(U%x[0,0|lower|in "towns"])",
                     {"NEW", "York", "City", "new", "ROME", "北", "京"}, lists),
              ElementsAre("UB", "UM", "UE", "UO", "US", "UB", "UE"));
}

TEST(Templates, FaultsNameTheirLine) {
  for (const char* line : {"X1", "U%x[0]", "U%y[0,0]", "U%x[0,0", "U%x[1001,0]", "U%x[@0,0]",
                           "U%x[0,0|upper]", "U%x[0,0|prefix]", "U%x[0,0|prefix 0]",
                           "U%x[0,0|test \"(\"]", "U%x[0,0|test \"a]", "U%x[0,0|in \"absent\"]"}) {
    EXPECT_THAT([&] { Templates(std::string("B\n") + line, "t.tpl"); },
                ThrowsMessage<InputError>(HasSubstr("t.tpl:2: ")))
        << line;
  }
}

}  // namespace
}  // namespace markova::features
