#include "tagger/development.hpp"

#include "markova/eval/scorer.hpp"

namespace markova::tagger {
namespace {

/// Decoding needs no labels, so each token is given the first.
std::vector<loglinear::Sample> unlabelled(const features::Examples& examples, int group) {
  std::vector<loglinear::Sample> samples;
  for (const features::Part& part : examples.parts()) {
    if (part.group != group) continue;
    if (std::ranges::any_of(part.labels, features::LabelSets::is_set)) {
      throw Error("the development data has partial labels; give each of its tokens one");
    }
    samples.push_back({&part, Buffer<chain::Label>(part.tokens(), 0)});
  }
  if (samples.empty()) throw Error("the development data has no sequences");
  return samples;
}

}  // namespace

Development::Development(const features::Examples& examples, int group,
                         const loglinear::Arrangement& arrangement, const Threads& threads)
    : true_labels_(examples.labels.index()),

      threads_(threads),
      samples_(unlabelled(examples, group)),
      problem_(samples_, arrangement, examples.attribute_counts(), 1, threads) {}

eval::Report Development::score(const std::shared_ptr<const Scoring>& scoring) const {
  std::vector<std::vector<chain::Label>> paths(problem_.bundles.size());
  threads_.run(threads_.count(), [&](std::size_t k) {
    Lattices lattices(scoring);
    const auto [first, last] = part(paths.size(), threads_.count(), k);
    for (std::size_t b = first; b < last; ++b) {
      lattices.make(problem_.bundles[b]);
      paths[b] = lattices.distribution().decode().labels;
    }
  });

  eval::Scorer scorer;
  std::vector<std::string_view> truth;
  std::vector<std::string_view> guess;
  auto path = paths.begin();
  for (const loglinear::Sample& sample : samples_) {
    for (std::size_t t = 0; t < sample.part->tokens(); ++path) {
      truth.clear();
      guess.clear();
      for (const chain::Label label : *path) {
        truth.push_back(true_labels_[sample.part->labels[t++]]);
        guess.push_back(scoring->rules.names()[label]);
      }
      scorer.add(truth, guess);
    }
  }
  return scorer.report();
}

}  // namespace markova::tagger
