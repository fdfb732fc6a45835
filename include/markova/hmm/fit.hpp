#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "markova/base/resources.hpp"
#include "markova/hmm/model.hpp"
#include "markova/optim/progress.hpp"

namespace markova::hmm {

struct FitOptions {
  Parameters given;  ///< These start the fit, and the others are initialised. Zeros stay zero.
  Beliefs beliefs;
  bool left_to_right = false;  ///< From state 0, each state stays or moves to the next.
  bool viterbi_training = false;
  std::size_t max_iterations = 1000;
  /// Stops at a smaller gain in log-likelihood plus log prior. Unset: 1e-8 a frame, and 1e-6 or
  /// more.
  std::optional<double> tolerance;
  std::size_t restarts = 0;  ///< Starting points to try. 0: ten for small data, down to one.
  std::uint64_t seed = 0;
  std::size_t threads = 0;
  /// Sees each iteration's number and log-likelihood. It may throw to stop.
  std::function<void(std::size_t, double)> observe;
  /// With a team, each rank gives its own sequences, maybe none, and all get the same model.
  Resources resources;
};

struct Fitted {
  Model model;
  /// Per iteration, before its update: the log-likelihood, and that plus the log prior.
  std::vector<double> history, objectives;
  optim::Stop stop = optim::Stop::iteration_limit;
  std::vector<std::size_t> starved;  ///< States that explain a frame or less.
};

/// Baum-Welch, which is counting where `data.states` are known. `emission` gives the family. With
/// nothing given or known, states come out in the order of their means.
[[nodiscard]] Fitted fit(std::shared_ptr<const Emission> emission, const Data& data,
                         FitOptions options = {});

}  // namespace markova::hmm
