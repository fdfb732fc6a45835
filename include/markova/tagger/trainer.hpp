#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "markova/eval/report.hpp"
#include "markova/loglinear/options.hpp"
#include "markova/optim/progress.hpp"
#include "markova/tagger/model.hpp"

namespace markova::tagger {

using loglinear::Algorithm;
using loglinear::Options;

/// A training run as it stands.
struct Progress {
  std::size_t sequences = 0;
  std::size_t tokens = 0;
  std::size_t labels = 0;
  std::size_t features = 0;
  Algorithm algorithm = Algorithm::automatic;  ///< The one that runs.
  optim::Iteration iteration;                  ///< Number 0 before the first.
  std::optional<eval::Report> development;     ///< Of this iteration's weights.
};

struct Trained {
  Model model;
  Progress progress;  ///< `development` is the model's.
  optim::Outcome outcome;

  /// One object, as the model file holds it.
  [[nodiscard]] std::string json() const;
};

/// Collects labelled data as numbers, never as text, and trains CRFs on it.
class Trainer {
 public:
  struct Setup {
    /// The text of a template file. Unset, it is that of `init`; without `init`, data in columns
    /// gets the standard templates and ready-made attributes get none.
    std::optional<std::string> templates;
    std::string templates_name = "the templates";  ///< For messages.
    /// A model to go on from. Its labels and features are kept, and new ones are added.
    std::optional<Model> init;
  };

  Trainer();
  explicit Trainer(const Setup& setup);
  Trainer(Trainer&&) noexcept;
  Trainer& operator=(Trainer&&) noexcept;
  ~Trainer();

  /// Sequences join a numbered group, so that one group can be held out.
  void add(const corpus::Batch& batch, int group = 0);
  void add_file(const std::string& path, const corpus::ReadOptions& options = {},
                std::size_t threads = 0, int group = 0);

  /// Trains on all groups but `holdout`, which is scored after each iteration. `observe` is called
  /// on this thread, before the first iteration and after each, and returns whether to go on.
  [[nodiscard]] Trained train(const Options& options = {}, std::optional<int> holdout = {},
                              const std::function<bool(const Progress&)>& observe = {}) const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace markova::tagger
