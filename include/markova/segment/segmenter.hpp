#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "markova/segment/dictionary.hpp"
#include "markova/segment/models.hpp"

namespace markova::segment {

enum class Mode {
  words,   ///< Together they are the text.
  search,  ///< Those, and the known words of two characters or more inside each.
  all,     ///< Those, and every known word of two characters or more.
};

struct Request {
  const Dictionary* dictionary = nullptr;
  Mode mode = Mode::words;
  bool new_words = true;  ///< If not, a Chinese word that no list has is split into known ones.
  bool pos = false;
  bool entities = false;
  bool confidence = false;
};

/// The code points [begin, end) of a text.
struct Token {
  std::size_t begin = 0;
  std::size_t end = 0;
  /// A part of speech (x for white space and symbols) or a type of entity. It points into the
  /// models or the dictionary.
  std::string_view tag;
  float confidence = 1;      ///< The probability of just this span; 1 for a dictionary's word.
  float tag_confidence = 1;  ///< Of a part of speech, given the words.
};

/// Each list is ordered by `begin` and then `end`.
struct Tokens {
  std::vector<Token> words, entities;
};

/// Cuts Chinese text. It holds scratch, so each thread has its own.
class Segmenter {
 public:
  explicit Segmenter(Models models = Models::standard());
  /// One for another thread.
  Segmenter(const Segmenter& other) : Segmenter(other.models()) {}
  Segmenter(Segmenter&&) noexcept;
  Segmenter& operator=(Segmenter&&) noexcept;
  ~Segmenter();

  [[nodiscard]] const Models& models() const;

  /// Adds to `out` the tokens of the first line of `text`, or of the first few thousand characters
  /// of a longer one, with `offset` added to their places. Returns how many characters those cover,
  /// which is 0 if more text is needed and `text` is not the end.
  std::size_t cut_piece(std::u32string_view text, bool is_end, std::size_t offset,
                        const Request& request, Tokens& out);
  /// Replaces `out` with the tokens of a whole text.
  void cut(std::u32string_view text, const Request& request, Tokens& out);
  [[nodiscard]] Tokens cut(std::u32string_view text, const Request& request = {}) {
    Tokens tokens;
    cut(text, request, tokens);
    return tokens;
  }
  /// The words of UTF-8 text, which point into it.
  [[nodiscard]] std::vector<std::string_view> words(std::string_view text,
                                                    const Request& request = {});

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace markova::segment
