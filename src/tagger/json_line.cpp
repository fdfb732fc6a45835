#include <cmath>

#include "store/container.hpp"
#include "tagger/printer.hpp"

namespace markova::tagger {
namespace {

using store::Json;

/// Further digits would be the rounding of `float`.
double rounded(double number) { return std::round(number * 1e6) / 1e6 + 0.0; }

Json json_of(const chain::Path& path, chain::Distribution<float>& distribution) {
  const chain::Rules& rules = distribution.rules();
  Json json = {{"labels", Json::array()}};
  for (const Label label : path.labels) json["labels"].push_back(rules.names()[label]);
  if (distribution.has_probabilities()) {
    const double log_probability = std::min(path.score - distribution.log_partition(), 0.0);
    json["probability"] = rounded(std::exp(log_probability));
    json["log_probability"] = rounded(log_probability);
  }
  Json& spans = json["spans"] = Json::array();
  for (const labels::Span& span : rules.spans_of(path.labels)) {
    Json& item =
        spans.emplace_back(Json{{"start", span.begin}, {"end", span.end}, {"type", span.type}});
    if (!distribution.has_probabilities()) continue;
    item["probability"] = rounded(distribution.span_probability(span.begin, span.end, span.type));
  }
  return json;
}

}  // namespace

std::string json_line(const corpus::Batch& batch, std::size_t sequence,
                      chain::Distribution<float>& distribution, std::span<const chain::Path> paths,
                      const OutputOptions& options) {
  Json line = Json::object();
  if (batch.columns > 0) line["tokens"] = Json::array();
  for (std::size_t t = 0; batch.columns > 0 && t < distribution.length(); ++t) {
    line["tokens"].push_back(batch.column(batch.first_token[sequence] + t, 0));
  }
  line.update(json_of(paths[0], distribution));
  for (std::size_t t = 0; options.probabilities != Probabilities::none && t < distribution.length();
       ++t) {
    const float* chances = distribution.marginals()[t];
    line["marginals"].push_back(rounded(chances[paths[0].labels[t]]));
    if (options.probabilities == Probabilities::of_label) continue;
    Json& all = line["all_marginals"].emplace_back();
    for (std::size_t j = 0; const std::string& name : distribution.rules().names())
      all[name] = rounded(chances[j++]);
  }
  for (std::size_t p = 0; options.n_best + options.samples > 0 && p < paths.size(); ++p) {
    line[options.n_best > 0 ? "nbest" : "samples"].push_back(json_of(paths[p], distribution));
  }
  return line.dump();
}

}  // namespace markova::tagger
