#include "cli/progress.hpp"

#include <fmt/core.h>

#include "base/os.hpp"

namespace markova::cli {

ProgressBar::ProgressBar() : on_terminal_(os::terminal_width() > 0) {}

double ProgressBar::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void ProgressBar::show(const tagger::Progress& progress) {
  const std::string line = progress.line(seconds());
  if (on_terminal_ && progress.iteration.number > 0) {
    os::say(fmt::format("\r{}\x1b[K", line.substr(0, os::terminal_width() - 1)));
    drawn_ = true;
  } else {
    os::say(line + "\n");
  }
}

void ProgressBar::finish(const tagger::Trained& trained) {
  erase();
  os::say(trained.line(seconds()) + "\n");
}

void ProgressBar::erase() {
  if (std::exchange(drawn_, false)) os::say("\r\x1b[K");
}

}  // namespace markova::cli
