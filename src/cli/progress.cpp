#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>

namespace markova::cli {
namespace {

/// Training goes on when nobody reads this any more.
template <class... Values>
void say(fmt::format_string<Values...> format, Values&&... values) {
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  std::fputs(fmt::format(format, std::forward<Values>(values)...).c_str(), stderr);
  std::signal(SIGPIPE, before);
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
  const std::string line = progress.line(seconds());
  if (on_terminal_ && progress.iteration.number > 0) {
    say("\r{}\x1b[K", line.substr(0, terminal_width() - 1));
    drawn_ = true;
  } else {
    say("{}\n", line);
  }
}

void ProgressBar::finish(const tagger::Trained& trained) {
  erase();
  say("{}\n", trained.line(seconds()));
}

void ProgressBar::erase() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace markova::cli
