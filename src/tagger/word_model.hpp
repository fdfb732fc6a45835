#pragma once

#include "loglinear/features.hpp"

namespace markova::tagger {

/// An HMM's P(word | label). A word's *contexts* are ever narrower classes of it: its shape, that
/// with longer and longer suffixes, and at last itself. P(label | context) is smoothed towards that
/// of the context before, as in Brants's TnT (2000), and turned round by Bayes's rule. An unknown
/// word counts as its narrowest known context, and only rare words speak for those.
struct WordModel {
  static const std::string_view templates;  ///< A line for each context.

  /// A token's contexts are its attributes from `first_context` on. Turns their `counts` into
  /// weights, which add up to log P(word | label) with `bias` and the `offsets`.
  WordModel(std::span<const loglinear::Sample> samples, std::size_t first_context,
            std::span<const double> label_counts, double smoothing, loglinear::FeatureLists& counts,
            std::span<float> offsets);

  std::vector<double> bias;   ///< Per label.
  double offset = 0;          ///< For every token.
  std::vector<bool> is_word;  ///< Per attribute.
};

}  // namespace markova::tagger
