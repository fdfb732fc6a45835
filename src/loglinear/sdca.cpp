// Stochastic dual coordinate ascent (Shalev-Shwartz and Zhang 2013), accelerated by a proximal term
// that pulls the weights towards a moving centre (Lin, Mairal and Harchaoui 2015). With
//   counts = the true feature counts less those expected under the dual marginals,
// the weights are always (counts + pull * centre) / (2 c2 + pull), shrunk by the L1 penalty.
#include <cmath>
#include <numeric>

#include "loglinear/duals.hpp"
#include "loglinear/likelihood.hpp"
#include "loglinear/replicas.hpp"
#include "loglinear/trainers.hpp"
#include "markova/base/random.hpp"
#include "optim/vectors.hpp"

namespace markova::loglinear {
namespace {

class Sdca {
 public:
  explicit Sdca(const Job& job)
      : job_(job),
        problem_(job.problem),
        strength_(2 * job.options.c2),
        duals_(problem_, job.threads),
        replicas_(problem_, job.weights, job.threads),
        visits_(problem_.bundles.size()),
        credits_(problem_.bundles.size()),
        order_(problem_.bundles.size()),
        random_(job.options.seed + (problem_.ranks.rank() << 32)),
        centre_(job.weights.size()),
        previous_(job.weights.size()) {
    for (std::size_t k = 0; k < replicas_.count(); ++k) steppers_.emplace_back(problem_, duals_);
    for (float& credit : credits_) credit = static_cast<float>(random_.uniform());
    std::iota(order_.begin(), order_.end(), 0);
    job.threads.sweep(centre_.size(), [&](std::size_t first, std::size_t count) {
      for (float* values : {job.weights.data(), centre_.data(), previous_.data()}) {
        std::fill_n(values + first, count, 0);
      }
    });
    set_pull(1);
  }

  optim::Outcome run() {
    const auto kept = job_.checkpoint.keep([&](Archive& archive) {
      std::span<float> weights = job_.weights;
      std::span<float> duals = duals_.all();
      archive(weights, duals, centre_, previous_, pull_, stiffness_, rule_, replicas_.state());
      archive(visits_, credits_, order_, random_, iteration_, gaps_, lag_, best_);
    });
    std::optional<optim::Stop> stop;
    while (!stop) {
      if (iteration_.number > 0) accelerate();
      pass();
      stop = assess();
      if (!job_.observe(iteration_, weights()) && !stop) stop = optim::Stop::callback;
      if (!stop) job_.checkpoint.offer();
    }
    if (!exact_) measure_all();
    weights().copy_to(job_.weights);
    return {iteration_.objective, iteration_.number, *stop};
  }

 private:
  [[nodiscard]] Weights weights() const { return {job_.weights.data(), rule_.threshold}; }

  /// The dual marginals stay as they are, and the weights follow.
  void set_pull(double pull) {
    const auto rate = static_cast<float>(1 / (strength_ + pull));
    job_.threads.sweep(iteration_.number > 0 ? centre_.size() : 0,
                       [&](std::size_t first, std::size_t count) {
                         optim::blend(count, job_.weights.data() + first, rate / rule_.rate,
                                      (pull - pull_) * rate, centre_.data() + first);
                       });
    pull_ = pull;
    rule_.rate = rate;
    rule_.threshold = static_cast<float>(job_.options.c1 * rate);
  }

  void accelerate() {
    // A pull in proportion to the curvature lets each step go about an eighth of the way.
    if (iteration_.number <= 2 && stiffness_ > 0) set_pull(stiffness_ / 20);
    const double root = std::sqrt(strength_ * rule_.rate);
    double momentum = 0.05 + 0.95 * (1 - root) / (1 + root);
    if (gaps_.size() > 2 && gaps_.back() > 1.1 * gaps_.end()[-2]) {
      momentum = 0;
      replicas_.boost_all();
    }
    job_.threads.sweep(centre_.size(), [&](std::size_t first, std::size_t count) {
      optim::move_centre(count, &job_.weights[first], rule_.threshold, static_cast<float>(momentum),
                         static_cast<float>(pull_ * rule_.rate), &centre_[first],
                         &previous_[first]);
    });
  }

  /// For each thread, the bundles to visit. Those with a wide gap are visited more often.
  std::vector<std::vector<std::uint32_t>> schedule() {
    const bool even = iteration_.number < 2;
    const auto need = [&](std::size_t b) {
      return std::sqrt(visits_[b].gap / problem_.bundles[b].tokens());
    };
    double mean_need = 0;
    for (std::size_t b = 0; b < visits_.size(); ++b) {
      mean_need += need(b) * problem_.bundles[b].tokens() / problem_.tokens;
    }
    std::vector<std::vector<std::uint32_t>> lists(replicas_.count());
    std::vector<std::size_t> loads(lists.size());
    random_.shuffle(std::span(order_));
    for (const std::uint32_t b : order_) {
      credits_[b] += even || mean_need == 0 ? 1 : std::clamp<float>(need(b) / mean_need, 0.1, 16);
      const auto times = static_cast<std::size_t>(credits_[b]);
      credits_[b] -= static_cast<float>(times);
      const auto lightest = std::ranges::min_element(loads);
      *lightest += times * problem_.bundles[b].tokens();
      auto& list = lists[lightest - loads.begin()];
      list.insert(list.end(), times, b);
    }
    for (auto& list : lists) {
      random_.shuffle(std::span(list));
      problem_.sort_by_window(list, iteration_.number);
    }
    return lists;
  }

  void pass() {
    const auto lists = schedule();
    std::vector<std::vector<std::size_t>> cuts;
    cuts.reserve(lists.size());
    for (const auto& list : lists) cuts.push_back(problem_.cuts(list, replicas_.rounds()));
    replicas_.begin_pass();
    rule_.boost = replicas_.boost();
    for (std::size_t round = 1; round <= replicas_.rounds(); ++round) {
      job_.threads.run(lists.size(), [&](std::size_t k) {
        for (std::size_t i = cuts[k][round - 1]; i < cuts[k][round]; ++i) {
          visits_[lists[k][i]] = steppers_[k].step(lists[k][i], rule_, replicas_[k]);
        }
      });
      replicas_.merge(round);
    }
    ++iteration_.number;
    sum_up();
    exact_ = false;
  }

  /// Visits every bundle under the same weights, which gives the true objective.
  void measure_all() {
    std::iota(order_.begin(), order_.end(), 0);
    const auto cuts = problem_.cuts(order_, steppers_.size());
    job_.threads.run(steppers_.size(), [&](std::size_t k) {
      steppers_[k].use(weights());
      for (std::size_t b = cuts[k]; b < cuts[k + 1]; ++b) visits_[b] = steppers_[k].measure(b);
    });
    sum_up();
    exact_ = true;
  }

  void sum_up() {
    std::array<double, 3> sums{};
    auto& [loss, gap, curvature] = sums;
    for (const Visit& visit : visits_) {
      loss += visit.loss;
      gap += visit.gap;
      curvature += visit.curvature;
    }
    problem_.ranks.sum(sums);
    if (curvature > 0) stiffness_ = curvature / gap;
    rule_.negligible = static_cast<float>(0.15 * gap / problem_.all_tokens);
    const double off_centre =
        job_.threads.sum(centre_.size(), [&](std::size_t first, std::size_t count) {
          return std::array{optim::squared_distance(count, &job_.weights[first], rule_.threshold,
                                                    &centre_[first])};
        })[0];
    const Norms norms(weights(), centre_.size(), job_.threads);
    norms.report(iteration_);
    iteration_.objective = loss + norms.penalty(job_.options.c1, job_.options.c2);
    iteration_.gap = gap + pull_ * pull_ * off_centre / (2 * strength_);
  }

  [[nodiscard]] double relative_gap() const {
    return *iteration_.gap / std::max(iteration_.objective, 1e-30);
  }

  std::optional<optim::Stop> assess() {
    const double tolerance = job_.options.tolerance;
    const double running = relative_gap();
    gaps_.push_back(running);
    // The running sum lags behind the weights, by a factor that a failed check corrects.
    if (running <= lag_ * tolerance) {
      measure_all();
      if (relative_gap() <= tolerance) {
        iteration_.done = 1;
        return optim::Stop::converged;
      }
      lag_ = running / relative_gap();
    }
    const auto limit = static_cast<std::size_t>(*job_.options.max_iterations);
    const double by_gap =
        std::log(std::min(running / gaps_[0], 1.0)) / std::log(std::min(tolerance / gaps_[0], 0.5));
    iteration_.done =
        std::min(1.0, std::max({iteration_.done, by_gap, 1.0 * iteration_.number / limit}));
    if (iteration_.number >= limit) return optim::Stop::iteration_limit;
    if (running < best_.gap / 2) best_ = {running, iteration_.number};
    constexpr std::size_t patience = 40;
    if (iteration_.number >= best_.pass + patience) return optim::Stop::no_progress;
    return std::nullopt;
  }

  const Job& job_;
  const Problem& problem_;
  double strength_;  ///< Of the L2 penalty: its second derivative.
  double pull_ = 0;
  double stiffness_ = 0;  ///< Curvature for each unit of gap.
  Duals duals_;
  Replicas replicas_;
  std::deque<DualStepper> steppers_;
  DualStepper::Rule rule_;
  std::vector<Visit> visits_;   ///< The latest to each bundle.
  std::vector<float> credits_;  ///< The part of a visit that each bundle is owed.
  std::vector<std::uint32_t> order_;
  Random random_;
  Buffer<float> centre_, previous_;
  optim::Iteration iteration_;
  bool exact_ = false;        ///< Whether `iteration_` is that of the present weights alone.
  std::vector<double> gaps_;  ///< Per pass, relative to the objective.
  double lag_ = 1.5;
  struct {
    double gap = std::numeric_limits<double>::infinity();
    std::size_t pass = 0;
  } best_;
};

}  // namespace

optim::Outcome train_sdca(const Job& job) { return Sdca(job).run(); }

}  // namespace markova::loglinear
