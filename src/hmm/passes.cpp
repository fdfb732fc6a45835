#include "hmm/passes.hpp"

#include <fmt/format.h>

#include "base/memory.hpp"
#include "markova/base/error.hpp"
#include "markova/chain/rules.hpp"

namespace markova::hmm {
namespace {

/// The least rows in a piece of a long sequence.
std::size_t piece_rows(std::size_t states) { return std::max<std::size_t>(16'384, 256 * states); }

/// How many rows a filter takes at a time.
std::size_t filter_rows(std::size_t states) {
  return std::max<std::size_t>(16'384 / padded(states), 64);
}

/// Takes in one frame's log-densities. If it is impossible, returns false and changes nothing.
bool absorb(const MarkovChain& chain, const double* log_densities, Filter::State& state) {
  std::vector<double> next = chain.log_start();
  if (!state.log_chances.empty()) chain::advance(chain.edges(), state.log_chances, next);
  for (double& value : next) value += *log_densities++;
  const double top = std::ranges::max(next);
  if (!(top > impossible)) return false;
  double sum = 0;
  for (const double value : next) sum += std::exp(value - top);
  const double total = top + std::log(sum);
  for (double& value : next) value -= total;
  state = {std::move(next), state.log_likelihood + total};
  return true;
}

}  // namespace

Passes::Passes(const Data& data, const Emission& emission, std::size_t threads)
    : data_(data), bounds_(bounds_of(data.lengths, data.frames.rows)), threads_(threads) {
  plan(emission.states());
  check(emission);
}

void Passes::plan(std::size_t states) {
  const std::size_t rows = data_.frames.rows;
  const std::size_t stride = padded(states);
  for (std::size_t s = 0; s + 1 < bounds_.size(); ++s) {
    const std::size_t first = bounds_[s];
    const std::size_t last = bounds_[s + 1];
    if (first == last) continue;
    if (!blocks_.empty() && (last - blocks_.back().first) * stride <= 8192) {
      blocks_.back().breaks.push_back(first - blocks_.back().first);
      blocks_.back().last = last;
      continue;
    }
    const std::size_t pieces = std::max<std::size_t>((last - first) / piece_rows(states), 1);
    for (std::size_t k = 0; k < pieces; ++k) {
      const auto [from, to] = part(last - first, pieces, k);
      blocks_.push_back({.first = first + from, .last = first + to, .continues = k > 0});
    }
  }
  const std::size_t count =
      std::min({threads_.count(), blocks_.size(), rows * stride / 20'000 + 1});
  for (std::size_t k = 1; k <= count; ++k) {
    workers_.push_back({k - 1});
    const auto before = [&](const Block& block) {
      return (block.first + block.last) / 2 < rows * k / count;
    };
    cuts_.push_back(std::ranges::partition_point(blocks_, before) - blocks_.begin());
  }
}

void Passes::check(const Emission& emission) const {
  const Frames frames = data_.frames;
  if (frames.columns != emission.columns())
    throw Error(fmt::format("the model reads {} columns, and the data has {}", emission.columns(),
                            frames.columns));
  if (!data_.states.empty() && data_.states.size() != frames.rows)
    throw Error(fmt::format("{} states were given for {} rows", data_.states.size(), frames.rows));
  check_states(data_.states, emission.states(), true);
  std::vector<std::pair<std::size_t, std::string>> faults(workers());
  threads_.run(workers(), [&](std::size_t k) {
    for (auto [t, last] = part(frames.rows, faults.size(), k); t < last; ++t) {
      for (const double x : frames[t]) {
        if (!(std::abs(x) > 1e150)) continue;
        faults[k] = {t, fmt::format("{} is beyond the limit of 1e150", x)};
        return;
      }
      if (std::string fault = emission.fault_of(frames[t]); !fault.empty()) {
        faults[k] = {t, std::move(fault)};
        return;
      }
    }
  });
  for (const auto& [frame, cause] : faults) {
    if (!cause.empty()) refuse(frame, cause);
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

void Passes::make_lattice(const Model& model, const Piece& piece, Worker& worker) const {
  worker.first = piece.first;
  worker.last = piece.last;
  worker.lead = piece.before ? 1 : 0;
  const std::size_t rows = worker.lead + piece.last - piece.first;
  require_memory(32.0 * padded(model.states()) * rows, "so long a sequence", "split it");
  worker.lattice = {.node = worker.node.resize(rows, model.states()),
                    .edges = &model.chain.edges(),
                    .breaks = piece.breaks};
  score(model, piece.first, worker.own());
  if (piece.before) {
    std::ranges::copy(piece.before->first, worker.node[0]);
  } else {
    worker.lattice.start = model.chain.log_start();
  }
  if (piece.after) worker.lattice.end = piece.after->end;
}

std::vector<std::optional<Joint>> Passes::find_joints(const Model& model, Paths paths) {
  std::vector<std::optional<Joint>> joints(blocks_.size() + 1);
  if (std::ranges::none_of(blocks_, &Block::continues) || !mixes(model.chain)) return joints;
  // A row of the search costs as much as one of a pass for each state, so this bounds the waste.
  const std::size_t reach = piece_rows(model.states()) / model.states() / 8;
  threads_.run(workers(), [&](std::size_t k) {
    for (std::size_t b = cuts_[k]; b < cuts_[k + 1]; ++b) {
      if (!blocks_[b].continues) continue;
      const Rows<double> around = workers_[k].node.resize(2 * reach + 1, model.states());
      score(model, blocks_[b].first - 1 - reach, around);
      joints[b] = joint_within(around, model.chain, paths);
    }
  });
  return joints;
}

double Passes::sum_pieces(const Model& model, Paths paths,
                          const std::function<double(const Piece&, Worker&)>& visit) {
  if (model.emission->states() != model.states())
    throw Error("the chain and the emissions have different numbers of states");
  const std::vector<std::optional<Joint>> joints = find_joints(model, paths);
  const auto joint = [&](std::size_t b) { return joints[b] ? &*joints[b] : nullptr; };
  const auto begins = [&](std::size_t b) {
    return b == blocks_.size() || !blocks_[b].continues || joints[b];
  };
  std::vector<double> sums(workers());
  threads_.run(workers(), [&](std::size_t k) {
    double total = 0;
    for (std::size_t b = cuts_[k]; b < cuts_[k + 1]; ++b) {
      if (!begins(b)) continue;
      std::size_t next = b + 1;
      while (!begins(next)) ++next;
      total += visit(
          {blocks_[b].first, blocks_[next - 1].last, blocks_[b].breaks, joint(b), joint(next)},
          workers_[k]);
    }
    sums[k] = total;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double Passes::sum(const Model& model, Paths paths, const Visit& visit) {
  const double total = sum_pieces(model, paths, [&](const Piece& piece, Worker& worker) {
    make_lattice(model, piece, worker);
    return visit(worker);
  });
  if (!(total > impossible)) refuse_as_impossible(model);
  return total;
}

void Passes::refuse_as_impossible(const Model& model) const {
  for_each_filtered(model, [](auto, const auto&) {});
  throw Error("the model gives the data no probability");
}

double Passes::log_likelihood(const Model& model) {
  return sum_pieces(model, Paths::all, [&](const Piece& piece, Worker& worker) {
    if ((piece.last - piece.first) * padded(model.states()) > std::size_t{1} << 22) {
      Filter::State state;
      if (piece.before) state.log_chances = piece.before->first;
      follow(model, piece.first, piece.last, worker, state);
      return state.log_likelihood;
    }
    make_lattice(model, piece, worker);
    return log_partition(worker.lattice, worker.scratch);
  });
}

// The marginals at the end of some rows carry the sequence on. One that has underflowed is lost,
// so unless the chain mixes, all is in logarithms.
void Passes::follow(const Model& model, std::size_t first, std::size_t last, Worker& worker,
                    Filter::State& state) const {
  const std::size_t states = model.states();
  const std::size_t most = filter_rows(states);
  const bool scaled = mixes(model.chain);
  for (; first < last && state.log_likelihood > impossible; first += most) {
    make_lattice(model, {first, std::min(first + most, last)}, worker);
    const std::size_t rows = worker.node.rows();
    if (!scaled) {
      std::size_t t = 0;
      while (t < rows && absorb(model.chain, worker.node[t], state)) ++t;
      if (t < rows) state.log_likelihood = impossible;
      continue;
    }
    std::vector<double> start = model.chain.log_start();
    if (!state.log_chances.empty()) chain::advance(model.chain.edges(), state.log_chances, start);
    worker.lattice.start = start;
    state.log_likelihood += worker.smooth();
    state.log_chances.resize(states);
    for (std::size_t k = 0; k < states; ++k)
      state.log_chances[k] = std::log(worker.node[rows - 1][k]);
  }
}

void Passes::for_each_filtered(
    const Model& model, const std::function<void(std::size_t, const Filter::State&)>& visit) const {
  const std::size_t most = filter_rows(model.states());
  Matrix<double> node;
  for (std::size_t s = 0; s + 1 < bounds_.size(); ++s) {
    Filter::State state;
    for (std::size_t first = bounds_[s]; first < bounds_[s + 1]; first += most) {
      score(model, first, node.resize(std::min(most, bounds_[s + 1] - first), model.states()));
      for (std::size_t t = 0; t < node.rows(); ++t) {
        step(model, first + t, node[t], state);
        visit(first + t, state);
      }
    }
  }
}

void Passes::step(const Model& model, std::size_t frame, const double* log_densities,
                  Filter::State& state) const {
  if (absorb(model.chain, log_densities, state)) return;
  refuse(frame,
         fmt::format(
             "no state that can be reached there emits {}; loosen the model, or fit it with priors",
             fmt::join(data_.frames[frame], " ")));
}

void Passes::refuse(std::size_t frame, const std::string& cause) const {
  const auto start = std::ranges::upper_bound(bounds_, frame) - 1;
  const std::string place = data_.place ? data_.place(frame)
                                        : fmt::format("sequence {}, position {}",
                                                      start - bounds_.begin(), frame - *start);
  throw Error(place + ": " + cause);
}

}  // namespace markova::hmm
