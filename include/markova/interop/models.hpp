#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "markova/tagger/model.hpp"

// Other tools' model files (docs/other-tools.md).

namespace markova::interop {

enum class Format { crfsuite, crfpp, crfpp_text, wapiti };

/// By the first bytes; nullopt for any other file.
[[nodiscard]] std::optional<Format> format_of(std::string_view bytes);

/// Where a model comes from.
struct Origin {
  std::string name;  ///< For messages.
  /// That of its names, should they not be UTF-8. Unset, they stay the bytes that they are.
  std::optional<std::string> encoding = "UTF-8";
};

/// An ordinary model that tags as the tool does. Whatever the bytes, the only failure is an Error.
[[nodiscard]] tagger::Model read_model(std::string_view bytes, Format format, const Origin& origin);

/// The file for CRFsuite or CRF++. A model that the tool would not tag alike with is an Error.
[[nodiscard]] std::string write_model(const tagger::Model& model, Format format);

}  // namespace markova::interop
