#include <fmt/core.h>

#include "markova/tagger/trainer.hpp"

namespace markova::tagger {
namespace {

std::string development_score(const Progress& progress) {
  if (!progress.development) return {};
  return fmt::format(", dev {} {:.2f}%",
                     progress.development->unit == eval::Unit::tokens ? "accuracy" : "F1",
                     100 * progress.development->headline());
}

}  // namespace

std::string Progress::line(double seconds) const {
  if (iteration.number == 0) {
    return fmt::format("Training by {} on {} sequences of {} tokens: {} labels, {} features{}",
                       algorithm, sequences, tokens, labels, features,
                       resumed > 0 ? fmt::format("; resuming after iteration {}", resumed) : "");
  }
  constexpr std::size_t width = 16;
  const auto filled = static_cast<std::size_t>(iteration.done * width);
  return fmt::format("[{:{}}] {:5.1f} s, iteration {}, objective {:.2f}{}",
                     std::string(filled, '#'), width, seconds, iteration.number,
                     iteration.objective, development_score(*this));
}

std::string Trained::line(double seconds) const {
  return fmt::format("Stopped after {} iterations and {:.1f} s ({}): objective {:.2f}{}",
                     outcome.iterations, seconds, describe(outcome.stop), outcome.objective,
                     development_score(progress));
}

}  // namespace markova::tagger
