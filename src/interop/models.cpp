#include "markova/interop/models.hpp"

#include <algorithm>
#include <cmath>

#include "interop/formats.hpp"
#include "tagger/state.hpp"
#include "text/unicode.hpp"

namespace markova::interop {

std::optional<Format> format_of(std::string_view bytes) {
  if (bytes.starts_with("lCRF")) return Format::crfsuite;
  // CRF++ has no magic: a version from 100 to 199 and the type 0 must do.
  if (bytes.size() >= 8 && bytes.find_first_not_of('\0', 1) >= 8 &&
      static_cast<unsigned char>(bytes[0]) / 100 == 1)
    return Format::crfpp;
  if (bytes.starts_with(text::byte_order_mark)) bytes.remove_prefix(text::byte_order_mark.size());
  if (bytes.starts_with("version: 1")) return Format::crfpp_text;
  if (bytes.starts_with("#mdl#")) return Format::wapiti;
  return std::nullopt;
}

tagger::Model read_model(std::string_view bytes, Format format, const Origin& origin) {
  constexpr std::array readers = {read_crfsuite, read_crfpp, read_crfpp_text, read_wapiti};
  return readers.at(static_cast<std::size_t>(format))(bytes, origin);
}

std::string write_model(const tagger::Model& model, Format format) {
  if (format == Format::wapiti) throw Error("Wapiti's models are read but not written");
  if (!model.constraints().empty()) {
    throw Error(
        "the model tags under constraints, which that format cannot hold; --no-constraints "
        "leaves them out");
  }
  if (std::ranges::any_of(model.state().weights, [](float weight) { return std::isinf(weight); })) {
    throw Error(
        "the model rules out some labels, which that format cannot hold; count it with smoothing "
        "above 0");
  }
  constexpr std::array writers = {write_crfsuite, write_crfpp, write_crfpp_text};
  return writers.at(static_cast<std::size_t>(format))(
      model.kind() == tagger::Kind::crf ? model : model.as_crf());
}

}  // namespace markova::interop
