#pragma once

#include "markova/interop/models.hpp"

// The writers take a CRF with finite weights and no constraints.

namespace markova::interop {

[[nodiscard]] tagger::Model read_crfsuite(std::string_view bytes, const Origin& origin);
[[nodiscard]] tagger::Model read_crfpp(std::string_view bytes, const Origin& origin);
[[nodiscard]] tagger::Model read_crfpp_text(std::string_view bytes, const Origin& origin);
[[nodiscard]] tagger::Model read_wapiti(std::string_view bytes, const Origin& origin);

[[nodiscard]] std::string write_crfsuite(const tagger::Model& model);
[[nodiscard]] std::string write_crfpp(const tagger::Model& model);
[[nodiscard]] std::string write_crfpp_text(const tagger::Model& model);

}  // namespace markova::interop
