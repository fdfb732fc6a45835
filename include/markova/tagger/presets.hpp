#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "markova/loglinear/options.hpp"

namespace markova::tagger {

/// A job with its own templates and options, which need nothing but tokens.
enum class Task { none, pos, chunk, ner };

[[nodiscard]] Task task_named(std::string_view name);

/// For data with this many columns before the label, of which the first is the token.
[[nodiscard]] std::string templates_for(Task task, std::size_t columns);
/// The options to start from.
[[nodiscard]] loglinear::Options options_for(Task task, loglinear::Algorithm algorithm = {});

}  // namespace markova::tagger
