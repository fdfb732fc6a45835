#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace markova::cli {
namespace {

std::string development_score(const tagger::Progress& progress) {
  if (!progress.development) return {};
  return fmt::format(", dev {} {:.2f}%",
                     progress.development->unit == eval::Unit::tokens ? "accuracy" : "F1",
                     100 * progress.development->headline());
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

double ProgressBar::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void ProgressBar::show(const tagger::Progress& progress) {
  const optim::Iteration& iteration = progress.iteration;
  if (iteration.number == 0) {
    fmt::print(stderr, "Training by {} on {} sequences of {} tokens: {} labels, {} features\n",
               name_of(progress.algorithm), progress.sequences, progress.tokens, progress.labels,
               progress.features);
    return;
  }
  constexpr std::size_t width = 16;
  const auto filled = static_cast<std::size_t>(iteration.done * width);
  const std::string line = fmt::format("[{:{}}] {:5.1f} s, iteration {}, objective {:.2f}{}",
                                       std::string(filled, '#'), width, seconds(), iteration.number,
                                       iteration.objective, development_score(progress));
  if (on_terminal_) {
    fmt::print(stderr, "\r{}\x1b[K", line.substr(0, terminal_width() - 1));
    drawn_ = true;
  } else {
    fmt::print(stderr, "{}\n", line);
  }
}

void ProgressBar::finish(const tagger::Trained& trained) {
  erase();
  fmt::print(stderr, "Stopped after {} iterations and {:.1f} s ({}): objective {:.2f}{}\n",
             trained.outcome.iterations, seconds(), describe(trained.outcome.stop),
             trained.outcome.objective, development_score(trained.progress));
}

void ProgressBar::erase() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace markova::cli
