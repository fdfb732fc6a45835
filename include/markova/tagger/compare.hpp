#pragma once

#include <functional>
#include <string>
#include <vector>

#include "markova/eval/review.hpp"
#include "markova/tagger/trainer.hpp"

namespace markova::tagger {

/// How one kind of model did.
struct Rung {
  Kind kind;
  eval::Report report;
  double train_seconds = 0;  ///< Reading the data included.
  double test_seconds = 0;
  std::size_t bytes = 0;
  eval::Review review;

  [[nodiscard]] std::string json() const;
};

/// Trains each kind of model on one file and scores it on another. Both are read many times, so
/// neither can be a pipe. `observe` sees each result as it comes.
std::vector<Rung> compare(const std::string& train, const std::string& test,
                          const corpus::ReadOptions& reading, Trainer::Setup setup,
                          const Options& options,
                          const std::function<void(const Rung&)>& observe = {});

}  // namespace markova::tagger
