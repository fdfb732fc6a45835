#include "markova/hmm/fit.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/checkpoint.hpp"
#include "base/memory.hpp"
#include "hmm/distributions.hpp"
#include "hmm/start.hpp"
#include "hmm/statistics.hpp"
#include "markova/base/error.hpp"

namespace markova::hmm {
namespace {

void add_up(Statistics& sums, const Ranks& ranks) {
  // A rank without data does not know how many the emission has.
  const double size = ranks.largest(static_cast<double>(sums.emission.size()));
  sums.emission.resize(static_cast<std::size_t>(size));
  for (std::vector<double>* part : {&sums.first, &sums.moves, &sums.emission}) ranks.sum(*part);
}

/// Counts the moves of all paths, and leaves each frame's weights for the states in `worker.node`.
double count_all(Worker& worker, Statistics& sums) {
  const auto listed = worker.lattice.edges->moves();
  std::vector<double> totals(listed.size());
  const double log_z = worker.smooth(totals);
  for (std::size_t k = 0; k < listed.size(); ++k)
    sums.moves[listed[k].from * sums.first.size() + listed[k].to] += totals[k];
  return log_z;
}

/// The same for the best path alone.
double count_best(Worker& worker, Statistics& sums) {
  const double score = worker.decode();
  if (score == impossible) return score;
  const std::span<const chain::Label> path = worker.path;
  std::ranges::fill(worker.node.view().flat(), 0);
  for (std::size_t t = 0; t < path.size(); ++t) worker.node[t][path[t]] = 1;
  std::size_t first = 0;
  for (const std::size_t last : worker.lattice.breaks) {
    count_moves(path.subspan(first, last - first), sums.first.size(), sums.moves);
    first = last;
  }
  count_moves(path.subspan(first), sums.first.size(), sums.moves);
  return score;
}

/// The E step on this rank's data: its statistics and its log-likelihood.
std::pair<Statistics, double> expect(const Model& model, Passes& passes, Paths paths) {
  const std::size_t states = model.states();
  std::vector<Statistics> sums(std::max<std::size_t>(passes.workers(), 1),
                               {std::vector(states, 0.0), std::vector(states * states, 0.0)});
  const double log_likelihood = passes.sum(model, paths, [&](Worker& worker) {
    Statistics& own = sums[worker.number];
    const double score = paths == Paths::best ? count_best(worker, own) : count_all(worker, own);
    if (score == impossible) return score;
    if (worker.lead == 0) add_to(own.first, {worker.node[0], states});
    for (const std::size_t t : worker.lattice.breaks) add_to(own.first, {worker.node[t], states});
    model.emission->accumulate(passes.data().frames.slice(worker.first, worker.last), worker.own(),
                               own.emission);
    return score;
  });
  for (const Statistics& other : std::span(sums).subspan(1)) sums[0].add(other);
  return {std::move(sums[0]), log_likelihood};
}

std::vector<std::size_t> starved_in(const Statistics& sums) {
  const std::size_t states = sums.first.size();
  std::vector<std::size_t> starved;
  for (std::size_t j = 0; j < states; ++j) {
    double visits = sums.first[j];
    for (std::size_t i = 0; i < states; ++i) visits += sums.moves[i * states + j];
    if (visits < 1.5) starved.push_back(j);
  }
  return starved;
}

Model updated(const Model& model, Statistics sums, const Beliefs& beliefs) {
  const std::size_t states = model.states();
  auto transitions = estimate_distributions("transitions", std::move(sums.moves),
                                            model.chain.transitions(), states, beliefs, true);
  // A move that is dying out stops here: further down, every sum would have to be done in
  // logarithms.
  for (double& chance : transitions)
    chance =
        chance > 0 && !beliefs.frozen.contains("transitions") ? std::max(chance, 1e-80) : chance;
  // The statistics are as large as the parameters, and go before those are copied.
  const Parameters estimates = model.emission->estimate(std::exchange(sums.emission, {}), beliefs);
  return {{estimate_distributions("start", sums.first, model.chain.start(), states, beliefs, true),
           std::move(transitions)},
          model.emission->with(estimates)};
}

void climb(Fitted& fitted, Passes& passes, const FitOptions& options, Checkpoint& checkpoint) {
  const Data& data = passes.data();
  const Ranks ranks(options.resources);

  const bool all_known =
      !ranks.any(data.states.empty() ? data.frames.rows > 0 : std::ranges::min(data.states) < 0);
  const Paths paths = options.viterbi_training || all_known ? Paths::best : Paths::all;
  const double tolerance = options.tolerance.value_or(
      1e-8 * static_cast<double>(std::max<std::size_t>(ranks.total(data.frames.rows), 100)));
  for (Model& now = fitted.model;
       fitted.history.size() < options.max_iterations && fitted.stop != optim::Stop::converged;
       checkpoint.offer()) {
    auto [sums, own_likelihood] = expect(now, passes, paths);
    add_up(sums, ranks);
    const double log_likelihood = ranks.total(own_likelihood);
    const double objective = log_likelihood + now.emission->log_prior(options.beliefs) +
                             log_dirichlet("start", now.chain.start(), options.beliefs) +
                             log_dirichlet("transitions", now.chain.transitions(), options.beliefs);
    if (!fitted.objectives.empty() &&
        ranks.any(std::abs(objective - fitted.objectives.back()) < tolerance))
      fitted.stop = optim::Stop::converged;
    fitted.history.push_back(log_likelihood);
    fitted.objectives.push_back(objective);
    fitted.starved = starved_in(sums);
    now = updated(now, std::move(sums), options.beliefs);
    if (options.observe) options.observe(fitted.history.size(), log_likelihood);
  }
}

/// Only loading needs the `family`.
void pass(Archive& archive, std::optional<Fitted>& fitted, const Emission* family) {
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
    fitted = {{std::move(chain), family->with(all)}};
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

void check_priors(const Emission& emission, const Parameters& priors) {
  const std::size_t states = emission.states();
  std::map<std::string, std::size_t> sizes = {{"start", states}, {"transitions", states * states}};
  for (const auto& [name, values] : emission.parameters()) sizes[name] = values.size();
  for (const auto& [name, values] : priors) {
    if (values.empty() || !std::ranges::all_of(values, [](double x) { return std::isfinite(x); }))
      throw Error(fmt::format("the prior of {} must be finite", name));
    if (sizes.contains(name) && sizes[name] % values.size() != 0)
      throw Error(fmt::format("the prior of {} has {} values for {} places; give one, a row or all",
                              name, values.size(), sizes[name]));
  }
}

void check_columns(Frames frames, const Ranks& ranks) {
  for (std::size_t d = 0; d < frames.columns; ++d) {
    std::size_t t = 0;
    while (t < frames.rows && std::isnan(frames[t][d])) ++t;
    if (!ranks.any(t < frames.rows))
      throw Error("there are no observations to fit in column " + std::to_string(d + 1) +
                  " of those read");
  }
}

bool treats_states_alike(const Beliefs& beliefs) {
  return std::ranges::all_of(beliefs.priors, [](const auto& prior) {
    return prior.first == "floor" ||
           std::ranges::min(prior.second) == std::ranges::max(prior.second);
  });
}

}  // namespace

Fitted fit(std::shared_ptr<const Emission> emission, const Data& data, FitOptions options) {
  const Frames frames = data.frames;
  const Ranks ranks(options.resources);
  const Digest digest = digest_of(*emission, options);
  ranks.agree(digest, "their models or options");
  if (options.resources.memory > 0)
    throw Error("Baum-Welch keeps its rows in memory; give no limit");
  check_priors(*emission, options.beliefs.priors);
  check_columns(frames, ranks);
  require_memory(160.0 * emission->states() * emission->states(), "the transitions",
                 "use fewer states");
  Passes passes(data, *emission, options.threads);

  std::optional<Pooled> pooled;
  std::optional<Passes> of_pooled;
  if (!ranks.alone())
    of_pooled.emplace(pooled.emplace(passes, ranks, options.left_to_right).data, *emission, 1);
  const Passes& sample = of_pooled ? *of_pooled : passes;
  emission->adapt(sample.data().frames, options.beliefs);

  const bool unlabelled =
      !ranks.any(std::ranges::any_of(data.states, [](std::int64_t state) { return state >= 0; }));
  const bool nothing_given = options.given.empty();
  std::optional starts = Starts(emission, std::exchange(options.given, {}), options.left_to_right);
  const bool guesses = unlabelled && starts->are_guesses();
  const std::size_t affordable =
      std::clamp<std::size_t>(400'000 / (ranks.total(frames.rows) * emission->states()), 1, 10);
  const std::size_t restarts = options.restarts > 0 ? options.restarts : guesses ? affordable : 1;

  // A state that has shrunk onto a few equal values has a likelihood that says nothing.
  const auto merit = [&](const Fitted& f) {
    return std::pair(!f.model.emission->is_degenerate(options.beliefs),
                     f.objectives.empty() ? 0 : f.objectives.back());
  };
  Random random(options.seed);
  std::size_t restart = 0;
  std::optional<Fitted> leader;
  std::optional<Fitted> current;
  Checkpoint checkpoint(options.resources, [&] {
    return Digest(digest)(std::span(frames.values, frames.rows * frames.columns), data.lengths,
                          data.states, passes.workers());
  });
  const auto kept = checkpoint.keep([&](Archive& archive) {
    archive(restart, random);
    pass(archive, leader, emission.get());
    pass(archive, current, emission.get());
  });
  for (; restart < restarts; ++restart, current.reset()) {
    if (!current) current = {starts.value().make(sample, options.beliefs, restart, random)};
    if (restart + 1 == restarts) {
      // Each is as large as a model.
      starts.reset();
      emission.reset();
    }
    climb(*current, passes, options, checkpoint);
    if (!leader || merit(*current) > merit(*leader)) leader = std::move(current);
  }
  Fitted best = std::move(leader.value());

  if (guesses && nothing_given && treats_states_alike(options.beliefs)) {
    std::vector<std::size_t> order;
    best.model = in_order(best.model, order);
    for (std::size_t& state : best.starved) state = std::ranges::find(order, state) - order.begin();
  }
  return best;
}

}  // namespace markova::hmm
