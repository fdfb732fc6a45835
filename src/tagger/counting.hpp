#pragma once

#include "loglinear/features.hpp"
#include "markova/tagger/model.hpp"

// Naive Bayes and the HMM as log-linear models (docs/models.md). Each probability is a weight on a
// pair that was seen, times a factor that no label changes, so they tag as a CRF does.

namespace markova::tagger {

/// What a generative model reads: the attributes that carry its probabilities of labels, and then
/// the `evidence`. An HMM on columns reads the first column's words in its place.
[[nodiscard]] std::string generative_templates(Kind kind, bool has_columns,
                                               std::string_view evidence);

struct Counted {
  loglinear::Features features;
  Buffer<float> offsets;  ///< Per attribute.
  double loss = 0;        ///< -log P(tokens, labels) of the samples.
};

[[nodiscard]] Counted estimate_by_counting(Kind kind, bool has_columns,
                                           std::span<const loglinear::Sample> samples,
                                           std::size_t labels, const text::StringIndex& attributes,
                                           double smoothing, const Threads& threads);

}  // namespace markova::tagger
