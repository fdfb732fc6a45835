#include "optim/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <vector>

#include "base/checkpoint.hpp"
#include "base/memory.hpp"
#include "markova/base/error.hpp"
#include "markova/base/matrix.hpp"
#include "optim/vectors.hpp"

namespace markova::optim {
namespace {

using Vector = Buffer<float>;

struct Point {
  Vector x, gradient;
  double value = 0;
};

/// A past step s and the change y of the gradient over it.
struct Memory {
  Vector s, y;
  double sy = 0;
  double alpha = 0;
};

class Lbfgs {
 public:
  Lbfgs(const Objective& objective, std::span<const float> x, const LbfgsOptions& options,
        const Threads& threads)
      : objective_(objective),
        options_(options),
        threads_(threads),
        count_(x.size()),
        size_((count_ + 15) / 16 * 16),
        scale_(copy_of(objective.inverse_curvature)),
        descent_(size_),
        direction_(size_),
        here_{copy_of(x), Vector(size_, 0)} {
    double l1_norm = 0;
    for (const float value : x) l1_norm += std::abs(value);
    evaluate(here_, l1_norm);
    if (!std::isfinite(here_.value)) throw Error("the objective is not finite at the start");
  }

  Outcome run(const std::function<bool(const Iteration&, std::span<const float>)>& observe) {
    std::vector<double> history{here_.value};
    Iteration iteration;
    const auto stopped = [&](Stop stop) { return Outcome{here_.value, iteration.number, stop}; };
    Checkpoint none;
    Checkpoint& checkpoint = options_.checkpoint ? *options_.checkpoint : none;
    const auto kept = checkpoint.keep([&](Archive& archive) {
      archive(history, iteration, here_.x, here_.gradient, here_.value, rescale_);
      archive.size_of(memories_);
      for (Memory& memory : memories_) archive(memory.s, memory.y, memory.sy);
    });
    for (measure(iteration);;) {
      if (*iteration.gradient_norm <= options_.epsilon * std::max(1.0, iteration.weight_norm) ||
          recent_gain(history, options_.period) < options_.delta) {
        return stopped(Stop::converged);
      }
      if (iteration.number >= options_.max_iterations) return stopped(Stop::iteration_limit);
      if (!advance(iteration)) {
        // Without memories the step is along the gradient, and only rounding can defeat that.
        if (memories_.empty()) return stopped(at_precision_ ? Stop::converged : Stop::no_progress);
        memories_.clear();
        continue;
      }
      ++iteration.number;
      history.push_back(here_.value);
      measure(iteration);
      const double by_gain =
          std::log(std::min(recent_gain(history, options_.period), 1.0)) / std::log(options_.delta);
      const double by_count = static_cast<double>(iteration.number) / options_.max_iterations;
      iteration.done = std::min(1.0, std::max({iteration.done, by_count, by_gain}));
      if (observe && !observe(iteration, x())) return stopped(Stop::callback);
      checkpoint.offer();
    }
  }

  [[nodiscard]] std::span<const float> x() const { return {here_.x.data(), count_}; }

 private:
  [[nodiscard]] Vector copy_of(std::span<const float> values) const {
    Vector copy(size_, 0);
    std::ranges::copy(values, copy.begin());
    return copy;
  }

  void evaluate(Point& point, double l1_norm) const {
    point.value = objective_.smooth({point.x.data(), count_}, {point.gradient.data(), count_}) +
                  objective_.l1 * l1_norm;
  }

  void measure(Iteration& iteration) {
    const auto [gradient, weights, active] =
        threads_.sum(size_, [&](std::size_t at, std::size_t size) {
          return steepest_descent(size, here_.x.data() + at, here_.gradient.data() + at,
                                  static_cast<float>(objective_.l1), descent_.data() + at);
        });
    iteration.objective = here_.value;
    iteration.gradient_norm = std::sqrt(gradient);
    iteration.weight_norm = std::sqrt(weights);
    iteration.active = static_cast<std::size_t>(active);
  }

  /// The two-loop recursion: direction = H * descent. Returns descent . direction.
  double choose_direction() {
    const auto pass = [&](bool fresh, double factor, const Vector& add, bool scaled,
                          const Vector& probe) {
      return threads_.sum(size_, [&](std::size_t at, std::size_t size) {
        if (fresh) std::fill_n(direction_.data() + at, size, 0);
        return std::array{update_and_dot(size, direction_.data() + at, static_cast<float>(factor),
                                         add.data() + at, scaled ? scale_.data() + at : nullptr,
                                         memories_.empty() && options_.memories > 0 ? 1 : rescale_,
                                         probe.data() + at)};
      })[0];
    };
    if (memories_.empty()) return pass(true, 1, descent_, true, descent_);
    double product = pass(true, 1, descent_, false, memories_.back().s);
    for (std::size_t k = memories_.size(); k-- > 0;) {
      Memory& memory = memories_[k];
      memory.alpha = product / memory.sy;
      product =
          pass(false, -memory.alpha, memory.y, k == 0, k == 0 ? memory.y : memories_[k - 1].s);
    }
    for (std::size_t k = 0; k < memories_.size(); ++k) {
      const Memory& memory = memories_[k];
      product = pass(false, memory.alpha - product / memory.sy, memory.s, false,
                     k + 1 == memories_.size() ? descent_ : memories_[k + 1].y);
    }
    return product;
  }

  /// Moves to a better point, or returns false.
  bool advance(Iteration& iteration) {
    const double fall = choose_direction();
    Point trial;
    if (!memories_.empty() && memories_.size() >= options_.memories) {
      trial = {std::move(memories_.front().s), std::move(memories_.front().y)};
      memories_.pop_front();
    } else {
      require_memory(4.0 * size_ * (2 * memories_.size() + 7), "L-BFGS", "lower --num-memories");
      trial = {Vector(size_), Vector(size_, 0)};
    }
    iteration.step = iteration.number == 0 ? std::min(1.0, 1 / std::sqrt(fall)) : 1;
    at_precision_ = fall <= 100 * noise();
    if (!(fall > 0) || !search_line(trial, fall, iteration)) return false;
    std::swap(here_, trial);
    const auto [sy, yy] = threads_.sum(size_, [&](std::size_t at, std::size_t size) {
      return differences(size, here_.x.data() + at, here_.gradient.data() + at, scale_.data() + at,
                         trial.x.data() + at, trial.gradient.data() + at);
    });
    if (sy > 0 && yy > 0) {
      rescale_ = static_cast<float>(sy / yy);
      if (options_.memories > 0)
        memories_.push_back({std::move(trial.x), std::move(trial.gradient), sy});
    }
    return true;
  }

  /// Differences of the objective below this are rounding.
  [[nodiscard]] double noise() const { return 1e-6 * std::abs(here_.value); }

  /// Brackets a step that meets the Wolfe conditions, or with an L1 term backtracks to one that
  /// lowers the objective enough. The objective falls at the rate `fall` where the line starts.
  bool search_line(Point& trial, double fall, Iteration& iteration) {
    constexpr double enough = 1e-4;
    constexpr double flatter = 0.9;
    const bool orthant_wise = objective_.l1 > 0;
    double low = 0;
    double high = std::numeric_limits<double>::infinity();
    double& step = iteration.step;
    for (iteration.trials = 1; iteration.trials <= options_.max_trials; ++iteration.trials) {
      const auto [promised, l1_norm] = threads_.sum(size_, [&](std::size_t at, std::size_t size) {
        return take_step(size, here_.x.data() + at, static_cast<float>(step),
                         direction_.data() + at, descent_.data() + at, orthant_wise,
                         trial.x.data() + at);
      });
      if (!(promised > 0)) return false;  // The step is too short to change a `float`.
      evaluate(trial, l1_norm);
      const double rise = trial.value - here_.value;
      if (orthant_wise) {
        if (rise <= -enough * promised) return true;
        if (promised < noise() / 100) return false;
        step *=
            std::isfinite(rise) ? std::clamp(promised / (2 * (rise + promised)), 0.1, 0.5) : 0.1;
        continue;
      }
      const double slope = threads_.sum(size_, [&](std::size_t at, std::size_t size) {
        return std::array{dot(size, trial.gradient.data() + at, direction_.data() + at)};
      })[0];
      // Near the minimum the slope says more than the rounded values (Hager and Zhang 2005).
      const bool lower = rise <= -enough * promised || (rise <= noise() && slope <= flatter * fall);
      if (!lower || (options_.strong_wolfe && slope > flatter * fall)) {
        high = step;
      } else if (slope < -flatter * fall) {
        low = step;
      } else {
        return true;
      }
      // Where the slope, taken as linear in the step, reaches zero.
      const double root = slope > -fall       ? step * fall / (fall + slope)
                          : std::isnan(slope) ? 0
                                              : high;
      const double margin = (high - low) / 10;
      step = std::isinf(high) ? std::clamp(root, 2 * step, 10 * step)
                              : std::clamp(root, low + margin, high - 3 * margin);
    }
    return false;
  }

  const Objective& objective_;
  const LbfgsOptions& options_;
  const Threads& threads_;
  std::size_t count_, size_;
  Vector scale_, descent_, direction_;
  Point here_;
  std::deque<Memory> memories_;
  float rescale_ = 1;
  bool at_precision_ = false;
};

}  // namespace

double recent_gain(std::span<const double> history, std::size_t period) {
  if (period == 0 || history.size() <= period) return std::numeric_limits<double>::infinity();
  return std::abs((history[history.size() - 1 - period] - history.back()) / history.back());
}

Outcome minimise(const Objective& objective, std::span<float> x, const LbfgsOptions& options,
                 const Threads& threads,
                 const std::function<bool(const Iteration&, std::span<const float>)>& observe) {
  Lbfgs lbfgs(objective, x, options, threads);
  const Outcome outcome = lbfgs.run(observe);
  std::ranges::copy(lbfgs.x(), x.begin());
  return outcome;
}

}  // namespace markova::optim
