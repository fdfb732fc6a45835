#pragma once

#include <limits>
#include <string>

#include "markova/tagger/model.hpp"

namespace markova::tagger {

inline constexpr std::size_t all_features = std::numeric_limits<std::size_t>::max();

/// What a model is and how it was trained, with its `most` strongest transitions and as many of its
/// strongest other features. Control characters in names are escaped.
[[nodiscard]] std::string inspect_as_text(const Model& model, std::size_t most);
/// The same as one JSON object.
[[nodiscard]] std::string inspect_as_json(const Model& model, std::size_t most);

}  // namespace markova::tagger
