#include "markova/hmm/fit.hpp"

#include <cmath>

#include "base/checkpoint.hpp"
#include "base/memory.hpp"
#include "hmm/distributions.hpp"
#include "hmm/start.hpp"
#include "markova/base/error.hpp"

namespace markova::hmm {
namespace {

struct Statistics {
  std::vector<double> first, moves, emission;

  void add(const Statistics& other) {
    for (const auto part : {&Statistics::first, &Statistics::moves, &Statistics::emission}) {
      (this->*part).resize(std::max((this->*part).size(), (other.*part).size()));
      std::ranges::transform(other.*part, this->*part, (this->*part).begin(), std::plus{});
    }
  }

  void add_up(const Ranks& ranks) {
    // A rank without data does not know how many the emission has.
    emission.resize(static_cast<std::size_t>(ranks.largest(static_cast<double>(emission.size()))));
    for (std::vector<double>* part : {&first, &moves, &emission}) ranks.sum(*part);
  }
};

/// Leaves each frame's weights for the states in `worker.node`.
double expect(const Model& model, const Passes::Block& block, Passes::Worker& worker,
              Statistics& sums) {
  const auto listed = model.chain.edges().moves();
  std::vector<double> totals(listed.size());
  const double log_z = marginals(worker.lattice, {worker.node.view(), totals}, worker.scratch);
  for (std::size_t k = 0; k < listed.size(); ++k)
    sums.moves[listed[k].from * model.states() + listed[k].to] += totals[k];
  for (std::size_t s = 0; s <= block.breaks.size(); ++s) {
    const double* chances = worker.node[s == 0 ? 0 : block.breaks[s - 1]];
    for (double& count : sums.first) count += *chances++;
  }
  return log_z;
}

/// The same for the best path alone.
double count_best(const Passes::Block& block, Passes::Worker& worker, Statistics& sums) {
  const double score = Passes::decode(worker);
  if (score == impossible) return score;
  const StatePath path(worker.path.begin(), worker.path.end());
  std::ranges::fill(worker.node.view().flat(), 0);
  for (std::size_t t = 0; t < path.size(); ++t) worker.node[t][path[t]] = 1;
  for (std::size_t s = 0; s <= block.breaks.size(); ++s) {
    const std::size_t first = s == 0 ? 0 : block.breaks[s - 1];
    count_path(std::span(path).subspan(
                   first, (s < block.breaks.size() ? block.breaks[s] : path.size()) - first),
               sums.first, sums.moves);
  }
  return score;
}

Model updated(const Model& model, const Statistics& sums, const Beliefs& beliefs) {
  const std::size_t states = model.states();
  auto transitions = estimate_distributions("transitions", sums.moves, model.chain.transitions(),
                                            states, beliefs, true);
  // A move that is dying out stops here: further down, every sum would have to be done in
  // logarithms.
  for (double& chance : transitions)
    chance =
        chance > 0 && !beliefs.frozen.contains("transitions") ? std::max(chance, 1e-80) : chance;
  return {{estimate_distributions("start", sums.first, model.chain.start(), states, beliefs, true),
           std::move(transitions)},
          model.emission->with(model.emission->estimate(sums.emission, beliefs))};
}

void climb(Fitted& fitted, Passes& passes, const FitOptions& options, Checkpoint& checkpoint) {
  const Data& data = passes.data();
  const Ranks ranks(options.resources);
  const std::size_t states = fitted.model.states();
  const bool all_known =
      !ranks.any(data.states.empty() ? data.frames.rows > 0 : std::ranges::min(data.states) < 0);
  const double tolerance = options.tolerance.value_or(
      1e-8 * static_cast<double>(std::max<std::size_t>(ranks.total(data.frames.rows), 100)));
  for (Model& now = fitted.model;
       fitted.history.size() < options.max_iterations && fitted.stop != optim::Stop::converged;
       checkpoint.offer()) {
    std::vector<Statistics> sums(std::max<std::size_t>(passes.workers(), 1),
                                 {std::vector(states, 0.0), std::vector(states * states, 0.0)});
    const double own_likelihood =
        passes.possible_sum(now, [&](const Passes::Block& block, Passes::Worker& worker) {
          Statistics& own = sums[worker.number];
          const double score = options.viterbi_training || all_known
                                   ? count_best(block, worker, own)
                                   : expect(now, block, worker, own);
          if (score > impossible)
            now.emission->accumulate(data.frames.slice(block.first, block.last), worker.node.view(),
                                     own.emission);
          return score;
        });
    for (const Statistics& other : std::span(sums).subspan(1)) sums[0].add(other);
    sums[0].add_up(ranks);
    const double log_likelihood = ranks.total(own_likelihood);
    const double objective = log_likelihood + now.emission->log_prior(options.beliefs) +
                             log_dirichlet("start", now.chain.start(), options.beliefs) +
                             log_dirichlet("transitions", now.chain.transitions(), options.beliefs);
    if (!fitted.objectives.empty() &&
        ranks.any(std::abs(objective - fitted.objectives.back()) < tolerance))
      fitted.stop = optim::Stop::converged;
    fitted.history.push_back(log_likelihood);
    fitted.objectives.push_back(objective);
    now = updated(now, sums[0], options.beliefs);

    fitted.starved.clear();
    for (std::size_t j = 0; j < states; ++j) {
      double visits = sums[0].first[j];
      for (std::size_t i = 0; i < states; ++i) visits += sums[0].moves[i * states + j];
      if (visits < 1.5) fitted.starved.push_back(j);
    }
    if (options.observe) options.observe(fitted.history.size(), log_likelihood);
  }
}

void pass(Archive& archive, std::optional<Fitted>& fitted, const Emission& family) {
  bool exists = fitted.has_value();
  archive(exists);
  if (!exists) return;
  std::vector<std::pair<std::string, std::vector<double>>> listed;
  if (fitted) std::ranges::copy(fitted->model.parameters(), std::back_inserter(listed));
  archive.size_of(listed);
  for (auto& [name, values] : listed) archive(name, values);
  if (archive.loading()) {
    Parameters all(listed.begin(), listed.end());
    MarkovChain chain(all.extract("start").mapped(), all.extract("transitions").mapped());
    fitted = {{std::move(chain), family.with(all)}};
  }
  archive(fitted->history, fitted->objectives, fitted->stop, fitted->starved);
}

Digest digest_of(const Emission& emission, const FitOptions& options) {
  Digest digest;
  digest(emission.states(), emission.columns(), emission.free_parameters(), options.left_to_right,
         options.viterbi_training, options.max_iterations, options.tolerance.value_or(-1),
         options.restarts, options.seed);
  for (const Parameters* all : {&emission.parameters(), &options.given, &options.beliefs.priors}) {
    for (const auto& [name, values] : *all) digest(name, values);
  }
  for (const std::string& name : options.beliefs.frozen) digest(name);
  return digest;
}

}  // namespace

Fitted fit(const std::shared_ptr<const Emission>& emission, const Data& data,
           const FitOptions& options) {
  const Frames frames = data.frames;
  const Ranks ranks(options.resources);
  if (options.resources.memory > 0)
    throw Error("Baum-Welch keeps its rows in memory; give no limit");
  ranks.agree(digest_of(*emission, options), "their models or options");
  for (std::size_t d = 0; d < frames.columns; ++d) {
    std::size_t t = 0;
    while (t < frames.rows && std::isnan(frames[t][d])) ++t;
    if (!ranks.any(t < frames.rows))
      throw Error("there are no observations to fit in column " + std::to_string(d + 1) +
                  " of those read");
  }
  require_memory(160.0 * emission->states() * emission->states(), "the transitions",
                 "use fewer states");
  Passes passes(data, *emission, options.threads);
  FitOptions adapted = options;
  std::optional<Pooled> pooled;
  std::optional<Passes> of_pooled;
  if (!ranks.alone())
    of_pooled.emplace(pooled.emplace(passes, ranks, options.left_to_right).data, *emission, 1);
  const Passes& sample = of_pooled ? *of_pooled : passes;
  emission->adapt(sample.data().frames, adapted.beliefs);

  const bool unlabelled =
      !ranks.any(std::ranges::any_of(data.states, [](std::int64_t state) { return state >= 0; }));
  const auto is_of_emission = [](const auto& entry) {
    return entry.first != "start" && entry.first != "transitions" && entry.first != "weights";
  };
  const bool guesses =
      unlabelled && !adapted.left_to_right && std::ranges::none_of(adapted.given, is_of_emission);
  const std::size_t affordable =
      std::clamp<std::size_t>(400'000 / (ranks.total(frames.rows) * emission->states()), 1, 10);
  const std::size_t restarts = adapted.restarts > 0 ? adapted.restarts : guesses ? affordable : 1;

  // A state that has shrunk onto a few equal values has a likelihood that says nothing.
  const auto merit = [&](const Fitted& f) {
    return std::pair(!f.model.emission->is_degenerate(adapted.beliefs),
                     f.objectives.empty() ? 0 : f.objectives.back());
  };
  Random random(adapted.seed);
  std::size_t restart = 0;
  std::optional<Fitted> leader;
  std::optional<Fitted> current;
  Checkpoint checkpoint(options.resources, [&] {
    return digest_of(*emission, options)(std::span(frames.values, frames.rows * frames.columns),
                                         data.lengths, data.states, passes.workers());
  });
  const auto kept = checkpoint.keep([&](Archive& archive) {
    archive(restart, random);
    pass(archive, leader, *emission);
    pass(archive, current, *emission);
  });
  for (; restart < restarts; ++restart, current.reset()) {
    if (!current) current = {starting_point(emission, sample, adapted, restart, random)};
    climb(*current, passes, adapted, checkpoint);
    if (!leader || merit(*current) > merit(*leader)) leader = std::move(current);
  }
  Fitted best = std::move(leader.value());

  const auto treats_states_alike = [&](const auto& prior) {
    return prior.first == "floor" ||
           std::ranges::min(prior.second) == std::ranges::max(prior.second);
  };
  if (guesses && adapted.given.empty() &&
      std::ranges::all_of(adapted.beliefs.priors, treats_states_alike)) {
    std::vector<std::size_t> order;
    best.model = in_order(best.model, order);
    for (std::size_t& state : best.starved) state = std::ranges::find(order, state) - order.begin();
  }
  return best;
}

}  // namespace markova::hmm
