#include "markova/eval/review.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "markova/base/error.hpp"

namespace markova::eval {
namespace {

void check(const Guessed& sequence, std::size_t number) {
  const std::size_t length = sequence.truth.size();
  const auto require = [&](std::size_t size, bool optional, std::string_view what) {
    if (size == length || (optional && size == 0)) return;
    throw Error(
        fmt::format("sequence {} has {} true labels but {} {}", number, length, size, what));
  };
  require(sequence.guess.size(), false, "guessed ones");
  require(sequence.tokens.size(), true, "tokens");
  require(sequence.confidence.size(), true, "confidences");
  for (const float confidence : sequence.confidence) {
    if (confidence >= 0 && confidence <= 1.001F) continue;  // Sums in `float` overshoot a little.
    throw Error(
        fmt::format("sequence {} has the confidence {}; give probabilities", number, confidence));
  }
}

bool is_worse(const Mistake& a, const Mistake& b) {
  return std::pair(a.confidence, a.length) > std::pair(b.confidence, b.length);
}

void keep_if_worst(const Guessed& sequence, std::size_t begin, std::size_t end, Review& review) {
  constexpr std::size_t context = 5;
  constexpr std::size_t longest = 24;
  Mistake mistake{review.sequences, sequence.line, begin - std::min(begin, context), end - begin};
  if (!sequence.confidence.empty())
    mistake.confidence = std::ranges::max(sequence.confidence.subspan(begin, end - begin));
  const auto place = std::ranges::upper_bound(review.worst, mistake, is_worse);
  if (place - review.worst.begin() == Review::most_mistakes) return;
  const std::size_t last = std::min({end + context, begin + longest, sequence.truth.size()});
  for (std::size_t t = mistake.position; t < last; ++t) {
    mistake.excerpt.push_back({std::string(sequence.tokens.empty() ? "" : sequence.tokens[t]),
                               std::string(sequence.truth[t]), std::string(sequence.guess[t])});
  }
  review.worst.insert(place, std::move(mistake));
  if (review.worst.size() > Review::most_mistakes) review.worst.pop_back();
}

}  // namespace

void Review::add(const Guessed& sequence) {
  check(sequence, sequences);
  const std::size_t length = sequence.truth.size();
  const auto is_wrong = [&](std::size_t t) {
    return t < length && sequence.truth[t] != sequence.guess[t];
  };
  for (std::size_t t = 0; t < sequence.confidence.size(); ++t) {
    const double confidence = std::min(sequence.confidence[t], 1.0F);
    Bin& bin = bins[std::min(static_cast<std::size_t>(confidence * 10), bins.size() - 1)];
    ++bin.tokens;
    bin.correct += is_wrong(t) ? 0 : 1;
    bin.confidence += confidence;
  }
  for (std::size_t begin = 0, end = 0; begin < length; begin = ++end) {
    for (; is_wrong(end); ++end)
      ++confusions[{std::string(sequence.truth[end]), std::string(sequence.guess[end])}];
    if (end == begin) continue;
    ++mistakes;
    keep_if_worst(sequence, begin, end, *this);
  }
  ++sequences;
}

std::optional<double> Review::calibration_error() const {
  double tokens = 0;
  double gaps = 0;
  for (const Bin& bin : bins) {
    tokens += static_cast<double>(bin.tokens);
    gaps += std::abs(bin.confidence - static_cast<double>(bin.correct));
  }
  return tokens > 0 ? std::optional(gaps / tokens) : std::nullopt;
}

}  // namespace markova::eval
