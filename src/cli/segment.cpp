// The commands for Chinese text.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "cli/progress.hpp"
#include "markova/catalog/open.hpp"
#include "markova/segment/stream.hpp"
#include "markova/segment/training.hpp"
#include "store/container.hpp"

namespace markova::cli {
namespace {

struct Segment {
  std::string file = "-";
  std::string model;
  std::string encoding = "UTF-8";
  std::string output = "text";
  DictionaryFlags dictionaries;
  OptionFlags options;
  segment::Request request;
  segment::OutputOptions printing;
  bool search = false;

  void run() {
    if (search && (request.pos || request.entities))
      throw Error("overlapping words have no tags; give --search without --pos and --entities");
    const segment::Dictionary dictionary = dictionaries.load();
    request.dictionary = &dictionary;
    request.mode = search ? segment::Mode::search : segment::Mode::words;
    printing.jsonl |= output == "jsonl";
    const segment::Segmenter segmenter(model.empty() ? segment::Models::standard()
                                                     : catalog::open_segmenter({model, encoding}));
    segment_file(segmenter, file, encoding, request, printing, options.over().threads, print);
  }
};

struct TrainChinese {
  std::string corpus, folder, hold_out;
  segment::Recipe recipe;
  OptionFlags options;
  bool json = false;
  bool quiet = false;

  void run() {
    recipe.threads = options.over().threads;
    if (!hold_out.empty())
      recipe.hold_out = hold_out == "last" ? segment::HoldOut::last : segment::HoldOut::spread;
    std::optional<ProgressBar> bar;
    recipe.observe = [&](std::string_view name, const tagger::Progress& progress) {
      if (quiet) return;
      if (progress.iteration.number == 0) bar.emplace(), fmt::print(stderr, "Training {}\n", name);
      bar->show(progress);
    };
    const auto scores = segment::train_models(corpus, folder, recipe);
    bar.reset();
    store::Json figures = store::Json::object();
    if (scores) {
      figures = {{"words_f1", scores->words.f1()}, {"pos_accuracy", scores->pos_accuracy}};
      for (const auto& [type, counts] : scores->entities) figures[type + "_f1"] = counts.f1();
    }
    if (json) return print(figures.dump() + "\n");
    for (const auto& [name, value] : figures.items())
      print(fmt::format("{:13}{:6.2f}%\n", name, 100 * value.get<double>()));
  }
};

}  // namespace

void add_segment(CLI::App& app) {
  const auto job = std::make_shared<Segment>();
  CLI::App& command = *app.add_subcommand("segment", "Cut Chinese text into words");
  command.add_option("FILE", job->file, "Text (default: standard input)")->type_name("");
  command
      .add_option("-m,--model", job->model,
                  "A model of words, or a folder of models (default: the built-in ones)")
      ->type_name("MODEL");
  job->dictionaries.declare(command);
  command.add_flag("--pos", job->request.pos, "Add parts of speech");
  command.add_flag("--entities", job->request.entities, "Mark people, places and organisations");
  command.add_flag("--search", job->search, "Add the known words inside each word");
  command.add_option("--output", job->output, "text or jsonl (default: text)")
      ->type_name("NAME")
      ->check(CLI::IsMember({"text", "jsonl"}).description(""));
  command.add_flag("--json", job->printing.jsonl, "The same as --output jsonl");
  command
      .add_option("-d,--delimiter", job->printing.delimiter,
                  "Put this between all tokens, white space included")
      ->type_name("TEXT");
  command.add_option("--encoding", job->encoding, "The text's encoding (default: UTF-8)")
      ->type_name("NAME");
  job->options.declare(command, loglinear::option_named("threads"));
  command.add_flag("-q,--quiet")->group("");
  command.callback([job] { job->run(); });
}

void add_train_chinese(CLI::App& app) {
  const auto job = std::make_shared<TrainChinese>();
  CLI::App& command = *app.add_subcommand(
      "train-chinese", "Train models of words, parts of speech and entities for segment");
  command
      .add_option("CORPUS", job->corpus, "word/tag text with the tags of the People's Daily corpus")
      ->type_name("")
      ->required();
  command.add_option("-o,--output", job->folder, "Where to save the three models")
      ->type_name("FOLDER")
      ->required();
  command.add_option("--encoding", job->recipe.encoding, "The corpus's encoding (default: UTF-8)")
      ->type_name("NAME");
  command
      .add_option("--hold-out", job->hold_out,
                  "Leave out the last tenth, or every tenth line, and print the scores on it")
      ->type_name("last|spread")
      ->check(CLI::IsMember({"last", "spread"}).description(""));
  job->options.declare(command, loglinear::option_named("threads"));
  command.add_flag("--json", job->json, "Print the scores as JSON");
  command.add_flag("-q,--quiet", job->quiet, "Show no progress");
  command.callback([job] { job->run(); });
}

}  // namespace markova::cli
