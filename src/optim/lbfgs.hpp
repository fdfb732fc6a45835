#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "base/threads.hpp"
#include "markova/optim/progress.hpp"

namespace markova {
class Checkpoint;
}  // namespace markova

namespace markova::optim {

/// Minimise smooth(x) + l1 * sum |x_i|.
struct Objective {
  /// Returns the smooth part at `x` and writes its gradient. Both arrays are aligned, and are
  /// followed by zeros up to a multiple of 16.
  std::function<double(std::span<const float> x, std::span<float> gradient)> smooth;
  double l1 = 0;
  /// Per coordinate, a guess at 1 / curvature. Only the ratios matter.
  std::span<const float> inverse_curvature;
};

struct LbfgsOptions {
  std::size_t max_iterations = 1000;
  std::size_t memories = 6;  ///< With none, it is gradient descent with a line search.
  double epsilon = 1e-5;     ///< Converged when |gradient| <= epsilon * max(1, |x|),
  std::size_t period = 10;   ///< or when this many iterations
  double delta = 1e-5;       ///< lowered the objective by less than this share of it.
  bool strong_wolfe = true;
  std::size_t max_trials = 20;  ///< Per line search.
  Checkpoint* checkpoint = nullptr;
};

/// The share by which an objective has changed in the last `period` steps; infinite before that.
[[nodiscard]] double recent_gain(std::span<const double> history, std::size_t period);

/// Limited-memory BFGS (Nocedal 1980), orthant-wise when there is an L1 term (OWL-QN: Andrew and
/// Gao 2007). Starts from `x` and leaves the result there. `observe` sees each iterate and returns
/// whether to go on.
Outcome minimise(const Objective& objective, std::span<float> x, const LbfgsOptions& options,
                 const Threads& threads,
                 const std::function<bool(const Iteration&, std::span<const float> x)>& observe);

}  // namespace markova::optim
