// CRF++'s two programs, with its arguments and its output.
#include <fmt/core.h>

#include <chrono>
#include <csignal>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "markova/catalog/open.hpp"
#include "markova/interop/crf_learn.hpp"
#include "markova/tagger/stream.hpp"

namespace markova::cli {
namespace {

/// CRF++ knows no encodings, so unless one is named, bytes pass through as they are.
struct Encoding {
  std::string name;

  void declare_in(CLI::App& command) {
    command.add_option("--encoding", name, "Turn the data from this encoding into UTF-8")
        ->type_name("NAME");
  }
  [[nodiscard]] corpus::ReadOptions reading(bool labelled) const {
    return {.format = corpus::Format::columns,
            .encoding = name.empty() ? "UTF-8" : name,
            .labelled = labelled,
            .any_bytes = name.empty()};
  }
  [[nodiscard]] tagger::Model open(const std::string& path) const {
    return catalog::open_tagger({path, name.empty() ? std::nullopt : std::optional(name)});
  }
};

struct Learn {
  std::vector<std::string> files;
  interop::LearnArguments arguments;
  Encoding encoding;
  bool text_model = false;
  bool convert = false;

  void run() {
    if (files.size() != (convert ? 2 : 3))
      throw CLI::ValidationError("give TEMPLATE TRAIN MODEL, or -C TEXTMODEL MODEL");
    const std::string output = files.back();
    files.pop_back();
    check_output(output, files);
    if (convert)
      return store::write_file(output,
                               write_model(encoding.open(files[0]), interop::Format::crfpp));
    if (text_model) check_output(output + ".txt", files);

    const auto start = std::chrono::steady_clock::now();
    arguments.templates = files[0];
    arguments.data = files[1];
    const tagger::Model model = crf_learn(arguments, encoding.reading(true), print);
    const std::string binary = write_model(model, interop::Format::crfpp);
    const std::string text = text_model ? write_model(model, interop::Format::crfpp_text) : "";
    std::signal(SIGINT, SIG_IGN);  // From now on it would leave a stray file.
    store::write_file(output, binary);
    if (text_model) store::write_file(output + ".txt", text);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    print(fmt::format("\nDone!{:.2f} s\n\n", taken.count()));
  }
};

struct Test {
  std::vector<std::string> files;
  std::string model, output;
  int verbose = 0;
  double cost_factor = 1;
  tagger::OutputOptions printing{.output = tagger::Output::crfpp};
  Encoding encoding;
  OptionFlags options;

  void run() {
    if (files.empty()) files = {"-"};
    const bool to_file = !output.empty() && output != "-";
    if (to_file) {
      check_output(output, files);
      check_output(output, {model});
    }
    const tagger::Model opened = encoding.open(model);
    const tagger::Tagger tagger(cost_factor == 1 ? opened : opened.scaled(cost_factor));
    printing.probabilities = static_cast<tagger::Probabilities>(std::min(verbose, 2));
    std::string held;
    const auto write = [&](std::string_view text) {
      to_file ? static_cast<void>(held += text) : print(text);
    };
    for (const std::string& file : files) {
      corpus::Reader reader(file, encoding.reading(false));
      tag_file(tagger, reader, printing, options.over().threads, write);
    }
    if (to_file) store::write_file(output, held);
  }
};

void add_learn(CLI::App& app) {
  const auto job = std::make_shared<Learn>();
  interop::LearnArguments& given = job->arguments;
  CLI::App& command = *app.add_subcommand("crf_learn", "Train as CRF++'s crf_learn does");
  command.option_defaults()->always_capture_default()->multi_option_policy(
      CLI::MultiOptionPolicy::TakeLast);
  command.set_version_flag("-v,--version", "markova " MARKOVA_VERSION);
  command.add_option("-f,--freq", given.freq, "Keep the attributes that occur this often");
  command.add_option("-c,--cost", given.cost, "C: a larger one fits the data more closely");
  command.add_option("-a,--algorithm", given.algorithm, "CRF, CRF-L2, CRF-L1 or MIRA");
  command.add_option("-e,--eta", given.eta,
                     "Stop when the objective is within this share of its least, or falls by less");
  command.add_option("-m,--maxiter", given.maxiter, "The most iterations");
  command.add_option("-p,--thread", given.thread, "How many threads to use; 0 is one per core");
  command.add_option("-H,--shrinking-size", given.shrinking_size,
                     "MIRA skips a sequence that was right so many times in a row");
  command.add_flag("-t,--textmodel", job->text_model, "Write MODEL.txt too");
  command.add_flag("-C,--convert", job->convert, "Turn TEXTMODEL into the binary MODEL");
  job->encoding.declare_in(command);
  command.add_option("FILES", job->files, "TEMPLATE TRAIN MODEL, or with -C, TEXTMODEL MODEL")
      ->type_name("")
      ->default_str("")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  command.callback([job] { job->run(); });
}

void add_test(CLI::App& app) {
  const auto job = std::make_shared<Test>();
  CLI::App& command = *app.add_subcommand("crf_test", "Tag as CRF++'s crf_test does");
  command.add_option("FILE", job->files, "Columns (default: standard input)")->type_name("");
  command.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  command.set_version_flag("--version", "markova " MARKOVA_VERSION);
  command.add_option("-m,--model", job->model, "A trained model")->type_name("MODEL")->required();
  command
      .add_option("-v,--verbose", job->verbose,
                  "1 adds the probabilities of the path and its labels, and 2 those of all labels")
      ->check(CLI::NonNegativeNumber.description(""));
  command.add_option("-n,--nbest", job->printing.n_best, "Print this many best paths")
      ->check(CLI::Range(std::size_t{0}, chain::max_best_paths).description(""));
  command.add_option("-c,--cost-factor", job->cost_factor, "Multiply all scores by this");
  command.add_option("-o,--output", job->output, "Where to write (default: standard output)")
      ->type_name("FILE");
  job->encoding.declare_in(command);
  job->options.declare(command, loglinear::option_named("threads"));
  command.callback([job] { job->run(); });
}

}  // namespace

void add_crfpp(CLI::App& app) {
  add_learn(app);
  add_test(app);
}

}  // namespace markova::cli
