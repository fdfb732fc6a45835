#include "hmm/start.hpp"

#include <numeric>

#include "hmm/cluster.hpp"
#include "hmm/parameters.hpp"

namespace markova::hmm {
namespace {

MarkovChain first_chain(std::size_t states, bool left_to_right, double stay) {
  const auto count = static_cast<double>(states);
  std::vector<double> start(states, left_to_right ? 0 : 1 / count);
  std::vector<double> transitions(states * states, left_to_right ? 0 : (1 - stay) / count);
  for (std::size_t k = 0; k < states; ++k) {
    transitions[k * states + k] += left_to_right ? 0.5 : stay;
    if (left_to_right) transitions[k * states + std::min(k + 1, states - 1)] += 0.5;
  }
  if (left_to_right) start[0] = 1;
  return {std::move(start), std::move(transitions)};
}

bool never_goes_back(const MarkovChain& chain) {
  return std::ranges::all_of(chain.edges().moves(),
                             [](chain::Move move) { return move.to >= move.from; });
}

StatePath equal_parts(const std::vector<std::size_t>& bounds, std::size_t states) {
  StatePath guess;
  for (std::size_t s = 0; s + 1 < bounds.size(); ++s) {
    const std::size_t length = bounds[s + 1] - bounds[s];
    for (std::size_t t = 0; t < length; ++t)
      guess.push_back(static_cast<std::int64_t>(t * std::min(states, length) / length));
  }
  return guess;
}

/// Clusters short stretches by their level and spread, which finds states that differ in spread
/// alone.
StatePath by_stretches(Frames frames, std::size_t states, Random& random) {
  const std::size_t length = std::min(3 + random.below(18), frames.rows);
  std::vector<double> summaries;
  for (std::size_t first = 0; first < frames.rows; first += length) {
    const Frames stretch = frames.slice(first, std::min(first + length, frames.rows));
    for (std::size_t d = 0; d < frames.columns; ++d) {
      double low = std::numeric_limits<double>::quiet_NaN();
      double high = low;
      for (std::size_t t = 0; t < stretch.rows; ++t)
        std::tie(low, high) =
            std::pair(std::fmin(low, stretch[t][d]), std::fmax(high, stretch[t][d]));
      summaries.insert(summaries.end(), {(low + high) / 2, high - low});
    }
  }
  const StatePath kinds =
      cluster({summaries.data(), summaries.size() / (2 * frames.columns), 2 * frames.columns},
              states, random);
  StatePath guess(frames.rows);
  for (std::size_t t = 0; t < frames.rows; ++t) guess[t] = kinds[t / length];
  return guess;
}

StatePath by_symbols(Frames frames, std::size_t states, Random& random) {
  std::map<double, std::int64_t> homes;
  StatePath guess(frames.rows, -1);
  for (std::size_t t = 0; t < frames.rows; ++t) {
    if (std::isnan(frames[t][0])) continue;
    const auto [home, is_new] = homes.try_emplace(frames[t][0]);
    if (is_new) home->second = static_cast<std::int64_t>(random.below(states));
    guess[t] = home->second;
  }
  return guess;
}

}  // namespace

Pooled::Pooled(const Passes& passes, const Ranks& ranks, bool whole_sequences) {
  const Data& own = passes.data();
  const std::size_t every = ranks.total(own.frames.rows) / 100'000 + 1;
  const std::size_t longest = whole_sequences || every == 1 ? own.frames.rows : 1000;
  for (std::size_t root = 0; root < ranks.size(); ++root) {
    std::vector<double> values;
    StatePath states;
    std::vector<std::size_t> lengths;
    const auto& bounds = passes.bounds();
    for (std::size_t s = 0, seen = 0; root == ranks.rank() && s + 1 < bounds.size(); ++s) {
      for (std::size_t first = bounds[s]; first < bounds[s + 1]; first += longest) {
        if (seen++ % every != 0) continue;
        lengths.push_back(std::min(longest, bounds[s + 1] - first));
        for (std::size_t t = first; t < first + lengths.back(); ++t) {
          values.insert(values.end(), own.frames[t].begin(), own.frames[t].end());
          states.push_back(own.states.empty() ? -1 : own.states[t]);
        }
      }
    }
    const auto gather = [&](auto& told, auto& all) {
      ranks.share(told, root);
      all.insert(all.end(), told.begin(), told.end());
    };
    gather(values, values_);
    gather(states, states_);
    gather(lengths, data.lengths);
  }
  data.frames = {values_.data(), states_.size(), own.frames.columns};
  data.states = states_;
}

Starts::Starts(std::shared_ptr<const Emission> family, Parameters given, bool left_to_right)
    : family_(std::move(family)),
      of_emission_(std::move(given)),
      of_chain_(take_chain_parameters(of_emission_)),
      left_to_right_(left_to_right) {}

bool Starts::are_guesses() const {
  return !left_to_right_ && of_emission_.size() == of_emission_.count("weights");
}

Model Starts::make(const Passes& passes, const Beliefs& beliefs, std::size_t restart,
                   Random& random) const {
  const Data& data = passes.data();
  const std::size_t states = family_->states();
  Model model{
      chain_with(first_chain(states, left_to_right_, restart % 3 == 2 ? 0 : 0.7), of_chain_),
      family_->with(of_emission_)};
  // A mixture's weights may stay equal.
  const auto is_set = [&](const auto& entry) {
    return of_emission_.contains(entry.first) || entry.first == "weights";
  };
  if (!of_emission_.empty() && std::ranges::all_of(model.emission->parameters(), is_set))
    return model;

  StatePath guess(data.states.begin(), data.states.end());
  if (std::ranges::all_of(guess, [](std::int64_t state) { return state < 0; })) {
    if (of_emission_.contains("means")) {
      // A cluster's spread would belong to another state's mean.
      guess.assign(data.frames.rows, -1);
    } else if (never_goes_back(model.chain)) {
      guess = equal_parts(passes.bounds(), states);
    } else if (!family_->has_distances()) {
      guess = by_symbols(data.frames, states, random);
    } else {
      guess = restart % 3 == 1 ? by_stretches(data.frames, states, random)
                               : cluster(data.frames, states, random);
    }
  }
  model.emission =
      family_->with(family_->initial(data.frames, guess, beliefs, random))->with(of_emission_);
  return model;
}

Model in_order(const Model& model, std::vector<std::size_t>& order) {
  const std::size_t states = model.states();
  std::vector<std::vector<double>> means(states);
  for (std::size_t k = 0; k < states; ++k) means[k] = model.emission->mean(k);
  order.resize(states);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::size_t k) -> const auto& { return means[k]; });
  Parameters all = model.parameters();
  for (auto& [name, values] : all) {
    const std::vector<double> old = values;
    const std::size_t width = values.size() / states;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] =
          old[order[i / width] * width + (name == "transitions" ? order[i % width] : i % width)];
  }
  return model.with(std::move(all));
}

}  // namespace markova::hmm
