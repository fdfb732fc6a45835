// The sweep through the C++ library: prints the seconds that the named feature takes on the files
// of the working folder, or nothing if it is no call of its own here. Data is in memory beforehand.
#include <chrono>
#include <iostream>
#include <map>

#include "markova/corpus/series.hpp"
#include "markova/hmm/fit.hpp"
#include "markova/mrf/uai.hpp"
#include "markova/segment/segmenter.hpp"
#include "markova/speech/speech.hpp"
#include "markova/tagger/explain.hpp"
#include "markova/tagger/inspect.hpp"
#include "markova/tagger/trainer.hpp"

namespace {

using namespace markova;

/// As `seconds` in __main__.py.
template <class Call>
void report(const Call& call) {
  double least = 1e9;
  double total = 0;
  for (int runs = 0; total < (runs > 1 ? 0.1 : 0.5); ++runs) {
    const auto start = std::chrono::steady_clock::now();
    call();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    least = std::min(least, time.count());
    total += time.count();
  }
  std::cout << least;
}

std::vector<corpus::Batch> batches_of(const std::string& path) {
  std::vector<corpus::Batch> batches;
  corpus::Reader reader(path);
  for (corpus::Batch batch; reader.next(batch);) batches.push_back(batch);
  return batches;
}

void train(const std::string& name) {
  tagger::Trainer::Setup setup{.templates = std::string(store::read_file("template").view)};
  tagger::Options options{.threads = 1};
  if (name == "memm" || name == "maxent" || name == "hmm" || name == "naive-bayes") {
    setup.kind = tagger::kind_named(name);
  } else {
    options.algorithm = loglinear::algorithm_named(name);
  }
  if (name == "ap" || name == "pa" || name == "arow") options.max_iterations = 10;
  const auto batches = batches_of("train");
  report([&] {
    tagger::Trainer trainer(setup);
    for (const corpus::Batch& batch : batches) trainer.add(batch);
    return trainer.train(options);
  });
}

void tag(const std::string& name) {
  if (name == "load") report([] { return tagger::Model::load("crf"); });
  if (name == "read") report([] { return batches_of("test"); });
  if (name == "read JSON Lines") report([] { return batches_of("test.jsonl"); });
  tagger::TagOptions options;
  const bool decodes = name == "posterior" || name == "greedy";
  if (decodes) options.decoder = chain::decoder_named(name);
  if (name == "once") options.constraints.once = {"*"};
  tagger::Tagger tagger(tagger::Model::load("crf"), options);
  const auto batches = batches_of("test");
  if (tagger::Tagging out; decodes || name == "tag" || name == "marginals" || name == "once") {
    report([&] {
      for (const corpus::Batch& batch : batches) tagger.tag(batch, out, name == "marginals");
    });
  }
  if (name == "10 best" || name == "10 samples") {
    report([&] {
      for (const corpus::Batch& batch : batches) {
        for (std::size_t s = 0; s < batch.sequences(); ++s) {
          auto& paths = tagger.distribution(batch, s);
          std::ignore = name == "10 best" ? paths.n_best(10) : paths.sample(10, 0);
        }
      }
    });
  }
  if (name == "explain") report([&] { return tagger::explain(tagger, batches[0], 0); });
  if (name == "inspect") report([&] { return tagger::inspect_as_text(tagger.model(), 20); });
}

void cut(const segment::Request& request) {
  segment::Segmenter segmenter(
      segment::Models::standard(MARKOVA_SOURCE_DIR "/python/markova/models"));
  const store::Bytes text = store::read_file("text");
  report([&] { return segmenter.words(text.view, request); });
}

void follow(const std::string& name) {
  const auto series = corpus::Series::read("series", {});
  const hmm::Data data{{series.values.data(), series.lines.size(), series.width}, series.lengths};
  const hmm::Model model = hmm::Saved::from(store::read_file("hmm"), "hmm").model;
  std::vector<double> out(data.frames.rows * model.states());
  if (name == "fit") {
    const hmm::FitOptions options{
        .max_iterations = 10, .tolerance = 0, .restarts = 1, .threads = 1};
    report(
        [&] { return hmm::fit(hmm::Family{.states = 6, .width = 3}.emission(), data, options); });
  }
  if (name == "score") report([&] { return model.log_likelihood(data, 1); });
  if (name == "decode") report([&] { return model.viterbi(data, 1); });
  if (name == "smooth") report([&] { return model.smooth(data, out, 1); });
  if (name == "filter") report([&] { model.filter(data, out); });
  if (Random random(0); name == "sample")
    report([&] { return model.sample(std::span(out).first(series.values.size()), random); });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string name = argc > 1 ? argv[1] : "";
  const std::map<std::string, segment::Request> requests = {
      {"segment", {}},
      {"search words", {.mode = segment::Mode::search}},
      {"parts of speech", {.pos = true}},
      {"word confidence", {.confidence = true}},
      {"entities", {.entities = true}}};
  if (name.starts_with("train ")) {
    train(name.substr(6));
  } else if (name.starts_with("hmm ")) {
    follow(name.substr(4));
  } else if (name.starts_with("mrf ")) {
    const mrf::Field field = mrf::read_network("grid.uai");
    const mrf::InferOptions options{mrf::method_named(name.substr(8)), 1};
    report([&] { return mrf::infer(field, {}, mrf::task_named(name.substr(4, 3)), options); });
  } else if (name == "speech") {
    const auto recognizer = speech::Recognizer::from(store::read_file("speech"), "speech");
    report([&] { return recognizer.recognize_connected(speech::Audio::read("call.wav")); });
  } else if (requests.contains(name)) {
    cut(requests.at(name));
  } else {
    tag(name);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
