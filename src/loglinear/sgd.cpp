// Stochastic gradient descent on the L2-regularised likelihood, with the rate 1 / (lambda * (t0 +
// t)) of Pegasos (Shalev-Shwartz, Singer and Srebro 2007) and t0 found by trial, as Bottou does.
#include <cmath>
#include <limits>
#include <numeric>

#include "loglinear/likelihood.hpp"
#include "loglinear/trainers.hpp"
#include "markova/base/random.hpp"
#include "optim/vectors.hpp"

namespace markova::loglinear {
namespace {

class Sgd {
 public:
  explicit Sgd(const Job& job)
      : job_(job),
        problem_(job.problem),
        options_(job.options),
        lambda_(2 * options_.c2 / static_cast<double>(problem_.bundles.size())),
        values_(job.weights.size()),
        order_(problem_.bundles.size()),
        random_(options_.seed),
        inference_(problem_) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  optim::Outcome run() {
    std::vector<double> history;
    optim::Outcome outcome{.stop = optim::Stop::iteration_limit};
    double best = std::numeric_limits<double>::infinity();
    const auto period = static_cast<std::size_t>(options_.period);
    const auto kept = job_.checkpoint.keep([&](Archive& archive) {
      std::span<float> weights = job_.weights;
      archive(weights, values_, time_, order_, random_, history, outcome, best);
    });
    if (!kept.restored()) restart(calibrate());
    while (std::cmp_less(outcome.iterations, *options_.max_iterations)) {
      random_.shuffle(std::span(order_));
      problem_.sort_by_window(order_, outcome.iterations);
      optim::Iteration iteration{.number = ++outcome.iterations, .objective = pass(order_)};
      const Norms norms({values_.data()}, values_.size(), job_.threads);
      iteration.objective += norms.penalty(0, options_.c2);
      if (!std::isfinite(iteration.objective)) {
        throw Error("l2sgd has diverged; scale the attributes' values down, or choose lbfgs");
      }
      if (iteration.objective < best) {
        best = iteration.objective;
        std::ranges::copy(values_, job_.weights.begin());
      }
      norms.report(iteration);
      iteration.step = rate();
      iteration.done = static_cast<double>(iteration.number) / *options_.max_iterations;
      history.push_back(iteration.objective);
      if (!job_.observe(iteration, {values_.data()})) {
        outcome.stop = optim::Stop::callback;
        break;
      }
      if (period > 0 && history.size() > period &&
          history[history.size() - 1 - period] < history.back() * (1 + *options_.delta)) {
        outcome.stop = optim::Stop::converged;
        break;
      }
      job_.checkpoint.offer();
    }
    outcome.objective =
        Likelihood(problem_, job_.threads).objective({job_.weights.data()}, options_);
    return outcome;
  }

 private:
  void restart(double first_rate) {
    std::ranges::copy(job_.weights, values_.begin());
    time_ = std::max(1 / (lambda_ * first_rate), 2.0);  // The first decay must leave something.
  }

  [[nodiscard]] double rate() const { return 1 / (lambda_ * time_); }

  /// Returns the sum of the losses on the way. The decay of all weights is kept as one factor.
  double pass(std::span<const std::uint32_t> order) {
    double scale = 1;
    double loss = 0;
    for (const std::uint32_t b : order) {
      const Bundle& bundle = problem_.bundles[b];
      scale *= 1 - rate() * lambda_;
      inference_.use({values_.data(), 0, static_cast<float>(scale)}, chain::Use::sums);
      loss += bundle.weight * inference_.expect(bundle);
      if (!std::isfinite(loss)) return loss;
      inference_.subtract_truth(bundle);
      const auto factor = static_cast<float>(-rate() * bundle.weight / scale);
      add(inference_.direction(bundle, inference_.all_tokens(bundle), true), factor, {},
          values_.data());
      inference_.add_edges(bundle, factor, values_.data());
      time_ += 1;
    }
    optim::blend(values_.size(), values_.data(), static_cast<float>(scale), 0, values_.data());
    return loss;
  }

  /// The first rate that does best in one pass over a sample. Rates rise from `calibration_eta`
  /// while they help, and then fall from it.
  double calibrate() {
    random_.shuffle(std::span(order_));
    const auto sample = std::span(order_).first(
        std::min(order_.size(), static_cast<std::size_t>(options_.calibration_samples)));
    const auto penalty = [&] {
      return lambda_ / 2 * static_cast<double>(sample.size()) *
             optim::dot(values_.size(), values_.data(), values_.data());
    };
    restart(options_.calibration_eta);
    inference_.use({values_.data()}, chain::Use::sums);
    double untrained = penalty();
    for (const std::uint32_t b : sample) {
      untrained += problem_.bundles[b].weight * inference_.loss(problem_.bundles[b]);
    }

    double best_rate = 0;
    double best = untrained;
    double rate = options_.calibration_eta;
    bool rising = true;
    for (std::int64_t trial = 0, useful = 0; trial < options_.calibration_max_trials; ++trial) {
      restart(rate);
      const double loss = pass(sample);
      const double value = loss + penalty();
      if (value < best) std::tie(best, best_rate) = std::pair(value, rate);
      useful += value < untrained ? 1 : 0;
      const bool enough = useful == options_.calibration_candidates;
      if (rising && (enough || !(value < untrained))) {
        rising = false;
        useful = 0;
        rate = options_.calibration_eta;
      } else if (enough) {
        break;
      }
      rate = rising ? rate * options_.calibration_rate : rate / options_.calibration_rate;
    }
    return best_rate > 0 ? best_rate : std::min(rate, options_.calibration_eta);
  }

  const Job& job_;
  const Problem& problem_;
  const Options& options_;
  double lambda_;
  double time_ = 0;  ///< t0 + t
  Buffer<float> values_;
  std::vector<std::uint32_t> order_;
  Random random_;
  Inference inference_;
};

}  // namespace

optim::Outcome train_sgd(const Job& job) { return Sgd(job).run(); }

}  // namespace markova::loglinear
