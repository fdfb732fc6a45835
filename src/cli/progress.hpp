#pragma once

#include <chrono>
#include <string>

#include "markova/tagger/trainer.hpp"

namespace markova::cli {

/// Shows training on standard error: as a bar on a terminal, and otherwise as a line an iteration.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(const tagger::Progress& progress);
  void finish(const tagger::Trained& trained);
  [[nodiscard]] double seconds() const;

 private:
  void erase();

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool on_terminal_;
  bool drawn_ = false;
};

}  // namespace markova::cli
