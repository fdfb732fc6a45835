#include "markova/labels/spans.hpp"

#include <gtest/gtest.h>

#include <string>

namespace markova::labels {
namespace {

using Labels = std::vector<std::string_view>;

std::string show(const std::vector<Span>& spans) {
  std::string text;
  for (const Span& span : spans) {
    text += std::string(span.type) + std::to_string(span.begin) + std::to_string(span.end) + ' ';
  }
  return text;
}

TEST(Spans, EverySchemeSpellsTheSameSpans) {
  const std::vector<std::pair<Scheme, Labels>> spellings = {
      {Scheme::iob2, {"B-X", "I-X", "I-X", "B-X", "O", "B-Y"}},
      {Scheme::iob1, {"I-X", "I-X", "I-X", "B-X", "O", "I-Y"}},
      {Scheme::ioe2, {"I-X", "I-X", "E-X", "E-X", "O", "E-Y"}},
      {Scheme::ioe1, {"I-X", "I-X", "E-X", "I-X", "O", "I-Y"}},
      {Scheme::bioes, {"B-X", "I-X", "E-X", "S-X", "O", "S-Y"}},
      {Scheme::bioes, {"B-X", "I-X", "L-X", "U-X", "O", "U-Y"}},
      {Scheme::bioes, {"B_X", "M_X", "E_X", "S_X", "O", "S_Y"}},
  };
  for (const auto& [scheme, labels] : spellings) {
    SCOPED_TRACE(name_of(scheme));
    EXPECT_EQ(show(lenient_spans(labels)), "X03 X34 Y56 ");
    EXPECT_EQ(show(strict_spans(labels, scheme)), "X03 X34 Y56 ");
  }
}

TEST(Spans, StrictReadingDropsWhatLenientReadingRepairs) {
  const Labels stray = {"I-X", "I-X", "B-X", "I-Y"};
  EXPECT_EQ(show(lenient_spans(stray)), "X02 X23 Y34 ");
  EXPECT_EQ(show(strict_spans(stray, Scheme::iob2)), "X23 ");
  const Labels unclosed = {"B", "M", "B", "E", "E", "S"};
  EXPECT_EQ(show(lenient_spans(unclosed)), "02 24 45 56 ");
  EXPECT_EQ(show(strict_spans(unclosed, Scheme::bioes)), "24 56 ");
}

TEST(Spans, TypesKeepTheirHyphens) {
  EXPECT_EQ(show(lenient_spans(Labels{"B-creative-work", "I-creative-work"})), "creative-work02 ");
}

TEST(Kind, FollowsFromTheWholeSet) {
  EXPECT_EQ(kind_of(Labels{"O", "I-PER"}), Kind::chunks);
  EXPECT_EQ(kind_of(Labels{"B", "I", "O"}), Kind::chunks);
  EXPECT_EQ(kind_of(Labels{"B", "M", "E", "S"}), Kind::words);
  EXPECT_EQ(kind_of(Labels{"B", "I"}), Kind::words);
  EXPECT_EQ(kind_of(Labels{"NOUN", "SYM", "INTJ"}), Kind::plain);
  EXPECT_EQ(kind_of(Labels{"-LRB-", "-RRB-"}), Kind::plain);
  EXPECT_EQ(kind_of(Labels{"B", "E", "N", "V"}), Kind::plain);
  EXPECT_EQ(kind_of(Labels{"S", "M", "L"}), Kind::plain);
  EXPECT_EQ(kind_of(Labels{}), Kind::plain);
}

}  // namespace
}  // namespace markova::labels
