#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "markova/base/resources.hpp"
#include "markova/eval/report.hpp"
#include "markova/loglinear/options.hpp"
#include "markova/optim/progress.hpp"
#include "markova/tagger/model.hpp"
#include "markova/tagger/presets.hpp"

namespace markova::tagger {

using loglinear::Algorithm;
using loglinear::Options;

/// A training run as it stands.
struct Progress {
  std::size_t sequences = 0;
  std::size_t tokens = 0;
  std::size_t labels = 0;
  std::size_t features = 0;
  std::string_view algorithm;               ///< The name of the one that runs, or "counting".
  optim::Iteration iteration;               ///< Number 0 before the first.
  std::optional<eval::Report> development;  ///< Of this iteration's weights.
  std::size_t resumed = 0;                  ///< The iterations that a checkpoint had done.

  /// For people: what is about to be trained or, after an iteration, a bar with its figures.
  [[nodiscard]] std::string line(double seconds) const;
};

struct Trained {
  Model model;
  Progress progress;  ///< `development` is the model's.
  optim::Outcome outcome;

  /// For people: why training stopped, and where.
  [[nodiscard]] std::string line(double seconds) const;
  /// One object, as the model file holds it.
  [[nodiscard]] std::string json() const;
};

/// Collects labelled data as numbers and trains models on it.
class Trainer {
 public:
  struct Setup {
    /// Unset, it is a CRF, or the kind of `init` unless that is generative.
    std::optional<Kind> kind;
    /// The text of a template file. Unset, it is that of `init` or of the task.
    std::optional<std::string> templates;
    std::string templates_name = "the templates";  ///< For messages.
    /// The word lists that the templates name, each as its lines. Others are read from `folder`.
    std::map<std::string, std::string> word_lists;
    std::string folder = ".";
    /// Brings templates, and the tag scheme that the data follows. `options_for` has its options.
    Task task = Task::none;
    chain::Constraints constraints;  ///< To be saved with the model, for tagging.
    /// A model to go on from. Its labels, features and constraints are kept, and new ones added.
    std::optional<Model> init;
    /// With a team, every rank makes the same calls. `add` takes this rank's own data, `add_file`
    /// its share of a file that all read, and `train` uses the data up and gives all the same
    /// model.
    Resources resources;
  };

  Trainer();
  explicit Trainer(const Setup& setup);
  Trainer(Trainer&&) noexcept;
  Trainer& operator=(Trainer&&) noexcept;
  ~Trainer();

  /// Sequences join a numbered group, so that one group can be held out.
  void add(const corpus::Batch& batch, int group = 0);
  /// With `whole`, each rank takes all of the file, as suits data that is held out.
  void add_file(const std::string& path, const corpus::ReadOptions& options = {},
                std::size_t thread_count = 0, int group = 0, bool whole = false);

  /// Trains on all groups but `holdout`, which is scored after each iteration. `observe` is called
  /// on this thread, before the first iteration and after each, and returns whether to go on.
  [[nodiscard]] Trained train(const Options& options = {}, std::optional<int> holdout = {},
                              const std::function<bool(const Progress&)>& observe = {}) const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace markova::tagger
