#include "tagger/selection.hpp"

namespace markova::tagger {

using features::LabelSets;

Selection::Selection(const Trainer::State& data, std::optional<int> holdout)
    : ranks(data.ranks), sets(data.examples.label_sets) {
  const text::StringIndex names = data.examples.labels.index();
  std::vector<float> present(names.size());
  if (data.earlier) std::fill_n(present.begin(), data.earlier->labels, 1);
  for (const features::Part& part : data.examples.parts()) {
    if (part.group == holdout) continue;
    samples.push_back({&part, part.labels, &sets});
    for (const Label& code : part.labels) {
      for (const Label label : sets.members(code)) present[label] = 1;
    }
    sequences += part.sequences();
    tokens += part.tokens();
  }
  ranks.sum(present);
  sequences = ranks.total(sequences);
  tokens = ranks.total(tokens);
  if (sequences == 0) {
    throw Error("there are no sequences to train on; give some with tokens and a weight above 0");
  }
  std::vector<Label> numbers(names.size());
  for (text::Id id = 0; id < names.size(); ++id) {
    numbers[id] = labels.size();
    if (present[id] > 0) labels.emplace_back(names[id]);
  }
  if (labels.empty()) throw Error("every label is unknown; give some tokens a label");
  const auto renumber = [&](std::span<Label> codes) {
    for (Label& code : codes) code = LabelSets::is_set(code) ? code : numbers[code];
  };
  for (loglinear::Sample& sample : samples) renumber(sample.labels);
  for (chain::LabelSet& set : sets.sets) renumber(set);
}

std::optional<labels::Scheme> Selection::scheme() const {
  if (labels::kind_of(std::vector<std::string_view>(labels.begin(), labels.end())) ==
      labels::Kind::plain)
    return std::nullopt;
  const chain::Rules rules(labels);
  std::array<double, labels::scheme_count> breaches{};
  double spans = 0;
  for (const loglinear::Sample& sample : samples) {
    const auto& first = sample.part->first_token;
    for (std::size_t s = 0; s < sample.part->sequences(); ++s) {
      const auto path = std::span(sample.labels).subspan(first[s], first[s + 1] - first[s]);
      if (std::ranges::any_of(path, LabelSets::is_set)) continue;
      for (const labels::Span& span : rules.spans_of(path)) {
        ++spans;
        for (std::size_t k = 0; k < breaches.size(); ++k) breaches[k] += span.schemes[k] ? 0 : 1;
      }
    }
  }
  ranks.sum(breaches);
  spans = ranks.total(spans);
  const auto* fewest = std::ranges::min_element(breaches);
  const auto best = static_cast<labels::Scheme>(fewest - breaches.begin());
  return *fewest * 100 < spans && fits(best, rules.tags()) ? std::optional(best) : std::nullopt;
}

}  // namespace markova::tagger
