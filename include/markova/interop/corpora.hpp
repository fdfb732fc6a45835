#pragma once

#include <optional>
#include <string>

#include "markova/tagger/model.hpp"

namespace markova::interop {

struct Conversion {
  corpus::Format format = corpus::Format::columns;
  std::vector<std::string> fields;  ///< Of CoNLL-U.
  std::string scheme;               ///< To write the tags in; empty leaves them.
  /// Either turns the columns into ready-made attributes: a file of templates, or a model's.
  std::string templates;
  std::optional<tagger::Model> model;
};

/// The text of all that `reader` has, converted.
[[nodiscard]] std::string converted(corpus::Reader& reader, const Conversion& conversion);

}  // namespace markova::interop
