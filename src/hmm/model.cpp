#include "markova/hmm/model.hpp"

#include "hmm/parameters.hpp"
#include "hmm/passes.hpp"
#include "markova/base/error.hpp"

namespace markova::hmm {
namespace {

/// Calls `visit(frame, its states' chances)` on some threads, and returns the log-likelihood.
template <class Visit>
double for_each_smoothed(const Model& model, const Data& data, std::size_t threads,
                         const Visit& visit) {
  return Passes(data, *model.emission, threads).sum(model, Paths::all, [&](Worker& worker) {
    const double log_z = worker.smooth();
    const Rows<const double> chances = worker.own();
    for (std::size_t t = 0; t < chances.rows(); ++t)
      visit(worker.first + t, std::span(chances[t], chances.columns()));
    return log_z;
  });
}

}  // namespace

Parameters Model::parameters() const {
  Parameters all = emission->parameters();
  all["start"] = chain.start();
  all["transitions"] = chain.transitions();
  return all;
}

Model Model::with(Parameters changed) const {
  MarkovChain other = chain_with(chain, take_chain_parameters(changed));
  return {std::move(other), changed.empty() ? emission : emission->with(changed)};
}

std::size_t Model::free_parameters() const {
  return states() * states() - 1 + emission->free_parameters();
}
double Model::aic(double log_likelihood) const {
  return 2 * (static_cast<double>(free_parameters()) - log_likelihood);
}
double Model::bic(double log_likelihood, std::size_t frames) const {
  return static_cast<double>(free_parameters()) * std::log(frames) - 2 * log_likelihood;
}

double Model::log_likelihood(const Data& data, std::size_t threads) const {
  return Passes(data, *emission, threads).log_likelihood(*this);
}

Decoding Model::viterbi(const Data& data, std::size_t threads) const {
  StatePath path(data.frames.rows);
  const double score =
      Passes(data, *emission, threads).sum(*this, Paths::best, [&](Worker& worker) {
        const double best = worker.decode();
        std::ranges::copy(std::span(worker.path).subspan(worker.lead), &path[worker.first]);
        return best;
      });
  return {score, std::move(path)};
}

Decoding Model::most_probable_states(const Data& data, std::size_t threads) const {
  StatePath path(data.frames.rows);
  for_each_smoothed(*this, data, threads, [&](std::size_t t, std::span<const double> chances) {
    path[t] = std::ranges::max_element(chances) - chances.begin();
  });
  return {log_likelihood({data.frames, data.lengths, path}, threads), std::move(path)};
}

double Model::smooth(const Data& data, std::span<double> out, std::size_t threads) const {
  return for_each_smoothed(*this, data, threads,
                           [&](std::size_t t, std::span<const double> chances) {
                             std::ranges::copy(chances, &out[t * states()]);
                           });
}

void Model::filter(const Data& data, std::span<double> out) const {
  Passes(data, *emission, 1).for_each_filtered(*this, [&](std::size_t t, const Filter::State& now) {
    std::ranges::transform(now.log_chances, &out[t * states()],
                           [](double x) { return std::exp(x); });
  });
}

void Model::forward(const Data& data, std::span<double> out) const {
  Passes(data, *emission, 1).for_each_filtered(*this, [&](std::size_t t, const Filter::State& now) {
    std::ranges::transform(now.log_chances, &out[t * states()],
                           [&](double x) { return x + now.log_likelihood; });
  });
}

// beta[t][i] = log sum_j exp(edge[i][j] + node[t+1][j] + beta[t+1][j])
void Model::backward(const Data& data, std::span<double> out) const {
  const Passes passes(data, *emission, 1);
  Matrix<double> scores;
  for (std::size_t s = 0; s + 1 < passes.bounds().size(); ++s) {
    const std::size_t first = passes.bounds()[s];
    const Rows<double> node = scores.resize(passes.bounds()[s + 1] - first, states());
    passes.score(*this, first, node);
    for (std::size_t t = node.rows(); t-- > 0;) {
      const auto beta = out.subspan((first + t) * states(), states());
      if (t + 1 == node.rows()) {
        std::ranges::fill(beta, 0);
      } else {
        chain::advance(chain.edges(), {node[t + 1], states()}, beta, true);
      }
      std::ranges::transform(beta, std::span(node[t], states()), node[t], std::plus{});
    }
  }
}

StatePath Model::sample(std::span<double> frames, Random& random, std::int64_t first) const {
  const std::size_t columns = emission->columns();
  StatePath path = chain.sample(frames.size() / columns, random, first);
  for (std::size_t t = 0; t < path.size(); ++t)
    emission->sample(path[t], random, frames.subspan(t * columns, columns));
  return path;
}

std::vector<double> Model::expected_frame(std::span<const double> chances) const {
  std::vector<double> frame(emission->columns());
  for (std::size_t k = 0; k < states(); ++k) {
    for (std::size_t d = 0; const double value : emission->mean(k))
      frame[d++] += chances[k] * value;
  }
  return frame;
}

std::vector<double> Model::symbol_chances(std::span<const double> chances) const {
  const std::vector<double>& table = emission->parameters().at("probabilities");
  std::vector<double> symbols(table.size() / states());
  for (std::size_t k = 0, i = 0; k < states(); ++k) {
    for (double& chance : symbols) chance += chances[k] * table[i++];
  }
  return symbols;
}

std::vector<Filter::State> filters_after(const Model& model, const Data& data) {
  const Passes passes(data, *model.emission, 1);
  std::vector<Filter::State> states(passes.bounds().size() - 1);
  Worker worker;
  for (std::size_t s = 0; s < states.size(); ++s) {
    passes.follow(model, passes.bounds()[s], passes.bounds()[s + 1], worker, states[s]);
    if (states[s].log_likelihood == impossible) passes.refuse_as_impossible(model);
  }
  return states;
}

void Filter::step(std::span<const double> frame) {
  if (!state.log_chances.empty() && state.log_chances.size() != model.states())
    throw Error("the filter's state is that of another model");
  const Data data{.frames = {frame.data(), 1, frame.size()},
                  .place = [](auto) { return "the next frame"; }};
  const Passes passes(data, *model.emission, 1);
  Matrix<double> node(1, model.states());
  passes.score(model, 0, node.view());
  passes.step(model, 0, node[0], state);
}

std::vector<double> Filter::forecast(std::uint64_t steps) const {
  if (state.log_chances.empty())
    return model.chain.forecast(model.chain.start(), std::max<std::uint64_t>(steps, 1) - 1);
  std::vector<double> now = state.log_chances;
  for (double& value : now) value = std::exp(value);
  return model.chain.forecast(std::move(now), steps);
}

}  // namespace markova::hmm
