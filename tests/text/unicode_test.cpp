#include "text/unicode.hpp"

#include <gtest/gtest.h>
#include <utf8proc.h>

#include <array>
#include <random>
#include <string>

namespace markova::text {
namespace {

constexpr auto npos = std::string_view::npos;

// Where the first bad character starts, according to utf8proc.
std::size_t first_bad_character(const std::string& bytes) {
  for (std::size_t at = 0; at < bytes.size();) {
    utf8proc_int32_t code_point = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&bytes[at]),
                                       std::ssize(bytes) - static_cast<int>(at), &code_point);
    if (size < 0 || code_point == 0) return at;
    at += static_cast<std::size_t>(size);
  }
  return npos;
}

TEST(Unicode, AcceptsAndMeasuresEveryCodePoint) {
  for (utf8proc_int32_t code_point = 1; code_point <= 0x10FFFF; ++code_point) {
    std::array<char, 4> bytes{};
    const auto size = static_cast<std::size_t>(
        utf8proc_encode_char(code_point, reinterpret_cast<utf8proc_uint8_t*>(bytes.data())));
    ASSERT_EQ(find_invalid_utf8({bytes.data(), size}) == npos, utf8proc_codepoint_valid(code_point))
        << code_point;
    ASSERT_EQ(code_point_size(bytes[0]), size);
  }
}

TEST(Unicode, AgreesWithUtf8procOnBytesAtTheEdgesOfRanges) {
  constexpr std::array edges = {0x00, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1, 0xC2,
                                0xDF, 0xE0, 0xE1, 0xED, 0xEF, 0xF0, 0xF1, 0xF4, 0xF5};
  std::mt19937 random(1);
  for (int trial = 0; trial < 200000; ++trial) {
    std::string bytes(random() % 70, 'a');
    for (auto n = random() % 5; n > 0; --n)
      bytes += static_cast<char>(edges[random() % edges.size()]);
    bytes.append(random() % 70, 'a');
    const std::size_t expected = first_bad_character(bytes);
    const std::size_t found = find_invalid_utf8(bytes);
    ASSERT_EQ(found == npos, expected == npos) << "trial " << trial;
    ASSERT_LE(found - expected, 3U) << "trial " << trial;
  }
}

}  // namespace
}  // namespace markova::text
