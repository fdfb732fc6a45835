#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "markova/tagger/model.hpp"

namespace markova::tagger {

inline constexpr std::size_t all_features = std::numeric_limits<std::size_t>::max();

/// What a model is and how it was trained, with its `most` strongest transitions and as many of its
/// strongest other features. Control characters in names are escaped.
[[nodiscard]] std::string inspect_as_text(const Model& model, std::size_t most);
/// The same as one JSON object.
[[nodiscard]] std::string inspect_as_json(const Model& model, std::size_t most);

/// Where training stood after one iteration, as the model file holds it.
struct CurvePoint {
  double iteration = 0;
  double objective = 0;
  double development = -1;  ///< The headline score; negative without development data.
};
/// Empty for a model that was counted, or saved without one.
[[nodiscard]] std::span<const CurvePoint> learning_curve(const Model& model);
/// Which of `count` iterations a curve keeps: at most 200, evenly spread, with the first and last.
[[nodiscard]] std::vector<std::size_t> curve_samples(std::size_t count);

/// The score of a move wherever it occurs; -inf if the model forbids it.
[[nodiscard]] float transition(const Model& model, chain::Move move);
/// The template that makes an attribute, from its first macro on; empty if its name does not tell.
[[nodiscard]] std::string_view template_of(const Model& model, std::string_view attribute);

}  // namespace markova::tagger
