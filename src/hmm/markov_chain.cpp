#include "markova/hmm/markov_chain.hpp"

#include <fmt/core.h>

#include <Eigen/LU>

#include "base/memory.hpp"
#include "hmm/distributions.hpp"
#include "hmm/paths.hpp"
#include "markova/base/error.hpp"

namespace markova::hmm {
namespace {

/// [to, from], which is how Eigen reads rows of [from, to].
Eigen::MatrixXd into(const MarkovChain& chain) {
  const auto size = static_cast<Eigen::Index>(chain.states());
  return Eigen::Map<const Eigen::MatrixXd>(chain.transitions().data(), size, size);
}

}  // namespace

MarkovChain::MarkovChain(std::vector<double> start, std::vector<double> transitions)
    : start_(std::move(start)), transitions_(std::move(transitions)) {
  if (start_.empty() || transitions_.size() != states() * states()) {
    throw Error(
        fmt::format("{0} first states need {0} by {0} transitions, and at least one", states()));
  }
  check_distributions("start", start_, states());
  check_distributions("transitions", transitions_, states());
  for (const double chance : start_) log_start_.push_back(std::log(chance));
  std::vector<chain::Move> moves;
  std::vector<double> scores;
  for (std::size_t i = 0; i < transitions_.size(); ++i) {
    if (transitions_[i] == 0) continue;
    moves.push_back(
        {static_cast<chain::Label>(i / states()), static_cast<chain::Label>(i % states())});
    scores.push_back(std::log(transitions_[i]));
  }
  auto edges = std::make_shared<chain::Edges<double>>(states(), moves, impossible);
  edges->assign(scores);
  edges_ = std::move(edges);
}

MarkovChain MarkovChain::fit(std::size_t states, std::span<const std::int64_t> paths,
                             std::span<const std::size_t> lengths, double smoothing) {
  if (paths.empty()) throw Error("there are no states to count");
  if (!(smoothing >= 0)) throw Error("smoothing must not be negative");
  require_memory(80.0 * states * states, "the transitions", "use fewer states");
  check_states(paths, states, false);
  std::vector<double> first(states);
  std::vector<double> moves(states * states);
  std::vector<double> staying(states * states);
  for (std::size_t k = 0; k < states; ++k) staying[k * states + k] = 1;
  const std::vector<std::size_t> bounds = bounds_of(lengths, paths.size());
  for (std::size_t s = 0; s + 1 < bounds.size(); ++s) {
    if (bounds[s] < bounds[s + 1]) first[paths[bounds[s]]] += 1;
    count_moves(paths.subspan(bounds[s], bounds[s + 1] - bounds[s]), states, moves);
  }
  const Beliefs beliefs{{{"", {1 + smoothing}}}};
  return {estimate_distributions("", first, first, states, beliefs),
          estimate_distributions("", std::move(moves), staying, states, beliefs)};
}

double MarkovChain::log_probability(std::span<const std::int64_t> path) const {
  check_states(path, states(), false);
  double sum = path.empty() ? 0 : log_start_[path[0]];
  for (std::size_t t = 1; t < path.size(); ++t)
    sum += std::log(transitions_[path[t - 1] * states() + path[t]]);
  return sum;
}

std::vector<double> MarkovChain::forecast(std::vector<double> now, std::uint64_t steps) const {
  if (now.size() != states())
    throw Error(fmt::format("a distribution needs {} probabilities, not {}", states(), now.size()));
  check_distributions("the distribution", now, states());
  Eigen::Map<Eigen::VectorXd> chances(now.data(), std::ssize(now));
  Eigen::MatrixXd power = into(*this);
  for (; steps > states(); steps /= 2) {  // Squaring costs as much as a step for each state.
    if (steps % 2 == 1) chances = power * chances;
    power *= power;
    power.array().rowwise() /= power.colwise().sum().eval().array();
  }
  for (; steps > 0; --steps) chances = power * chances;
  return now;
}

std::vector<double> MarkovChain::stationary() const {
  // Each state's flow out is summed and not taken from 1, which would lose a slow chain's digits.
  Eigen::MatrixXd flows = into(*this);
  flows.diagonal().setZero();
  const Eigen::ArrayXd out = flows.colwise().sum();
  const Eigen::ArrayXd scale = (out > 0).select(out, 1);
  flows.diagonal() = -out;
  Eigen::FullPivLU<Eigen::MatrixXd> system(flows * scale.inverse().matrix().asDiagonal());
  system.setThreshold(1e-13);
  if (system.dimensionOfKernel() != 1)
    throw Error(
        "the chain has parts that never reach each other, so no one stationary distribution");
  const Eigen::ArrayXd solution = system.kernel().col(0).array().abs() / scale;
  const Eigen::ArrayXd chances = solution / solution.sum();
  return {chances.begin(), chances.end()};
}

StatePath MarkovChain::sample(std::size_t length, Random& random, std::int64_t first) const {
  check_states({&first, 1}, states(), true);
  require_memory(8.0 * length, "so long a sample", "draw it in parts");
  StatePath path(length, first);
  for (std::size_t t = first < 0 ? 0 : 1; t < length; ++t) {
    path[t] = static_cast<std::int64_t>(
        random.choose(t == 0 ? std::span(start_)
                             : std::span(transitions_).subspan(path[t - 1] * states(), states())));
  }
  return path;
}

}  // namespace markova::hmm
