#include "tagger/development.hpp"

#include "markova/eval/scorer.hpp"

namespace markova::tagger {
namespace {

/// Decoding needs no labels, so each token is given the first.
std::vector<loglinear::Sample> unlabelled(const features::Examples& examples, int group) {
  std::vector<loglinear::Sample> samples;
  for (const features::Part& part : examples.parts()) {
    if (part.group == group) samples.push_back({&part, Buffer<chain::Label>(part.tokens(), 0)});
  }
  if (samples.empty()) throw Error("the development data has no sequences");
  return samples;
}

}  // namespace

Development::Development(const features::Examples& examples, int group,
                         const loglinear::Arrangement& arrangement,
                         const std::vector<std::string>& labels, const Threads& threads)
    : true_labels_(examples.labels.index()),
      labels_(labels),
      threads_(threads),
      samples_(unlabelled(examples, group)),
      problem_(samples_, arrangement, examples.attribute_counts(), 1, threads) {}

eval::Report Development::score(const float* weights) const {
  std::vector<Buffer<chain::Label>> paths(problem_.bundles.size());
  threads_.run(threads_.count(), [&](std::size_t k) {
    loglinear::Inference inference(problem_);
    inference.use({weights}, chain::Use::best_path);
    const auto [first, last] = part(paths.size(), threads_.count(), k);
    for (std::size_t b = first; b < last; ++b) {
      inference.decode(problem_.bundles[b]);
      paths[b] = inference.path;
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
        guess.push_back(labels_[label]);
      }
      scorer.add(truth, guess);
    }
  }
  return scorer.report();
}

}  // namespace markova::tagger
