#pragma once

#include <CLI/CLI.hpp>

// Each adds a subcommand, which runs once the arguments are parsed.

namespace markova::cli {

void add_train(CLI::App& app);
void add_tag(CLI::App& app);
void add_eval(CLI::App& app);
void add_explain(CLI::App& app);
void add_compare(CLI::App& app);
void add_segment(CLI::App& app);
void add_train_chinese(CLI::App& app);
void add_inspect(CLI::App& app);
void add_convert(CLI::App& app);
void add_hmm(CLI::App& app);
void add_speech(CLI::App& app);
void add_mrf(CLI::App& app);

}  // namespace markova::cli
