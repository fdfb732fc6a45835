#include <fmt/core.h>

#include "markova/base/error.hpp"
#include "speech/network.hpp"
#include "store/container.hpp"

namespace markova::speech {
namespace {

/// A file lists the lexicon as pairs, since a large JSON object takes quadratic time to parse.
using Entries = std::vector<std::pair<std::string, std::vector<Words>>>;

Transcript transcribe(const Recognizer& model, const Audio& audio, Network network) {
  if (audio.rate != model.rate) {
    throw InputError(
        {audio.name, 0,
         fmt::format("the rate is {} Hz, and the model's is {}", audio.rate, model.rate),
         "resample it"});
  }
  const std::vector<double> features = features_of(audio);
  Matrix<double> densities(frames_of(features).rows, model.stay.size());
  model.emission->log_densities(frames_of(features), densities.view());
  const Rows<double> scores = network.scores(densities.rows());
  for (std::size_t t = 0; t < scores.rows(); ++t) {
    for (std::size_t n = 0; n < scores.columns(); ++n)
      scores[t][n] = densities[t][network.nodes[n].state];
  }
  std::vector<chain::Label> path(densities.rows());
  chain::Workspace<double> scratch;
  if (!chain::viterbi<double>(network.lattice(), path, scratch)) {
    throw InputError(
        {audio.name, 0, "it is too short for the words", "give 30 ms or more for each phone"});
  }
  Transcript transcript;
  for (std::size_t t = 0; t < path.size(); ++t) {
    const Network::Node& node = network.nodes[path[t]];
    if (!node.word) continue;
    const bool enters = t == 0 || path[t] != path[t - 1];
    const double now = static_cast<double>(t) / 100;
    if (enters && node.begins_word) transcript.words.push_back({*node.word, now});
    if (enters && node.place() == 0) transcript.phones.push_back({model.phones[node.phone()], now});
    transcript.words.back().end = transcript.phones.back().end = static_cast<double>(t + 1) / 100;
  }
  return transcript;
}

Words vocabulary_of(const Lexicon& lexicon) {
  Words words;
  for (const auto& entry : lexicon) words.push_back(entry.first);
  return words;
}

}  // namespace

Transcript Recognizer::recognize(const Audio& audio) const {
  return transcribe(*this, audio, {*this, {vocabulary_of(lexicon)}});
}

Transcript Recognizer::recognize_connected(const Audio& audio, double word_penalty) const {
  if (!std::isfinite(word_penalty)) throw Error("the word penalty must be finite");
  return transcribe(*this, audio, {*this, {vocabulary_of(lexicon)}, word_penalty});
}

Transcript Recognizer::align(const Audio& audio, const Words& words) const {
  return transcribe(*this, audio, {*this, slots_of(words)});
}

store::Bytes Recognizer::bytes() const {
  store::Packer packer;
  for (const auto& [name, values] : emission->parameters()) packer.add(name, values);
  packer.add("stay", stay);
  return packer.pack({{"kind", "speech"},
                      {"rate", rate},
                      {"phones", phones},
                      {"lexicon", Entries(lexicon.begin(), lexicon.end())},
                      {"mixtures", emission->parameters().at("weights").size() / stay.size()}});
}

Recognizer Recognizer::from(store::Bytes bytes, std::string origin) {
  const store::Container file(std::move(bytes), std::move(origin));
  file.require_kind("speech");
  Recognizer model;
  std::size_t mixtures = 0;
  try {
    const store::Json& json = file.description();
    model = {.phones = json.at("phones"), .rate = json.at("rate")};
    for (const auto& [word, entry] : json.at("lexicon").items()) {
      if (json.at("lexicon").is_object())
        model.lexicon.emplace(word, entry);
      else
        model.lexicon.insert(entry.get<Entries::value_type>());
    }
    mixtures = json.at("mixtures");
  } catch (const store::Json::exception&) {
    file.require(false, "description");
  }
  model.stay = file.copy_of<double>("stay");
  file.require(!model.phones.empty() &&
                   model.stay.size() == states_per_phone * model.phones.size() &&
                   std::ranges::all_of(model.stay, [](double p) { return p > 0 && p < 1; }),
               "durations");
  for (const auto& [word, ways] : model.lexicon)
    file.require(std::ranges::none_of(ways, &Words::empty), "lexicon");
  hmm::Parameters values;
  for (const char* name : {"weights", "means", "covariances"})
    values[name] = file.copy_of<double>(name);
  model.emission = family_of(model.stay.size(), mixtures).emission()->with(values);
  return model;
}

}  // namespace markova::speech
