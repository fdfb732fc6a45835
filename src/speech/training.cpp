// Embedded Baum-Welch from a flat start, doubling the mixtures as it goes.
#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <set>

#include "base/threads.hpp"
#include "hmm/statistics.hpp"
#include "markova/base/error.hpp"
#include "speech/network.hpp"

namespace markova::speech {
namespace {

/// While training, each phone has an emission of its own, so that a frame costs nothing for the
/// phones that it cannot be.
using Emissions = std::vector<std::shared_ptr<const hmm::Emission>>;

struct Sums {
  std::vector<hmm::Statistics> phones;  ///< The moves are [state, stays or leaves].
  double log_likelihood = 0;
};

/// The E step, with one thread's scratch.
class Expectation {
 public:
  Expectation(const Recognizer& model, const Emissions& emissions)
      : sums{{emissions.size(), {.moves = std::vector(2 * states_per_phone, 0.0)}}},
        model_(model),
        emissions_(emissions) {}

  void add(const Utterance& utterance) {
    const hmm::Frames frames = frames_of(utterance.features);
    Network network(model_, slots_of(utterance.words));
    std::map<std::size_t, std::vector<std::size_t>> nodes_of;  // By phone.
    for (std::size_t n = 0; const Network::Node& node : network.nodes)
      nodes_of[node.phone()].push_back(n++);

    const Rows<double> by_node = network.scores(frames.rows);
    for (const auto& [phone, nodes] : nodes_of) {
      emissions_[phone]->log_densities(frames, by_state_.resize(frames.rows, states_per_phone));
      for (std::size_t t = 0; t < frames.rows; ++t) {
        for (const std::size_t n : nodes) by_node[t][n] = by_state_[t][network.nodes[n].place()];
      }
    }
    std::vector<double> totals(network.moves.size());
    sums.log_likelihood += chain::marginals(network.lattice(), {by_node, totals}, scratch_);

    for (std::size_t k = 0; k < totals.size(); ++k) {
      const auto [from, to] = network.moves[k];
      moves_of(network.nodes[from])[from == to ? 0 : 1] += totals[k];
    }
    for (std::size_t n = 0; n < network.nodes.size(); ++n)
      moves_of(network.nodes[n])[1] += by_node[frames.rows - 1][n];
    for (const auto& [phone, nodes] : nodes_of) {
      by_state_.assign(frames.rows, states_per_phone, 0);
      for (std::size_t t = 0; t < frames.rows; ++t) {
        for (const std::size_t n : nodes) by_state_[t][network.nodes[n].place()] += by_node[t][n];
      }
      accumulate(phone, frames);
    }
  }

  Sums sums;

 private:
  double* moves_of(const Network::Node& node) {
    return &sums.phones[node.phone()].moves[2 * node.place()];
  }

  /// Adds the stretches of frames in which the phone has more than a negligible weight.
  void accumulate(std::size_t phone, hmm::Frames frames) {
    const auto counts = [&](std::size_t t) {
      return std::accumulate(by_state_[t], by_state_[t] + states_per_phone, 0.0) > 1e-9;
    };
    for (std::size_t first = 0; first < frames.rows; ++first) {
      std::size_t last = first;
      while (last < frames.rows && counts(last)) ++last;
      if (last == first) continue;
      emissions_[phone]->accumulate(frames.slice(first, last), by_state_.view().slice(first, last),
                                    sums.phones[phone].emission);
      first = last;
    }
  }

  const Recognizer& model_;
  const Emissions& emissions_;
  Matrix<double> by_state_;
  chain::Workspace<double> scratch_;
};

Sums expect(const Recognizer& model, const Emissions& emissions,
            std::span<const Utterance> utterances, const Threads& threads) {
  std::vector<Sums> parts(std::min(threads.count(), utterances.size()));
  threads.run(parts.size(), [&](std::size_t k) {
    Expectation expectation(model, emissions);
    for (std::size_t u = k; u < utterances.size(); u += parts.size())
      expectation.add(utterances[u]);
    parts[k] = std::move(expectation.sums);
  });
  for (const Sums& other : std::span(parts).subspan(1)) {
    for (std::size_t p = 0; p < emissions.size(); ++p) parts[0].phones[p].add(other.phones[p]);
    parts[0].log_likelihood += other.log_likelihood;
  }
  return std::move(parts[0]);
}

/// One emission with the states of all the parts, in order.
std::shared_ptr<const hmm::Emission> joined(const Emissions& parts, std::size_t mixtures) {
  hmm::Parameters all;
  for (const auto& emission : parts) {
    for (const auto& [name, values] : emission->parameters())
      all[name].insert(all[name].end(), values.begin(), values.end());
  }
  return family_of(all["weights"].size() / mixtures, mixtures).emission()->with(all);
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

/// One state, with the mean and variance of all frames.
std::shared_ptr<const hmm::Emission> fitted_to_all(std::span<const Utterance> utterances) {
  const auto single = family_of(1, 1).emission();
  std::vector<double> statistics;
  for (const Utterance& utterance : utterances) {
    const hmm::Frames frames = frames_of(utterance.features);
    single->accumulate(frames, Matrix<double>(frames.rows, 1, 1).view(), statistics);
  }
  return single->with(single->estimate(statistics, {{{"floor", {1e-6}}}}));
}

}  // namespace

Recognizer Recognizer::train(std::span<const Utterance> utterances, const Lexicon& lexicon,
                             const TrainOptions& options) {
  if (options.mixtures == 0 || options.mixtures > 1024 || options.iterations == 0)
    throw Error("training needs 1 to 1,024 mixtures and at least one iteration");
  Recognizer model = vocabulary_of(utterances, lexicon);
  model.stay.assign(states_per_phone * model.phones.size(), 0.6);
  const auto whole = fitted_to_all(utterances);
  Emissions emissions(model.phones.size(), joined(Emissions(states_per_phone, whole), 1));
  // Each variance is drawn towards the data's as if by one frame, and stays above a hundredth of
  // it.
  const std::vector<double>& variances = whole->parameters().at("covariances");
  hmm::Beliefs beliefs{
      {{"weights", {1.01}}, {"covariances", variances}, {"covariances_weight", {1}}}};
  for (const double variance : variances) beliefs.priors["floor"].push_back(variance / 100);

  const Threads threads(options.threads);
  const auto iterate = [&](std::size_t mixtures) {
    const Sums sums = expect(model, emissions, utterances, threads);
    double frames = 0;
    for (std::size_t p = 0; p < emissions.size(); ++p) {
      const hmm::Statistics& own = sums.phones[p];
      if (!own.emission.empty())
        emissions[p] = emissions[p]->with(emissions[p]->estimate(own.emission, beliefs));
      for (std::size_t k = 0; k < states_per_phone; ++k) {
        const double visits = own.moves[2 * k] + own.moves[2 * k + 1];
        model.stay[p * states_per_phone + k] = (own.moves[2 * k] + 1) / (visits + 2);
        frames += visits;
      }
    }
    if (options.observe) options.observe(mixtures, sums.log_likelihood / frames);
  };
  for (std::size_t i = 0; i < 2 * options.iterations; ++i) iterate(1);
  for (std::size_t mixtures = 1; mixtures < options.mixtures;) {
    mixtures = std::min(2 * mixtures, options.mixtures);
    for (auto& emission : emissions) emission = split(*emission, mixtures);
    for (std::size_t i = 0; i < options.iterations; ++i) iterate(mixtures);
  }
  model.emission = joined(emissions, options.mixtures);
  return model;
}

}  // namespace markova::speech
