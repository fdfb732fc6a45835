#include <fmt/format.h>

#include <csignal>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "cli/progress.hpp"
#include "store/container.hpp"

namespace markova::cli {
namespace {

struct Train {
  std::vector<std::string> files;
  std::string output, templates, development, init;
  std::string algorithm = "auto";
  std::vector<std::string> class_weights;
  DataFlags data;
  tagger::Options options;
  bool json = false;
  bool quiet = false;

  void check_output() const {
    store::check_writable(output);
    std::vector<std::string> inputs = files;
    inputs.insert(inputs.end(), {templates, development});
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (!std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, missing))
        continue;
      throw Error(
          fmt::format("the model would overwrite the input {}; give -o another name", input));
    }
  }

  void read_class_weights() {
    for (const std::string& text : class_weights) {
      const std::size_t sign = text.rfind('=');
      double weight = 0;
      if (sign == std::string::npos || !CLI::detail::lexical_cast(text.substr(sign + 1), weight)) {
        throw Error(fmt::format("--class-weight takes LABEL=NUMBER, not '{}'", text));
      }
      options.class_weight[text.substr(0, sign)] = weight;
    }
  }

  void run() {
    ProgressBar bar;
    options.algorithm = loglinear::algorithm_named(algorithm);
    read_class_weights();
    options.check();
    if (files.empty()) files = {"-"};
    check_output();

    tagger::Trainer::Setup setup{.templates_name = templates};
    if (!templates.empty()) setup.templates = store::read_file(templates).view;
    if (!init.empty()) setup.init = tagger::Model::load(init);
    const auto reading = data.over(setup.init ? setup.init->read_options() : corpus::ReadOptions{});
    tagger::Trainer trainer(setup);
    for (const std::string& file : files) trainer.add_file(file, reading, options.threads);
    const auto holdout = development.empty() ? std::nullopt : std::optional(1);
    if (holdout) trainer.add_file(development, reading, options.threads, *holdout);

    const tagger::Trained trained = trainer.train(options, holdout, [&](const auto& progress) {
      if (!quiet) bar.show(progress);
      return true;
    });
    // Until now Ctrl-C ends the process with nothing written; from now it would leave a stray file.
    std::signal(SIGINT, SIG_IGN);
    trained.model.save(output);
    if (!quiet) bar.finish(trained);
    if (!json) return;
    auto summary = store::Json::parse(trained.json());
    summary["seconds"] = bar.seconds();
    print(summary.dump() + "\n");
  }
};

std::string group_of(const loglinear::Option& option) {
  if (option.algorithms.empty() || option.name == "c1" || option.name == "c2") return "Training";
  std::vector<std::string_view> names;
  for (const auto algorithm : option.algorithms) names.push_back(name_of(algorithm));
  return fmt::format("For {}", fmt::join(names, ", "));
}

}  // namespace

void add_train(CLI::App& app) {
  const auto train = std::make_shared<Train>();
  CLI::App& command = *app.add_subcommand("train", "Train a CRF on labelled data");
  command.add_option("TRAIN", train->files, "Labelled data (default: standard input)")
      ->type_name("");
  command.add_option("-o,--output", train->output, "Where to save the model")
      ->type_name("MODEL")
      ->required();
  command
      .add_option("-t,--template", train->templates,
                  "CRF++ feature templates (default: every column within two rows)")
      ->type_name("FILE");
  command.add_option("--dev", train->development, "Data to score after each iteration")
      ->type_name("FILE");
  command.add_option("--init", train->init, "A model to go on from")->type_name("MODEL");
  train->data.declare(command, "columns");
  command.add_flag("--json", train->json, "Print a summary as JSON");
  command.add_flag("-q,--quiet", train->quiet, "Show no progress");
  command
      .add_option("-a,--algorithm", train->algorithm,
                  "auto (the faster of sdca and lbfgs), sdca, lbfgs, l2sgd, ap, pa or arow")
      ->type_name("NAME")
      ->group("Training");
  command
      .add_option("--class-weight", train->class_weights,
                  "How many times more it matters to find this label; may be repeated")
      ->type_name("LABEL=NUMBER")
      ->allow_extra_args(false)
      ->group("Training");
  for (const auto& option : loglinear::option_table()) {
    declare(command, option, train->options)->group(group_of(option));
  }
  command.callback([train] { train->run(); });
}

}  // namespace markova::cli
