#include "tagger/word_model.hpp"

#include <cmath>
#include <numeric>

namespace markova::tagger {
namespace {

using loglinear::FeatureLists;
using text::Id;
using text::no_id;

constexpr std::size_t levels = 7;
constexpr std::uint32_t most_rare = 10;
/// What the context before counts for, in tokens.
constexpr double fallback_of_classes = 3;
constexpr double fallback_of_words = 0.2;

struct Context {
  Id id;
  Id parent;  ///< Its place among the contexts.
  bool is_word;
  double count = 0;
  double mass = 0;  ///< P(a word has this as its narrowest known context).
};

/// Calls `visit(k, the same label's place in the list of `wider`)` for each feature of `narrower`.
template <class Visit>
void for_each_pair(const FeatureLists& lists, Id narrower, Id wider, const Visit& visit) {
  for (std::size_t k = lists.first[narrower], at = lists.first[wider];
       k < lists.first[narrower + 1]; ++k) {
    while (lists.targets[at] < lists.targets[k]) ++at;
    visit(k, at);
  }
}

/// The contexts that have counts, each after its parent. The first stands for all words.
std::vector<Context> gather(std::span<const loglinear::Sample> samples, std::size_t first_context,
                            Id root, FeatureLists& lists) {
  const auto counts_of = [&](Id id) {
    return std::span(lists.weights).subspan(lists.first[id], lists.first[id + 1] - lists.first[id]);
  };
  std::vector<const Id*> words;
  std::vector<Id> places(lists.attributes(), no_id);
  for (const loglinear::Sample& sample : samples) {
    const auto& ids = sample.part->ids.node;
    for (std::size_t t = 0; t < ids.tokens(); ++t) {
      const Id* contexts = &ids.items[ids.first[t] + first_context];
      if (std::exchange(places[contexts[levels - 1]], 0) == no_id) words.push_back(contexts);
    }
  }
  std::ranges::fill(counts_of(root), 0);
  for (const Id* word : words) {
    for (const Id id : std::span(word, levels - 1)) std::ranges::fill(counts_of(id), 0);
  }

  std::vector<Context> all{{root, no_id, false}};
  const auto count_of = [&](const Id* word) {
    const auto counts = counts_of(word[levels - 1]);
    return std::accumulate(counts.begin(), counts.end(), 0.0);
  };
  for (const Id* word : words) {
    if (lists.occurrences[word[levels - 1]] > most_rare) continue;
    const double count = count_of(word);
    for (Id level = 0, place = 0;; ++level) {
      all[place].count += count;
      for_each_pair(lists, word[levels - 1], all[place].id,
                    [&](auto k, auto at) { lists.weights[at] += lists.weights[k]; });
      if (level == levels - 1) break;
      if (places[word[level]] == no_id) {
        places[word[level]] = all.size();
        all.push_back({word[level], place, false});
      }
      place = places[word[level]];
    }
  }
  for (const Id* word : words) {
    Id parent = 0;
    for (const Id id : std::span(word, levels - 1))
      parent = places[id] == no_id ? parent : places[id];
    all.push_back({word[levels - 1], parent, true, count_of(word)});
  }
  return all;
}

}  // namespace

const std::string_view WordModel::templates = R"(Ushape:%x[0,0|shape]
Usuffix1:%x[0,0|shape] %x[0,0|lower|suffix 1]
Usuffix2:%x[0,0|shape] %x[0,0|lower|suffix 2]
Usuffix3:%x[0,0|shape] %x[0,0|lower|suffix 3]
Usuffix4:%x[0,0|shape] %x[0,0|lower|suffix 4]
Ulower:%x[0,0|shape] %x[0,0|lower]
Uword:%x[0,0]
)";

WordModel::WordModel(std::span<const loglinear::Sample> samples, std::size_t first_context,
                     std::span<const double> label_counts, double smoothing, FeatureLists& counts,
                     std::span<float> offsets)
    : bias(label_counts.size()), is_word(counts.attributes()) {
  const Id root = samples[0].part->ids.node.items[0];  // Every token has it, and so every label.
  std::vector<Context> contexts = gather(samples, first_context, root, counts);
  const double tokens = std::accumulate(label_counts.begin(), label_counts.end(), 0.0);
  const auto fallback_of = [&](const Context& c) {
    return c.is_word ? smoothing * fallback_of_words : fallback_of_classes;
  };

  // Unknown words get the share of those seen once (Good 1953), spread as the rare ones are.
  double singles = 1;
  double spread = 0;
  for (const Context& c : contexts) {
    singles += c.is_word && counts.occurrences[c.id] == 1 ? c.count : 0;
    spread += c.is_word ? 0 : c.count + 1;
  }
  const double unknown = std::min(smoothing, 1.0) * singles / (tokens + singles);
  for (Context& c : contexts) {
    c.mass = c.is_word ? (1 - unknown) * c.count / tokens
                       : (unknown > 0 ? unknown : 1) * (c.count + 1) / spread;
  }

  // label_mass[j] = the sum over contexts of mass * P(j | context), which Bayes's rule divides by.
  std::vector<double> label_mass(bias.size());
  std::vector<double> inherited(contexts.size());
  for (std::size_t place = contexts.size(); place-- > 0;) {
    const Context& c = contexts[place];
    const double share =
        (inherited[place] + (c.is_word || unknown > 0 ? c.mass : 0)) / (c.count + fallback_of(c));
    for (std::size_t k = counts.first[c.id]; k < counts.first[c.id + 1]; ++k) {
      label_mass[counts.targets[k]] += share * counts.weights[k];
      if (place == 0)
        label_mass[counts.targets[k]] +=
            share * fallback_of(c) * label_counts[counts.targets[k]] / tokens;
    }
    if (place > 0) inherited[c.parent] += share * fallback_of(c);
  }

  std::vector<double> chances(counts.targets.size());  // P(label | context)
  for (std::size_t j = 0, k = counts.first[root]; j < bias.size(); ++j, ++k) {
    chances[k] = (counts.weights[k] + fallback_of_classes * label_counts[j] / tokens) /
                 (contexts[0].count + fallback_of_classes);
    bias[j] = std::log(chances[k] / label_mass[j]);
  }
  offset = std::log(contexts[0].mass);
  for (const Context& c : std::span(contexts).subspan(1)) {
    const Context& parent = contexts[c.parent];
    const double fallback = fallback_of(c);
    for_each_pair(counts, c.id, parent.id, [&](auto k, auto at) {
      const double lift = counts.weights[k] / chances[at];
      chances[k] = chances[at] * (lift + fallback) / (c.count + fallback);
      counts.weights[k] =
          static_cast<float>(fallback > 0 ? std::log1p(lift / fallback) : std::log(lift));
    });
    offsets[c.id] = static_cast<float>(
        std::log((fallback > 0 ? fallback : 1) / (c.count + fallback) * c.mass / parent.mass));
    is_word[c.id] = c.is_word;
  }
}

}  // namespace markova::tagger
