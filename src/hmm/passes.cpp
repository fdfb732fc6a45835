#include "hmm/passes.hpp"

#include <fmt/format.h>

#include "base/memory.hpp"
#include "markova/base/error.hpp"
#include "markova/chain/rules.hpp"

namespace markova::hmm {

std::vector<std::size_t> bounds_of(std::span<const std::size_t> lengths, std::size_t frames) {
  std::vector<std::size_t> bounds{0};
  for (const std::size_t length : lengths)
    bounds.push_back(bounds.back() + std::min(length, frames + 1));
  if (lengths.empty()) bounds.push_back(frames);
  if (bounds.back() != frames)
    throw Error(fmt::format("the lengths must add up to the {} rows of the data", frames));
  return bounds;
}

void check_states(std::span<const std::int64_t> path, std::size_t states, bool may_be_unknown) {
  for (const std::int64_t state : path) {
    if (state >= (may_be_unknown ? -1 : 0) && std::cmp_less(state, states)) continue;
    throw Error(
        fmt::format("there is no state {}; they are numbered from 0 to {}", state, states - 1));
  }
}

void count_path(std::span<const std::int64_t> path, std::span<double> first,
                std::span<double> moves) {
  if (!path.empty()) first[path[0]] += 1;
  for (std::size_t t = 1; t < path.size(); ++t) moves[path[t - 1] * first.size() + path[t]] += 1;
}

Passes::Passes(const Data& data, const Emission& emission, std::size_t threads)
    : data_(data), bounds_(bounds_of(data.lengths, data.frames.rows)), threads_(threads) {
  const Frames frames = data.frames;
  if (frames.columns != emission.columns())
    throw Error(fmt::format("the model reads {} columns, and the data has {}", emission.columns(),
                            frames.columns));
  if (!data.states.empty() && data.states.size() != frames.rows)
    throw Error(fmt::format("{} states were given for {} rows", data.states.size(), frames.rows));
  check_states(data.states, emission.states(), true);
  const double* end = frames.values + frames.rows * frames.columns;
  if (const double* wild =
          std::find_if(frames.values, end, [](double x) { return std::abs(x) > 1e150; });
      wild != end) {
    refuse((wild - frames.values) / frames.columns,
           fmt::format("{} is beyond the limit of 1e150", *wild));
  }
  for (std::size_t t = 0; t < frames.rows; ++t) {
    if (const std::string fault = emission.fault_of(frames[t]); !fault.empty()) refuse(t, fault);
  }

  const std::size_t stride = padded(emission.states());
  for (std::size_t s = 0; s + 1 < bounds_.size(); ++s) {
    if (bounds_[s] == bounds_[s + 1]) continue;
    if (blocks_.empty() || (bounds_[s + 1] - blocks_.back().first) * stride > 8192) {
      blocks_.push_back({bounds_[s]});
    } else {
      blocks_.back().breaks.push_back(bounds_[s] - blocks_.back().first);
    }
    blocks_.back().last = bounds_[s + 1];
  }
  const std::size_t count =
      std::min({threads_.count(), blocks_.size(), frames.rows * stride / 20'000 + 1});
  for (std::size_t k = 1; k <= count; ++k) {
    workers_.push_back({k - 1});
    const auto before = [&](const Block& block) {
      return (block.first + block.last) / 2 < frames.rows * k / count;
    };
    cuts_.push_back(std::ranges::partition_point(blocks_, before) - blocks_.begin());
  }
}

void Passes::score(const Model& model, std::size_t first, Rows<double> node) const {
  model.emission->log_densities(data_.frames.slice(first, first + node.rows()), node);
  for (std::size_t t = 0; !data_.states.empty() && t < node.rows(); ++t) {
    const auto known = static_cast<chain::Label>(data_.states[first + t]);
    if (data_.states[first + t] >= 0)
      chain::keep_only<double>({&known, 1}, {node[t], node.columns()});
  }
}

void Passes::make_lattice(const Model& model, const Block& block, Worker& worker) const {
  const std::size_t rows = block.last - block.first;
  require_memory(32.0 * padded(model.states()) * rows, "so long a sequence", "split it");
  score(model, block.first, worker.node.resize(rows, model.states()));
  worker.lattice = {.node = worker.node.view(),
                    .edges = &model.chain.edges(),
                    .start = model.chain.log_start(),
                    .breaks = block.breaks};
}

double Passes::sum(const Model& model, const Visit& visit) {
  return sum_blocks(model, [&](const Block& block, Worker& worker) {
    make_lattice(model, block, worker);
    return visit(block, worker);
  });
}

double Passes::log_likelihood(const Model& model) {
  return sum_blocks(model, [&](const Block& block, Worker& worker) {
    if ((block.last - block.first) * padded(model.states()) > std::size_t{1} << 22) {
      Filter::State state;
      follow(model, block.first, block.last, worker, state);
      return state.log_likelihood;
    }
    make_lattice(model, block, worker);
    return log_partition(worker.lattice, worker.scratch);
  });
}

// The marginals at the end of a piece carry the sequence on. One that has underflowed is lost,
// which is harmless only if every state is fed by the others. Otherwise all is in logarithms.
void Passes::follow(const Model& model, std::size_t first, std::size_t last, Worker& worker,
                    Filter::State& state) const {
  const std::size_t states = model.states();
  const std::size_t most = std::max<std::size_t>(16'384 / padded(states), 64);
  const bool mixes = std::ranges::min(model.chain.transitions()) >= 1e-100;
  for (; first < last && state.log_likelihood > impossible; first += most) {
    make_lattice(model, {first, std::min(first + most, last)}, worker);
    const std::size_t rows = worker.node.rows();
    if (!mixes) {
      std::size_t t = 0;
      while (t < rows && absorb(model.chain, worker.node[t], state)) ++t;
      if (t < rows) state.log_likelihood = impossible;
      continue;
    }
    std::vector<double> start = model.chain.log_start();
    if (!state.log_chances.empty()) chain::advance(model.chain.edges(), state.log_chances, start);
    worker.lattice.start = start;
    state.log_likelihood += marginals(worker.lattice, {worker.node.view()}, worker.scratch);
    state.log_chances.resize(states);
    for (std::size_t k = 0; k < states; ++k)
      state.log_chances[k] = std::log(worker.node[rows - 1][k]);
  }
}

double Passes::sum_blocks(const Model& model, const Visit& visit) {
  if (model.emission->states() != model.states())
    throw Error("the chain and the emissions have different numbers of states");
  std::vector<double> sums(workers());
  threads_.run(workers(), [&](std::size_t k) {
    Worker& worker = workers_[k];
    double total = 0;
    for (const Block& block : std::span(blocks_).subspan(cuts_[k], cuts_[k + 1] - cuts_[k])) {
      total += visit(block, worker);
    }
    sums[k] = total;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double Passes::possible_sum(const Model& model, const Visit& visit) {
  const double total = sum(model, visit);
  if (total > impossible) return total;
  for_each_filtered(model, *this, [](auto, const auto&) {});
  throw Error("the model gives the data no probability");
}

double Passes::decode(Worker& worker) {
  worker.path.resize(worker.node.rows());
  return chain::viterbi<double>(worker.lattice, worker.path, worker.scratch).value_or(impossible);
}

void Passes::refuse(std::size_t frame, const std::string& cause) const {
  const auto start = std::ranges::upper_bound(bounds_, frame) - 1;
  const std::string place = data_.place ? data_.place(frame)
                                        : fmt::format("sequence {}, position {}",
                                                      start - bounds_.begin(), frame - *start);
  throw Error(place + ": " + cause);
}

void Passes::refuse_as_impossible(std::size_t frame) const {
  refuse(frame,
         fmt::format(
             "no state that can be reached there emits {}; loosen the model, or fit it with priors",
             fmt::join(data_.frames[frame], " ")));
}

bool absorb(const MarkovChain& chain, const double* log_densities, Filter::State& state) {
  std::vector<double> next = chain.log_start();
  if (!state.log_chances.empty()) chain::advance(chain.edges(), state.log_chances, next);
  for (double& value : next) value += *log_densities++;
  const double top = std::ranges::max(next);
  if (!(top > impossible)) return false;
  double sum = 0;
  for (const double value : next) sum += std::exp(value - top);
  for (double& value : next) value -= top + std::log(sum);
  state = {std::move(next), state.log_likelihood + top + std::log(sum)};
  return true;
}

void for_each_filtered(const Model& model, const Passes& passes,
                       const std::function<void(std::size_t, const Filter::State&)>& visit) {
  Matrix<double> node;
  for (std::size_t s = 0; s + 1 < passes.bounds().size(); ++s) {
    const std::size_t first = passes.bounds()[s];
    passes.score(model, first, node.resize(passes.bounds()[s + 1] - first, model.states()));
    Filter::State state;
    for (std::size_t t = 0; t < node.rows(); ++t) {
      if (!absorb(model.chain, node[t], state)) passes.refuse_as_impossible(first + t);
      visit(first + t, state);
    }
  }
}

}  // namespace markova::hmm
