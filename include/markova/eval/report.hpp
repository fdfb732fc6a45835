#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "markova/labels/spans.hpp"

namespace markova::eval {

/// Lenient scoring counts ill-formed spans, as conlleval does; strict scoring drops them. For plain
/// labels, `runs` makes a span of each run of one label other than O.
enum class Mode { lenient, strict, runs };
[[nodiscard]] Mode mode_named(std::string_view name);

/// What precision and recall count.
enum class Unit { tokens, chunks, words };

/// Scores are fractions, and 0 where the denominator is 0.
struct Counts {
  std::size_t truth = 0;
  std::size_t guessed = 0;
  std::size_t correct = 0;

  [[nodiscard]] double precision() const;
  [[nodiscard]] double recall() const;
  [[nodiscard]] double f1() const;

  Counts& operator+=(const Counts& other);
  bool operator==(const Counts&) const = default;
};

struct Report {
  Unit unit = Unit::tokens;
  Mode mode = Mode::lenient;
  std::size_t tokens = 0;
  std::size_t correct_tokens = 0;
  std::size_t sequences = 0;
  std::size_t correct_sequences = 0;

  /// For chunks and words: the scheme that fits the truth best, and the spans that break it.
  labels::Scheme scheme = labels::Scheme::iob2;
  std::size_t ill_formed_truth = 0;
  std::size_t ill_formed_guessed = 0;

  Counts total;                            ///< Of `unit`.
  std::map<std::string, Counts> by_type;   ///< Of chunks; empty for the other units.
  std::map<std::string, Counts> by_label;  ///< Of tokens, whatever the unit.

  /// The share of tokens that are labelled correctly.
  [[nodiscard]] double accuracy() const;
  /// The one figure to compare models by: F1 for chunks and words, else accuracy.
  [[nodiscard]] double headline() const;

  /// Whole lines. For chunks, all but the last are conlleval's report.
  [[nodiscard]] std::string text() const;
  /// One object on one line, with no final newline.
  [[nodiscard]] std::string json() const;
};

}  // namespace markova::eval
