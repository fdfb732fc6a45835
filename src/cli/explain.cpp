// markova explain: why each label won.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/page_flag.hpp"
#include "corpus/words.hpp"
#include "markova/catalog/open.hpp"
#include "text/unicode.hpp"

namespace markova::cli {
namespace {

struct Explain {
  static constexpr std::size_t tokens_on_a_page = 400;

  std::string file = "-";
  std::string model;
  std::optional<std::string> sentence;
  DataFlags data;
  ConstraintFlags constraints;
  PageFlag html, svg;
  tagger::ExplainOptions options;
  std::size_t only = 0;
  std::size_t from = 1;
  std::size_t top = report::usual_reasons;
  bool given = false;
  bool json = false;

  void run() {
    svg.check({file, model});
    html.check({file, model, svg.path()});
    options.first = from - 1;
    tagger::Tagger tagger(catalog::open_tagger({model, data.over({}).encoding}),
                          {.constraints = constraints.value(), .given = given});
    std::vector<tagger::Explanation> kept;
    std::size_t tokens = 0;
    std::size_t left_out = 0;
    for_each_sequence(tagger.model(), [&](const corpus::Batch& batch, std::size_t s) {
      if (tokens >= (html.given() ? tokens_on_a_page : 1) && !kept.empty()) {
        ++left_out;
        return;
      }
      tagger::Explanation explanation = explain(tagger, batch, s, options);
      const bool first = tokens == 0;
      tokens += explanation.tokens.size();
      if (html.given() || svg.given()) return kept.push_back(std::move(explanation));
      print(json ? explanation.json() + "\n"
                 : (first ? "" : "\n") + report::explanation_text(explanation, top));
    });
    if (svg.given() && kept.size() + left_out > 1)
      throw Error("an SVG picture shows one sequence; choose it with --sequence");
    if (svg.given()) svg.write(report::lattice_picture(kept[0]));
    if (html.given()) html.write(report::explanation_page(kept, top, left_out));
  }

  [[nodiscard]] corpus::Batch batch_of_sentence(const tagger::Model& tagger) const {
    if (text::find_invalid_utf8(*sentence) != std::string::npos)
      throw Error("--text is not UTF-8; put the text in a file, and name its --encoding");
    const corpus::Batch typed{.text = *sentence + '\n'};
    corpus::Batch batch{.columns = 1, .file = "--text"};
    corpus::for_each_line_of_words(typed, [&](const corpus::Line& line) {
      for (const corpus::Cell word : line.fields) {
        batch.add_cell(typed.view(word));
        batch.lines.push_back(1);
        batch.end_token();
      }
    });
    batch.end_sequence();
    if (tagger.task() == tagger::Task::segment) batch.spell_out();
    return batch;
  }

  /// Visits those that are wanted and not empty, of which there must be one.
  template <class Visit>
  void for_each_sequence(const tagger::Model& tagger, const Visit& visit) const {
    std::size_t count = 0;
    const auto walk = [&](const corpus::Batch& batch) {
      for (std::size_t s = 0; s < batch.sequences(); ++s) {
        if (batch.first_token[s] == batch.first_token[s + 1]) continue;
        if (++count == only || only == 0) visit(batch, s);
      }
    };
    if (sentence) {
      walk(batch_of_sentence(tagger));
    } else {
      corpus::ReadOptions reading = data.over(tagger.read_options());
      reading.labelled = reading.partial = given;
      corpus::Reader reader(file, reading);
      for (corpus::Batch batch; (only == 0 || count < only) && reader.next(batch);) walk(batch);
    }
    if (count == 0) throw Error("there are no tokens to explain; give a file of data, or --text");
    if (count < only)
      throw Error(fmt::format("there is no sequence {}; the last is {}", only, count));
  }
};

}  // namespace

void add_explain(CLI::App& app) {
  const auto job = std::make_shared<Explain>();
  CLI::App& command = *app.add_subcommand("explain", "Show why each label won");

  auto* file =
      command.add_option("FILE", job->file, "Data (default: standard input)")->type_name("");
  command.add_option("-m,--model", job->model, "A trained tagger")->type_name("MODEL")->required();
  auto* text =
      command.add_option("--text", job->sentence, "One sentence, with spaces between its tokens")
          ->type_name("TEXT")
          ->excludes(file);
  job->data.declare(command, "as the model was trained");
  const auto number = [&](const char* flag, std::size_t& value, int least, std::string_view help) {
    command
        .add_option(flag, value,
                    value == 0 ? std::string(help) : fmt::format("{} (default: {})", help, value))
        ->type_name("NUMBER")
        ->check(CLI::Range(least, std::numeric_limits<int>::max()).description(""));
  };
  number("--sequence", job->only, 1, "Explain this sequence alone, counting from 1");
  number("--from", job->from, 1, "The first token to explain");
  number("--tokens", job->options.tokens, 1, "The most tokens to explain in a sequence");
  number("--top", job->top, 0, "How many features to list for a label, and against it");
  number("--nbest", job->options.paths, 1, "How many of the best paths to show");
  auto* json = command.add_flag("--json", job->json,
                                "Print every feature, as a line of JSON for each sequence");
  job->html.declare(command, "Write a page, with the lattice, in place of the text")
      ->excludes(json);
  job->svg.declare(command, "Write the lattice of one sequence alone", "--svg")->excludes(json);
  job->constraints.declare(command);
  command
      .add_flag("--given", job->given, "The data's labels say what each token may be, as for tag")
      ->group("Constraints")
      ->excludes(text);
  command.callback([job] { job->run(); });
}

}  // namespace markova::cli
