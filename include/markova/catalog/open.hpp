#pragma once

#include "markova/interop/models.hpp"
#include "markova/segment/models.hpp"

// Opening a model, whether markova made it or CRFsuite, CRF++ or Wapiti.

namespace markova::catalog {

using interop::Origin;

/// Whether the bytes start as a model does, and not as data.
[[nodiscard]] bool is_model(std::string_view bytes);

/// "segmenter", "foreign" for another tool's tagger, or the kind that the file states.
[[nodiscard]] std::string kind_of(const store::Bytes& bytes, const std::string& origin);
/// Whether `path` is a segmenter or a folder of models. A pipe is not looked into.
[[nodiscard]] bool is_for_words(const std::string& path);

[[nodiscard]] tagger::Model open_tagger(store::Bytes bytes, const Origin& origin);
/// The origin's name is the path.
[[nodiscard]] tagger::Model open_tagger(const Origin& origin);

/// As `segment::Models::load`. Another tool's model must label characters as parts of words.
[[nodiscard]] segment::Models open_segmenter(const Origin& origin, const std::string& others = "");

}  // namespace markova::catalog
