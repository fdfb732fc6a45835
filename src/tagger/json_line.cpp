#include <fmt/format.h>

#include <cmath>

#include "tagger/printer.hpp"
#include "text/json.hpp"

namespace markova::tagger {
namespace {

using text::put_json;
using text::put_json_list;

/// The members of an object, without its braces.
void put_path(std::string& out, const chain::Path& path, chain::Distribution<float>& distribution) {
  const chain::Rules& rules = distribution.rules();
  out += R"("labels":)";
  put_json_list(out, 0, path.labels.size(),
                [&](std::size_t t) { put_json(out, rules.names()[path.labels[t]]); });
  if (distribution.has_probabilities()) {
    const double log_probability = std::min(path.score - distribution.log_partition(), 0.0);
    put_json(out += R"(,"probability":)", std::exp(log_probability));
    put_json(out += R"(,"log_probability":)", log_probability);
  }
  const std::vector<labels::Span> spans = rules.spans_of(path.labels);
  put_json_list(out += R"(,"spans":)", 0, spans.size(), [&](std::size_t k) {
    const labels::Span& span = spans[k];
    out.append(R"({"start":)").append(fmt::format_int(span.begin).c_str());
    out.append(R"(,"end":)").append(fmt::format_int(span.end).c_str());
    put_json(out += R"(,"type":)", span.type);
    if (distribution.has_probabilities()) {
      put_json(out += R"(,"probability":)",
               distribution.span_probability(span.begin, span.end, span.type));
    }
    out += '}';
  });
}

}  // namespace

std::string json_line(const corpus::Batch& batch, std::size_t sequence,
                      chain::Distribution<float>& distribution, std::span<const chain::Path> paths,
                      const OutputOptions& options) {
  const std::size_t first = batch.first_token[sequence];
  const std::size_t length = distribution.length();
  const std::vector<std::string>& names = distribution.rules().names();
  std::string out = "{";
  if (batch.columns > 0) {
    put_json_list(out += R"("tokens":)", first, first + length,
                  [&](std::size_t t) { put_json(out, batch.column(t, 0)); });
    out += ',';
  }
  // The sums that spans need give log Z too, and not the other way round.
  if (distribution.has_probabilities()) std::ignore = distribution.marginals();
  put_path(out, paths[0], distribution);
  if (options.probabilities != Probabilities::none) {
    put_json_list(out += R"(,"marginals":)", 0, length, [&](std::size_t t) {
      put_json(out, distribution.marginals()[t][paths[0].labels[t]]);
    });
  }
  if (options.probabilities == Probabilities::of_all_labels) {
    put_json_list(out += R"(,"all_marginals":)", 0, length, [&](std::size_t t) {
      for (std::size_t j = 0; j < names.size(); ++j) {
        put_json(out += j == 0 ? '{' : ',', names[j]);
        put_json(out += ':', distribution.marginals()[t][j]);
      }
      out += '}';
    });
  }
  if (options.n_best + options.samples > 0) {
    out += options.n_best > 0 ? R"(,"nbest":)" : R"(,"samples":)";
    put_json_list(out, 0, paths.size(), [&](std::size_t p) {
      put_path(out += '{', paths[p], distribution);
      out += '}';
    });
  }
  return out += '}';
}

}  // namespace markova::tagger
