// The commands that train.
#include <fmt/format.h>

#include <csignal>

#include "base/os.hpp"
#include "base/ranks.hpp"
#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "cli/page_flag.hpp"
#include "cli/progress.hpp"
#include "cli/resources.hpp"
#include "markova/catalog/open.hpp"
#include "markova/tagger/compare.hpp"
#include "store/container.hpp"

namespace markova::cli {
namespace {

std::string group_of(const loglinear::Option& option) {
  if (option.algorithms.empty() || option.name == "c1" || option.name == "c2") return "Training";
  std::vector<std::string_view> names;
  names.reserve(option.algorithms.size());
  for (const auto algorithm : option.algorithms) names.push_back(name_of(algorithm));
  return fmt::format("For {}", fmt::join(names, ", "));
}

/// What `train` and `compare` share.
struct Recipe {
  std::string templates, task, words;
  std::string algorithm = "auto";
  std::vector<std::string> class_weights;
  DataFlags data;
  ConstraintFlags constraints;
  OptionFlags flags;
  bool json = false;
  bool quiet = false;

  void declare_in(CLI::App& command) {
    command
        .add_option("-t,--template", templates,
                    "Feature templates (default: every column within two rows)")
        ->type_name("FILE");
    command
        .add_option("--task", task,
                    "segment, pos, chunk or ner: brings templates, options and a tag scheme")
        ->type_name("NAME");
    command
        .add_option("--words", words, "For --task segment: more known words, one a line, in UTF-8")
        ->type_name("FILE");
    data.declare(command, "columns");
    command.add_flag("--json", json, "Print the results as JSON");
    command.add_flag("-q,--quiet", quiet, "Show no progress");
    constraints.declare(command);
    command
        .add_option("-a,--algorithm", algorithm,
                    "auto (the faster of sdca and lbfgs), sdca, lbfgs, l2sgd, ap, pa, arow, mira, "
                    "gis or gd (default: auto)")
        ->type_name("NAME")
        ->group("Training");
    command
        .add_option("--class-weight", class_weights,
                    "How many times more it matters to find this label; may be repeated")
        ->type_name("LABEL=NUMBER")
        ->allow_extra_args(false)
        ->group("Training");
    for (const auto& option : loglinear::option_table())
      flags.declare(command, option)->group(group_of(option));
  }

  [[nodiscard]] tagger::Options options() const {
    tagger::Options all =
        flags.over(options_for(tagger::task_named(task), loglinear::algorithm_named(algorithm)));
    for (const std::string& text : class_weights) {
      const std::size_t sign = text.rfind('=');
      if (sign == std::string::npos ||
          !CLI::detail::lexical_cast(text.substr(sign + 1),
                                     all.class_weight[text.substr(0, sign)])) {
        throw Error(fmt::format("--class-weight takes LABEL=NUMBER, not '{}'", text));
      }
    }
    all.check();
    return all;
  }

  [[nodiscard]] tagger::Trainer::Setup setup() const {
    tagger::Trainer::Setup setup{.templates_name = templates,
                                 .folder = os::folder_of(templates),
                                 .task = tagger::task_named(task),
                                 .constraints = constraints.value()};
    if (!templates.empty()) setup.templates = store::read_file(templates).view;
    if (words.empty()) return setup;
    if (setup.task != tagger::Task::segment) throw Error("--words needs --task segment");
    std::string& list = setup.word_lists[std::string(tagger::segment_list)];
    segment::Dictionary dictionary;
    dictionary.load(words);
    for (const segment::Entry& entry : dictionary.entries()) list += entry.word + '\n';
    return setup;
  }
};

struct Train : Recipe {
  std::vector<std::string> files;
  std::string output, kind, development, init;
  bool partial = false;
  ResourceFlags resources;

  void run() {
    if (files.empty()) files = {"-"};
    std::vector<std::string> shared = files;
    if (!development.empty()) shared.push_back(development);
    resources.run(shared, output, [&](const Resources& given) { run_with(given); });
  }

  void run_with(const Resources& given) {
    ProgressBar bar;
    const tagger::Options chosen = options();
    const bool leads = Ranks(given).rank() == 0;
    quiet |= !leads;
    std::vector<std::string> inputs = files;
    inputs.insert(inputs.end(), {templates, development, words});
    if (leads) check_output(output, inputs);

    tagger::Trainer::Setup start = setup();
    start.resources = given;
    if (!kind.empty()) start.kind = tagger::kind_named(kind);
    if (!init.empty()) start.init = catalog::open_tagger({init, data.over({}).encoding});
    if (start.kind == tagger::Kind::hmm && start.templates && !quiet) {
      fmt::print(stderr, "An HMM emits the words of the first column, so it reads no templates\n");
    }
    auto reading = data.over(start.init ? start.init->read_options() : corpus::ReadOptions{});
    reading.partial = partial;
    tagger::Trainer trainer(start);
    for (const std::string& file : files) trainer.add_file(file, reading, chosen.threads);
    const auto holdout = development.empty() ? std::nullopt : std::optional(1);
    if (holdout) trainer.add_file(development, reading, chosen.threads, *holdout, true);
    const double reading_seconds = bar.seconds();

    const tagger::Trained trained = trainer.train(chosen, holdout, [&](const auto& progress) {
      if (!quiet) bar.show(progress);
      return true;
    });
    if (!leads) return;
    // Until now Ctrl-C ends the process with nothing written; from now it would leave a stray file.
    std::signal(SIGINT, SIG_IGN);
    trained.model.save(output);
    if (!quiet) bar.finish(trained);
    if (!json) return;
    auto summary = store::Json::parse(trained.json());
    summary["reading_seconds"] = reading_seconds;
    summary["seconds"] = bar.seconds();
    print(summary.dump() + "\n");
  }
};

struct Compare : Recipe {
  std::string train, test;
  PageFlag html;

  void run() const {
    html.check({train, test, templates, words});
    store::Json rows = store::Json::array();
    const auto show = [&](const tagger::Rung& rung) {
      rows.push_back(store::Json::parse(rung.json()));
      if (json) return;
      if (rows.size() == 1) print("model        accuracy       F1  training   testing      size\n");
      print(fmt::format("{:11} {:8.2f}% {:7.2f}% {:7.2f} s {:7.2f} s {:6.1f} MB\n",
                        name_of(rung.kind), 100 * rung.report.accuracy(),
                        100 * rung.report.total.f1(), rung.train_seconds, rung.test_seconds,
                        static_cast<double>(rung.bytes) / 1e6));
    };
    const auto rungs = tagger::compare(train, test, data.over({}), setup(), options(), show);
    if (html.given()) html.write(report::comparison_page(rungs));
    if (json) print(store::Json{{"models", rows}}.dump() + "\n");
  }
};

}  // namespace

void add_train(CLI::App& app) {
  const auto train = std::make_shared<Train>();
  CLI::App& command = *app.add_subcommand("train", "Train a tagger on labelled data");
  command.add_option("TRAIN", train->files, "Labelled data (default: standard input)")
      ->type_name("");
  command.add_option("-o,--output", train->output, "Where to save the model")
      ->type_name("MODEL")
      ->required();
  command
      .add_option("--model", train->kind, "crf, memm, maxent, hmm or naive-bayes (default: crf)")
      ->type_name("NAME");
  command.add_option("--dev", train->development, "Data to score after each iteration")
      ->type_name("FILE");
  command.add_option("--init", train->init, "A model to go on from")->type_name("MODEL");
  command.add_flag("--partial", train->partial,
                   "Read the label ? as unknown, and A|B as one of A and B");
  train->declare_in(command);
  train->resources.declare(command, true);
  command.callback([train] { train->run(); });
}

void add_compare(CLI::App& app) {
  const auto compare = std::make_shared<Compare>();
  CLI::App& command = *app.add_subcommand("compare", "Train and score all five kinds of model");
  command.add_option("TRAIN", compare->train, "Labelled data to train on")
      ->type_name("")
      ->required();
  command.add_option("TEST", compare->test, "Labelled data to score on")->type_name("")->required();
  compare->declare_in(command);
  compare->html.declare(command, "Also write a page of scores, confidence and errors");
  command.callback([compare] { compare->run(); });
}

}  // namespace markova::cli
