#include "markova/labels/retag.hpp"

#include <strings.h>

namespace markova::labels {

Retagger::Retagger(std::string_view scheme) : scheme_(scheme_named(scheme)) {
  const std::string name(scheme);
  if (strcasecmp(name.c_str(), "BILOU") == 0) letters_ = "ILBU";
  if (strcasecmp(name.c_str(), "BMES") == 0) letters_ = "MEBS";
}

std::vector<std::string> Retagger::retagged(std::span<const std::string_view> labels) const {
  using enum Scheme;
  std::vector<std::string> result(labels.begin(), labels.end());
  const std::vector<Span> spans = lenient_spans(labels);
  const auto touches_next = [&](std::size_t k) {
    return k + 1 < spans.size() && spans[k].end == spans[k + 1].begin &&
           spans[k].type == spans[k + 1].type;
  };
  for (std::size_t k = 0; k < spans.size(); ++k) {
    const bool marks_start =
        scheme_ == iob2 || scheme_ == bioes || (scheme_ == iob1 && k > 0 && touches_next(k - 1));
    const bool marks_end =
        scheme_ == ioe2 || scheme_ == bioes || (scheme_ == ioe1 && touches_next(k));
    for (std::size_t t = spans[k].begin; t < spans[k].end; ++t) {
      result[t][0] = letters_[(marks_start && t == spans[k].begin ? 2 : 0) +
                              (marks_end && t + 1 == spans[k].end ? 1 : 0)];
    }
  }
  return result;
}

}  // namespace markova::labels
