#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace markova::cli {
namespace {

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
  const std::string line = progress.line(seconds());
  if (on_terminal_ && progress.iteration.number > 0) {
    fmt::print(stderr, "\r{}\x1b[K", line.substr(0, terminal_width() - 1));
    drawn_ = true;
  } else {
    fmt::print(stderr, "{}\n", line);
  }
}

void ProgressBar::finish(const tagger::Trained& trained) {
  erase();
  fmt::print(stderr, "{}\n", trained.line(seconds()));
}

void ProgressBar::erase() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace markova::cli
