#include "markova/hmm/model.hpp"

#include "hmm/distributions.hpp"
#include "hmm/passes.hpp"
#include "markova/base/error.hpp"

namespace markova::hmm {

using Block = Passes::Block;
using Worker = Passes::Worker;

Parameters Model::parameters() const {
  Parameters all = emission->parameters();
  all["start"] = chain.start();
  all["transitions"] = chain.transitions();
  return all;
}

Model Model::with(Parameters changed) const {
  Parameters own;
  for (const char* name : {"start", "transitions"}) own.insert(changed.extract(name));
  own = merged({{"start", chain.start()}, {"transitions", chain.transitions()}}, own);
  return {{std::move(own["start"]), std::move(own["transitions"])},
          changed.empty() ? emission : emission->with(changed)};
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
      Passes(data, *emission, threads).possible_sum(*this, [&](const Block& block, Worker& worker) {
        const double best = Passes::decode(worker);
        std::ranges::copy(worker.path, &path[block.first]);
        return best;
      });
  return {score, std::move(path)};
}

Decoding Model::most_probable_states(const Data& data, std::size_t threads) const {
  StatePath path(data.frames.rows);
  Passes(data, *emission, threads).possible_sum(*this, [&](const Block& block, Worker& worker) {
    const double log_z = marginals(worker.lattice, {worker.node.view()}, worker.scratch);
    for (std::size_t t = 0; t < worker.node.rows(); ++t)
      path[block.first + t] =
          std::max_element(worker.node[t], worker.node[t] + states()) - worker.node[t];
    return log_z;
  });
  return {log_likelihood({data.frames, data.lengths, path}, threads), path};
}

double Model::smooth(const Data& data, std::span<double> out, std::size_t threads) const {
  return Passes(data, *emission, threads)
      .possible_sum(*this, [&](const Block& block, Worker& worker) {
        const double log_z = marginals(worker.lattice, {worker.node.view()}, worker.scratch);
        for (std::size_t t = 0; t < worker.node.rows(); ++t)
          std::copy_n(worker.node[t], states(), &out[(block.first + t) * states()]);
        return log_z;
      });
}

void Model::filter(const Data& data, std::span<double> out) const {
  for_each_filtered(*this, Passes(data, *emission, 1),
                    [&](std::size_t t, const Filter::State& state) {
                      std::ranges::transform(state.log_chances, &out[t * states()],
                                             [](double x) { return std::exp(x); });
                    });
}

void Model::forward(const Data& data, std::span<double> out) const {
  for_each_filtered(*this, Passes(data, *emission, 1),
                    [&](std::size_t t, const Filter::State& state) {
                      std::ranges::transform(state.log_chances, &out[t * states()],
                                             [&](double x) { return x + state.log_likelihood; });
                    });
}

void Model::backward(const Data& data, std::span<double> out) const {
  Passes(data, *emission, 1).sum(*this, [&](const Block& block, Worker& worker) {
    for (std::size_t t = worker.node.rows(); t-- > 0;) {
      const auto beta = out.subspan((block.first + t) * states(), states());
      if (t + 1 == worker.node.rows() || std::ranges::binary_search(block.breaks, t + 1)) {
        std::ranges::fill(beta, 0);
      } else {
        chain::advance(chain.edges(), {worker.node[t + 1], states()}, beta, true);
      }
      std::ranges::transform(beta, std::span(worker.node[t], states()), worker.node[t],
                             std::plus{});
    }
    return 0.0;
  });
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

void Filter::step(std::span<const double> frame) {
  if (!state.log_chances.empty() && state.log_chances.size() != model.states())
    throw Error("the filter's state is that of another model");
  const Data data{.frames = {frame.data(), 1, frame.size()},
                  .place = [](auto) { return "the next frame"; }};
  const Passes passes(data, *model.emission, 1);
  Matrix<double> node(1, model.states());
  passes.score(model, 0, node.view());
  if (!absorb(model.chain, node[0], state)) passes.refuse_as_impossible(0);
}

std::vector<double> Filter::forecast(std::uint64_t steps) const {
  if (state.log_chances.empty())
    return model.chain.forecast(model.chain.start(), std::max<std::uint64_t>(steps, 1) - 1);
  std::vector<double> now = state.log_chances;
  for (double& value : now) value = std::exp(value);
  return model.chain.forecast(std::move(now), steps);
}

}  // namespace markova::hmm
