// The commands that use a trained model.
#include <map>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "cli/page_flag.hpp"
#include "markova/catalog/open.hpp"
#include "markova/eval/scorer.hpp"
#include "markova/segment/scores.hpp"
#include "markova/tagger/inspect.hpp"
#include "markova/tagger/stream.hpp"

namespace markova::cli {
namespace {

using tagger::Model;

/// What `tag` and `eval` share.
struct Job {
  std::string file = "-";
  std::string model;
  DataFlags data;
  OptionFlags options;
  ConstraintFlags constraints;
  std::string decoder = "viterbi";
  bool given = false;

  [[nodiscard]] catalog::Origin origin() const { return {model, data.over({}).encoding}; }

  [[nodiscard]] tagger::Tagger load() const {
    return tagger::Tagger(catalog::open_tagger(origin()),
                          {chain::decoder_named(decoder), constraints.value(), given});
  }

  CLI::Option* declare_in(CLI::App& command, const std::string& file_help) {
    command.add_option("FILE", file, file_help + " (default: standard input)")->type_name("");
    auto* model_option =
        command.add_option("-m,--model", model, "A trained model")->type_name("MODEL");
    data.declare(command, "as the model was trained");
    command
        .add_option("--decoder", decoder,
                    "viterbi, greedy, posterior or exhaustive (default: viterbi)")
        ->type_name("NAME");
    options.declare(command, loglinear::option_named("threads"));
    constraints.declare(command);
    command.add_flag("-q,--quiet")->group("");  // As for train, though nothing is shown anyway.
    return model_option;
  }
};

struct Tag : Job {
  std::string output = "columns";
  bool marginals = false;
  bool all_marginals = false;
  tagger::OutputOptions printing;

  static inline const std::map<std::string, tagger::Output> outputs = {
      {"columns", tagger::Output::columns},
      {"labels", tagger::Output::labels},
      {"jsonl", tagger::Output::jsonl},
      {"words", tagger::Output::words}};

  void run() {
    using enum tagger::Probabilities;
    const tagger::Tagger tagger = load();
    corpus::ReadOptions reading = data.over(tagger.model().read_options());
    reading.labelled = reading.partial = given;
    corpus::Reader reader(file, reading);
    printing.output = outputs.at(output);
    printing.probabilities = all_marginals ? of_all_labels : marginals ? of_label : none;
    printing.seed = options.over().seed;
    tag_file(tagger, reader, printing, options.over().threads, print);
  }
};

struct Eval : Job {
  eval::Mode mode = eval::Mode::lenient;
  bool json = false;
  std::string task, guess, words;
  DictionaryFlags dictionaries;
  PageFlag html;

  void run() const {
    html.check({file, model, guess, words});
    eval::Review review;
    eval::Review* wanted = html.given() ? &review : nullptr;
    const corpus::ReadOptions reading = data.over({.characters = true});
    const bool of_words =
        model.empty() ? reading.format == corpus::Format::segmented : catalog::is_for_words(model);
    const bool plain =
        decoder == "viterbi" && constraints.value().empty() && mode == eval::Mode::lenient;
    if (task.empty() && guess.empty() && words.empty() && !dictionaries.given() &&
        !(of_words && plain))
      return score_labels(wanted);
    if (!plain) throw Error("words are scored without a decoder, constraints, --strict or --runs");
    const segment::WordScores scores = score_words(reading, wanted);
    if (wanted) html.write(report::evaluation_page(scores.report, review));
    print(json ? scores.json() + "\n" : scores.text());
  }

  [[nodiscard]] segment::WordScores score_words(const corpus::ReadOptions& reading,
                                                eval::Review* review) const {
    corpus::Reader truth(file, reading);
    const auto listed = words.empty() ? nullptr : segment::vocabulary_in(words, reading.encoding);
    if (!guess.empty()) {
      if (!model.empty() || dictionaries.given())
        throw Error("--guess is scored as it stands; give no model or dictionary");
      corpus::Reader guessed(guess, reading);
      return segment::score_words(truth, guessed, listed, review);
    }
    segment::Segmenter segmenter(model.empty() ? segment::Models::standard()
                                               : catalog::open_segmenter(origin()));
    const segment::Dictionary dictionary = dictionaries.load();
    return segment::score_words(truth, segmenter, {&dictionary},
                                listed ? listed : vocabulary_of(segmenter.models()), review);
  }

  void score_labels(eval::Review* review) const {
    if (model.empty() && (decoder != "viterbi" || !constraints.value().empty())) {
      throw Error("a decoder or a constraint needs a model to apply it to; give -m");
    }
    const auto tagger = model.empty() ? std::nullopt : std::optional(load());
    corpus::Reader reader(
        file, data.over(tagger ? tagger->model().read_options() : corpus::ReadOptions{}));
    const eval::Report report =
        tagger ? evaluate(*tagger, reader, mode, options.over().threads, review)
               : eval::score_file(reader, mode, review);
    if (report.tokens == 0) {
      throw InputError({.file = file == "-" ? "standard input" : file,
                        .cause = "there are no tokens to score",
                        .remedy = "give labelled data"});
    }
    if (review) html.write(report::evaluation_page(report, *review));
    print(json ? report.json() + "\n" : report.text());
  }
};

struct Inspect {
  std::string model;
  std::optional<std::size_t> top;
  bool all = false;
  bool json = false;
  PageFlag html;

  void run() const {
    html.check({model});
    const store::Bytes bytes = store::read_file(model);
    if (html.given() && catalog::kind_of(bytes, model) == "signal-hmm") {
      const hmm::Saved saved = hmm::Saved::from(bytes, model);
      return html.write(
          report::hmm_page(saved.model, {saved.columns, saved.symbols, saved.state_names}));
    }
    const Model tagger = catalog::open_tagger(bytes, {model, std::nullopt});
    if (html.given())
      return html.write(report::model_page(tagger, top.value_or(report::usual_reasons)));
    const std::size_t most = all ? tagger::all_features : top.value_or(20);
    print(json ? inspect_as_json(tagger, most) + "\n" : inspect_as_text(tagger, most));
  }
};

}  // namespace

void add_tag(CLI::App& app) {
  const auto tag = std::make_shared<Tag>();
  CLI::App& command = *app.add_subcommand("tag", "Label data with a model");
  tag->declare_in(command, "Data, with or without labels")->required();
  command.add_option("--output", tag->output, "columns, labels, jsonl or words (default: columns)")
      ->type_name("NAME")
      ->check(CLI::IsMember(Tag::outputs).description(""));
  command.add_flag_callback(
      "--json", [tag] { tag->output = "jsonl"; }, "The same as --output jsonl");
  command.add_flag("--marginals", tag->marginals, "Add the probability of each label printed");
  command.add_flag("--all-marginals", tag->all_marginals,
                   "Add that, and then LABEL/P for every label");
  command
      .add_option("--nbest", tag->printing.n_best,
                  "Print this many best paths, with their probabilities")
      ->type_name("NUMBER")
      ->check(CLI::Range(std::size_t{1}, chain::max_best_paths).description(""));
  command.add_option("--sample", tag->printing.samples, "Print this many paths drawn at random")
      ->type_name("NUMBER")
      ->check(CLI::Range(std::size_t{1}, chain::max_best_paths).description(""));
  tag->options.declare(command, loglinear::option_named("seed"))
      ->description("For --sample (default: 0)");
  command
      .add_flag("--given", tag->given,
                "The data's labels say what each token may be: a label, A|B, or ? for any")
      ->group("Constraints");
  command.callback([tag] { tag->run(); });
}

void add_eval(CLI::App& app) {
  const auto eval = std::make_shared<Eval>();
  CLI::App& command = *app.add_subcommand("eval", "Score a model, or labels that were guessed");
  eval->declare_in(command, "Labelled data; without -m, its last two columns are truth and guess");
  auto* strict = command.add_flag_callback(
      "--strict", [eval] { eval->mode = eval::Mode::strict; },
      "Drop the spans that break the tag scheme");
  command
      .add_flag_callback(
          "--runs", [eval] { eval->mode = eval::Mode::runs; },
          "Score each run of one label as a span, as suits fields with plain labels")
      ->excludes(strict);
  command.add_flag("--json", eval->json, "Print the scores as JSON");
  eval->html.declare(command, "Also write a page of confusions, errors and confidence");
  command.option_defaults()->group("Chinese words");
  command.add_option("--task", eval->task, "Score the words of the built-in model, or of -m")
      ->type_name("segment")
      ->check(CLI::IsMember({"segment"}).description(""));
  command.add_option("--guess", eval->guess, "Score this segmented text")->type_name("FILE");
  command
      .add_option("--words", eval->words,
                  "The known words, for out-of-vocabulary recall (default: the model's)")
      ->type_name("FILE");
  eval->dictionaries.declare(command);
  command.callback([eval] { eval->run(); });
}

void add_inspect(CLI::App& app) {
  const auto inspect = std::make_shared<Inspect>();
  CLI::App& command = *app.add_subcommand("inspect", "Show what is in a model");
  command.add_option("MODEL", inspect->model, "A trained model")->type_name("")->required();
  command
      .add_option("--top", inspect->top, "How many of the strongest weights to list (default: 20)")
      ->type_name("NUMBER")
      ->check(CLI::NonNegativeNumber.description(""));
  command.add_flag("--all", inspect->all, "List every weight");
  command.add_flag("--json", inspect->json, "Print JSON");
  inspect->html
      .declare(command, "Write a page in place of the text; --top is then per label (default: 5)")
      ->excludes("--all", "--json");
  command.callback([inspect] { inspect->run(); });
}

}  // namespace markova::cli
