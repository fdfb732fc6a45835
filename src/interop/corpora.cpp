#include "markova/interop/corpora.hpp"

#include <fmt/core.h>

#include "base/os.hpp"
#include "features/extractor.hpp"
#include "markova/corpus/writer.hpp"
#include "markova/labels/retag.hpp"
#include "tagger/state.hpp"

namespace markova::interop {
namespace {

using corpus::Batch;

void retag(Batch& batch, const labels::Retagger& retagger) {
  if (batch.labels.size() != batch.tokens())
    throw batch.error_at(0, "there are no labels to write in a scheme", "give labelled data");
  std::vector<std::string_view> old;
  for (std::size_t s = 0; s < batch.sequences(); ++s) {
    old.clear();
    for (std::size_t t = batch.first_token[s]; t < batch.first_token[s + 1]; ++t) {
      if (labels::parse_tag(old.emplace_back(batch.view(batch.labels[t])))) continue;
      throw batch.error_at(t,
                           fmt::format("the label {:?} is not a tag such as B-X or O", old.back()),
                           "mend it, or give no --scheme");
    }
    std::size_t t = batch.first_token[s];
    for (const std::string& label : retagger.retagged(old)) batch.labels[t++] = batch.store(label);
  }
}

/// The same sequences, with the attributes that the templates make in place of the columns.
Batch spelt_out(const Batch& batch, const features::Templates& templates,
                features::Extractor& extractor) {
  templates.check_columns(batch.columns);
  features::Keys keys;
  extractor.extract(batch, 0, batch.sequences(), keys);
  Batch spelt{.file = batch.file, .lines = batch.lines};
  for (std::size_t s = 0; s < batch.sequences(); ++s) {
    for (std::size_t t = batch.first_token[s]; t < batch.first_token[s + 1]; ++t) {
      const std::size_t first = keys.node.first[t];
      for (std::size_t k = first; k < keys.node.first[t + 1]; ++k)
        spelt.add_cell(extractor.spell(batch, s, t, false, k - first), keys.node.value(k));
      if (!batch.labels.empty()) spelt.add_label(batch.view(batch.labels[t]));
      spelt.end_token();
    }
    spelt.end_sequence(batch.weights[s]);
  }
  return spelt;
}

std::optional<features::Templates> templates_of(const Conversion& conversion) {
  if (conversion.model) return conversion.model->state().templates;
  if (conversion.templates.empty()) return std::nullopt;
  const std::string folder = os::folder_of(conversion.templates);
  return features::Templates(store::read_file(conversion.templates).view, conversion.templates,
                             {.folder = folder});
}

}  // namespace

std::string converted(corpus::Reader& reader, const Conversion& conversion) {
  std::optional<labels::Retagger> retagger;
  if (!conversion.scheme.empty()) retagger.emplace(conversion.scheme);
  const auto templates = templates_of(conversion);
  std::optional<features::Extractor> extractor;
  if (templates) {
    if (!templates->edge().empty())
      throw Error(
          "ready-made attributes cannot weigh pairs of labels; drop the B lines with macros");
    extractor.emplace(*templates);
  }
  std::string text;
  for (Batch batch; reader.next(batch);) {
    if (batch.tokens() == 0) continue;
    if (retagger) retag(batch, *retagger);
    if (templates) {
      write(spelt_out(batch, *templates, *extractor), conversion.format, conversion.fields, text);
    } else {
      write(batch, conversion.format, conversion.fields, text);
    }
  }
  return text;
}

}  // namespace markova::interop
