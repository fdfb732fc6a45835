#pragma once

#include <bitset>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "markova/labels/tag.hpp"

namespace markova::labels {

/// The conventions for marking spans. BILOU and BMES are `bioes` in other letters.
enum class Scheme { iob2, bioes, ioe2, iob1, ioe1 };
inline constexpr std::size_t scheme_count = 5;

[[nodiscard]] std::string_view name_of(Scheme scheme);
/// Takes those names in any case, and BIO, IOBES, BILOU and BMES.
[[nodiscard]] Scheme scheme_named(std::string_view name);

/// Whether a set of tags has the letters that the scheme needs, and no others.
[[nodiscard]] bool fits(Scheme scheme, std::span<const Tag> tags);
/// Whether neighbouring tags are in one span.
[[nodiscard]] bool joined(const Tag& left, const Tag& right);
/// Whether `right` may follow `left`. A sequence's start and end count as O.
[[nodiscard]] bool allows(Scheme scheme, const Tag& left, const Tag& right);

/// The tokens [begin, end) of a sequence.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string_view type;              ///< Points into the labels; empty for bare tags.
  std::bitset<scheme_count> schemes;  ///< Those under which the span's tags are well formed.

  [[nodiscard]] bool well_formed(Scheme scheme) const {
    return schemes[static_cast<std::size_t>(scheme)];
  }
};

/// Replaces `spans` with the lenient reading of `tags`, which is conlleval's and needs no scheme:
/// every tag but O is in a span, so a stray I-X opens one.
void find_spans(std::span<const Tag> tags, std::vector<Span>& spans);

/// The lenient reading of `labels`. One that is not a tag is outside every span.
[[nodiscard]] std::vector<Span> lenient_spans(std::span<const std::string_view> labels);

/// Those of the lenient spans that are well formed under `scheme`.
[[nodiscard]] std::vector<Span> strict_spans(std::span<const std::string_view> labels,
                                             Scheme scheme);

}  // namespace markova::labels
