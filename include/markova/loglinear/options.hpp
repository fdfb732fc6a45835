#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace markova::loglinear {

enum class Algorithm { automatic, sdca, lbfgs, l2sgd, ap, pa, arow, gis, gd, mira };

[[nodiscard]] std::string_view name_of(Algorithm algorithm);
/// Takes CRFsuite's long names too, in any case.
[[nodiscard]] Algorithm algorithm_named(std::string_view name);

/// How to train. `option_table` has the meaning and range of each. An unset value stands for the
/// algorithm's own default.
struct Options {
  Algorithm algorithm = Algorithm::automatic;
  double c1 = 0;
  double c2 = 1;
  std::optional<std::int64_t> max_iterations;
  double min_count = 0;
  bool all_possible_states = false;
  std::int64_t all_states_from = 0;
  std::int64_t dense_from = 0;
  bool all_possible_transitions = false;
  double smoothing = 1;
  std::int64_t patience = 0;
  std::int64_t seed = 0;
  std::int64_t threads = 0;

  double tolerance = 3e-5;

  std::int64_t num_memories = 6;
  std::optional<double> epsilon;
  std::int64_t period = 10;
  std::optional<double> delta;
  std::string linesearch = "MoreThuente";
  std::int64_t max_linesearch = 20;

  double calibration_eta = 0.1;
  double calibration_rate = 2;
  std::int64_t calibration_samples = 1000;
  std::int64_t calibration_candidates = 10;
  std::int64_t calibration_max_trials = 20;

  std::int64_t pa_type = 1;
  double c = 1;
  bool error_sensitive = true;
  bool averaging = true;
  double variance = 1;
  double gamma = 1;
  std::int64_t shrinking_size = 20;

  /// By label: how many times more it matters that its tokens are found. Others have 1.
  std::map<std::string, double> class_weight;

  /// These options with every unset value filled in for `chosen`.
  [[nodiscard]] Options resolved(Algorithm chosen) const;
  /// Throws an Error for a value out of range, or an option that the algorithm does not have.
  void check() const;
  /// Whether `candidate` has every option that is not at its default.
  [[nodiscard]] bool suit(Algorithm candidate) const;
};

/// An option as the command line and Python see it.
struct Option {
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;
  using Field = std::variant<bool Options::*, std::int64_t Options::*, double Options::*,
                             std::string Options::*, std::optional<std::int64_t> Options::*,
                             std::optional<double> Options::*>;

  std::string_view name;  ///< As in Python; the command line writes - for _.
  Field field;
  std::string_view help;
  std::vector<Algorithm> algorithms;  ///< Those that have it; empty for all.
  double least = 0;
  bool above_least = false;  ///< Whether `least` itself is out of range.
  double most = 1e30;
  std::vector<std::string> choices;  ///< For text.

  [[nodiscard]] bool belongs_to(Algorithm algorithm) const;
  [[nodiscard]] Value get(const Options& options) const;
  /// Throws an Error that names the option and its range.
  void set(Options& options, std::string_view text) const;
};

[[nodiscard]] std::span<const Option> option_table();
[[nodiscard]] const Option& option_named(std::string_view name);

}  // namespace markova::loglinear
