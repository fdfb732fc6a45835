#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace markova::eval {

/// One sequence with its true and guessed labels.
struct Guessed {
  std::span<const std::string_view> truth, guess;
  std::span<const std::string_view> tokens;  ///< May be empty.
  std::span<const float> confidence;         ///< P(the guessed label); may be empty.
  std::size_t line = 0;                      ///< Of its file; 0 if it has none.
};

/// A run of wrong labels, with a few tokens on either side.
struct Mistake {
  struct Token {
    std::string text, truth, guess;
  };
  std::size_t sequence = 0;  ///< From 0.
  std::size_t line = 0;      ///< Where the sequence starts.
  std::size_t position = 0;  ///< Of the first of `excerpt`.
  std::size_t length = 0;
  std::optional<float> confidence;  ///< The highest in the run.
  std::vector<Token> excerpt;       ///< A long run is cut short.
};

/// The tokens whose confidence lies in one tenth of its range.
struct Bin {
  std::size_t tokens = 0;
  std::size_t correct = 0;
  double confidence = 0;  ///< Summed.
};

/// Where guesses go wrong. Memory grows only with the number of distinct confusions.
struct Review {
  static constexpr std::size_t most_mistakes = 20;

  std::size_t sequences = 0;
  std::size_t mistakes = 0;
  /// Wrong tokens by [truth, guess].
  std::map<std::pair<std::string, std::string>, std::size_t> confusions;
  /// The most confident or, without confidences, the longest. Ties go to the earlier.
  std::vector<Mistake> worst;
  std::array<Bin, 10> bins;

  /// Unequal lengths, and a confidence that is no probability, are an Error.
  void add(const Guessed& sequence);

  /// The mean gap between a bin's confidence and its accuracy; unset without confidences.
  [[nodiscard]] std::optional<double> calibration_error() const;
};

}  // namespace markova::eval
