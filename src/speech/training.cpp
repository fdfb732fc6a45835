// Embedded Baum-Welch from a flat start, doubling the mixtures as it goes.
#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <set>

#include "base/threads.hpp"
#include "markova/base/error.hpp"
#include "speech/network.hpp"

namespace markova::speech {
namespace {

struct Sums {
  std::vector<double> emission, stays, frames;
  double log_likelihood = 0;
};

void expect(const Recognizer& model, const Utterance& utterance, chain::Workspace<double>& scratch,
            Sums& sums) {
  const hmm::Frames frames = frames_of(utterance.features);
  Network network(model, slots_of(utterance.words));
  Matrix<double> by_state(frames.rows, model.stay.size());
  model.emission->log_densities(frames, by_state.view());
  Matrix<double> by_node(frames.rows, network.nodes.size());
  std::vector<double> totals(network.moves.size());
  const double log_z =
      chain::marginals(network.lattice(by_state.view()), {by_node.view(), totals}, scratch);
  sums.log_likelihood += log_z;
  by_state.assign(frames.rows, model.stay.size(), 0);
  for (std::size_t t = 0; t < frames.rows; ++t) {
    for (std::size_t n = 0; const Network::Node& node : network.nodes) {
      by_state[t][node.state] += by_node[t][n];
      sums.frames[node.state] += by_node[t][n++];
    }
  }
  for (std::size_t k = 0; const auto [from, to] : network.moves)
    sums.stays[network.nodes[from].state] += totals[k++] * (from == to ? 1 : 0);
  model.emission->accumulate(frames, by_state.view(), sums.emission);
}

/// Splits each state's heaviest components until it has `mixtures`.
std::shared_ptr<const hmm::Emission> split(const hmm::Emission& emission, std::size_t mixtures) {
  const hmm::Parameters& old = emission.parameters();
  const std::size_t before = old.at("weights").size() / emission.states();
  hmm::Parameters grown;
  for (std::size_t k = 0; k < emission.states(); ++k) {
    std::vector<std::size_t> order(before);
    std::iota(order.begin(), order.end(), k * before);
    std::ranges::stable_sort(order, std::greater{},
                             [&](std::size_t c) { return old.at("weights")[c]; });
    for (std::size_t m = 0; m < mixtures; ++m) {
      const std::size_t c = order[m % before];
      const double side = m >= before ? 0.2 : m + before < mixtures ? -0.2 : 0;
      grown["weights"].push_back(old.at("weights")[c] / (side == 0 ? 1 : 2));
      for (std::size_t i = c * feature_count; i < (c + 1) * feature_count; ++i) {
        grown["means"].push_back(old.at("means")[i] + side * std::sqrt(old.at("covariances")[i]));
        grown["covariances"].push_back(old.at("covariances")[i]);
      }
    }
  }
  return family_of(emission.states(), mixtures).emission()->with(grown);
}

/// With the phones that the transcripts have, and the words that can be said with those.
Recognizer vocabulary_of(std::span<const Utterance> utterances, const Lexicon& lexicon) {
  if (utterances.empty()) throw Error("there are no recordings to train on");
  std::set<std::string> phones;
  for (const Utterance& utterance : utterances) {
    const auto refuse = [&](std::string cause, std::string remedy) {
      throw InputError({utterance.name, 0, std::move(cause), std::move(remedy)});
    };
    if (utterance.rate != utterances[0].rate)
      refuse(fmt::format("the rate is {} Hz, and the first recording's is {}", utterance.rate,
                         utterances[0].rate),
             "resample it");
    std::size_t least = 0;
    for (const std::string& word : utterance.words) {
      if (!lexicon.contains(word) || lexicon.at(word).empty() ||
          std::ranges::any_of(lexicon.at(word), &Words::empty))
        refuse(fmt::format("the lexicon has no word '{}'", word), "add it, with its phones");
      for (const Words& way : lexicon.at(word)) phones.insert(way.begin(), way.end());
      least += std::ranges::min(lexicon.at(word), {}, &Words::size).size();
    }
    if (frames_of(utterance.features).rows < states_per_phone * std::max<std::size_t>(least, 1))
      refuse("it is too short for its words", "give 30 ms or more for each phone");
  }
  Recognizer model{.phones = {""}, .rate = utterances[0].rate};
  model.phones.insert(model.phones.end(), phones.begin(), phones.end());
  for (const auto& [word, ways] : lexicon) {
    for (const Words& way : ways) {
      if (!way.empty() &&
          std::ranges::all_of(way, [&](const auto& phone) { return phones.contains(phone); }))
        model.lexicon[word].push_back(way);
    }
  }
  return model;
}

/// The mean and variance of all frames.
hmm::Parameters moments_of(std::span<const Utterance> utterances) {
  const auto single = family_of(1, 1).emission();
  std::vector<double> statistics;
  for (const Utterance& utterance : utterances) {
    const hmm::Frames frames = frames_of(utterance.features);
    single->accumulate(frames, Matrix<double>(frames.rows, 1, 1).view(), statistics);
  }
  return single->estimate(statistics, {{{"floor", {1e-6}}}});
}

}  // namespace

Recognizer Recognizer::train(std::span<const Utterance> utterances, const Lexicon& lexicon,
                             const TrainOptions& options) {
  if (options.mixtures == 0 || options.mixtures > 1024 || options.iterations == 0)
    throw Error("training needs 1 to 1,024 mixtures and at least one iteration");
  Recognizer model = vocabulary_of(utterances, lexicon);
  const std::size_t states = states_per_phone * model.phones.size();
  model.stay.assign(states, 0.6);
  const hmm::Parameters whole = moments_of(utterances);
  hmm::Parameters flat;
  for (const auto& [name, values] : whole) {
    for (std::size_t k = 0; k < states; ++k)
      flat[name].insert(flat[name].end(), values.begin(), values.end());
  }
  model.emission = family_of(states, 1).emission()->with(flat);
  // Each variance is drawn towards the data's as if by one frame, and stays above a hundredth of
  // it.
  hmm::Beliefs beliefs{
      {{"weights", {1.01}}, {"covariances", whole.at("covariances")}, {"covariances_weight", {1}}}};
  for (const double variance : whole.at("covariances"))
    beliefs.priors["floor"].push_back(variance / 100);

  const Threads threads(options.threads);
  const auto iterate = [&](std::size_t mixtures) {
    std::vector<Sums> sums(std::min(threads.count(), utterances.size()),
                           {{}, std::vector(states, 0.0), std::vector(states, 0.0)});
    threads.run(sums.size(), [&](std::size_t k) {
      chain::Workspace<double> scratch;
      for (std::size_t u = k; u < utterances.size(); u += sums.size())
        expect(model, utterances[u], scratch, sums[k]);
    });
    Sums& all = sums[0];
    for (const Sums& other : std::span(sums).subspan(1)) {
      for (const auto part : {&Sums::emission, &Sums::stays, &Sums::frames})
        std::ranges::transform(other.*part, all.*part, (all.*part).begin(), std::plus{});
      all.log_likelihood += other.log_likelihood;
    }
    model.emission = model.emission->with(model.emission->estimate(all.emission, beliefs));
    for (std::size_t k = 0; k < states; ++k)
      model.stay[k] = (all.stays[k] + 1) / (all.frames[k] + 2);
    if (options.observe)
      options.observe(mixtures, all.log_likelihood /
                                    std::accumulate(all.frames.begin(), all.frames.end(), 0.0));
  };
  for (std::size_t i = 0; i < 2 * options.iterations; ++i) iterate(1);
  for (std::size_t mixtures = 1; mixtures < options.mixtures;) {
    mixtures = std::min(2 * mixtures, options.mixtures);
    model.emission = split(*model.emission, mixtures);
    for (std::size_t i = 0; i < options.iterations; ++i) iterate(mixtures);
  }
  return model;
}

}  // namespace markova::speech
