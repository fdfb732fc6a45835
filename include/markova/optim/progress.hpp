#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace markova::optim {

/// One step of an optimiser, or one pass over the data.
struct Iteration {
  std::size_t number = 0;  ///< From 1.
  double objective = 0;  ///< From the methods that update as they go, a running sum over the pass.
  double done = 0;       ///< A guess at the share of the work that is done, from 0 to 1.
  double weight_norm = 0;
  std::size_t active = 0;  ///< The weights that are not zero.
  std::optional<double> gradient_norm;
  std::optional<double> gap;  ///< An estimate of how far the objective is above its minimum.
  std::size_t trials = 0;     ///< Of the line search.
  double step = 0;
};

enum class Stop { converged, iteration_limit, no_progress, development_score, callback };

[[nodiscard]] constexpr std::string_view describe(Stop stop) {
  switch (stop) {
    case Stop::converged:
      return "converged";
    case Stop::iteration_limit:
      return "iteration limit";
    case Stop::no_progress:
      return "no further progress";
    case Stop::development_score:
      return "development score stopped improving";
    case Stop::callback:
      return "stopped by the callback";
  }
  return {};
}

struct Outcome {
  double objective = 0;
  std::size_t iterations = 0;
  Stop stop = Stop::converged;
};

}  // namespace markova::optim
