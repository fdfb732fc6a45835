#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "markova/loglinear/options.hpp"

namespace markova::tagger {

/// A job with its own templates and options, which need nothing but tokens.
enum class Task { none, pos, chunk, ner, segment };

/// The word list of the `segment` task. The training data's words are added to any that are given.
inline constexpr std::string_view segment_list = "words";
/// Its weights are whole multiples of this, at most 127, so that their sums are exact.
inline constexpr float segment_weight_step = 1.0F / 16;

[[nodiscard]] Task task_named(std::string_view name);
[[nodiscard]] std::string_view name_of(Task task);

/// For data with this many columns before the label, of which the first is the token. Names in
/// tokens that are Chinese `characters` have templates of their own.
[[nodiscard]] std::string templates_for(Task task, std::size_t columns, bool characters = false);
/// The options to start from.
[[nodiscard]] loglinear::Options options_for(Task task, loglinear::Algorithm algorithm = {});

}  // namespace markova::tagger
