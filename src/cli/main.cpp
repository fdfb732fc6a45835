#include <fmt/core.h>

#include "cli/commands.hpp"

int main(int argc, char** argv) {
  CLI::App app("Probabilistic sequence models.", "markova");
  app.set_version_flag("--version", "markova " MARKOVA_VERSION);
  app.require_subcommand(1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return fmt::format("markova: {}; --help lists the commands and options\n", error.what());
  });
  markova::cli::add_train(app);
  markova::cli::add_tag(app);
  markova::cli::add_eval(app);
  markova::cli::add_explain(app);
  markova::cli::add_compare(app);
  markova::cli::add_segment(app);
  markova::cli::add_train_chinese(app);
  markova::cli::add_inspect(app);
  markova::cli::add_convert(app);
  markova::cli::add_hmm(app);
  markova::cli::add_speech(app);
  markova::cli::add_mrf(app);
  try {
    app.parse(argc, argv);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "markova: out of memory; use less data, fewer templates or fewer threads\n");
  } catch (const std::exception& error) {
    fmt::print(stderr, "markova: {}\n", error.what());
  }
  return 1;
}
