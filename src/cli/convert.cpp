// markova convert: of a model or a corpus, whichever IN turns out to be.
#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "corpus/choice.hpp"
#include "markova/catalog/open.hpp"
#include "markova/interop/corpora.hpp"

namespace markova::cli {
namespace {

struct Convert {
  std::string input, output, to, kind, model;
  bool no_constraints = false;
  bool unlabelled = false;
  DataFlags data;
  interop::Conversion conversion;

  static inline const std::map<std::string, std::optional<interop::Format>> model_formats = {
      {"markova", std::nullopt},
      {"crfsuite", interop::Format::crfsuite},
      {"crfpp", interop::Format::crfpp},
      {"crfpp-text", interop::Format::crfpp_text}};

  void run() {
    if (output != "-") check_output(output, {input, conversion.templates, model});
    const std::string bytes = is_of_model() ? converted_model() : converted_corpus();
    if (output == "-") return print(bytes);
    store::write_file(output, output.ends_with(".gz") ? store::gzipped(bytes) : bytes);
  }

  /// A pipe can be read only once, so there the flags decide.
  [[nodiscard]] bool is_of_model() const {
    if (!kind.empty() || no_constraints || (to != "crfsuite" && model_formats.contains(to)))
      return true;
    return std::filesystem::is_regular_file(input) &&
           catalog::is_model(store::read_file(input).view);
  }

  [[nodiscard]] std::string format_name(const std::string& usual) const {
    if (!to.empty()) return to;
    for (const std::string name : {"conllu", "crfsuite", "jsonl"}) {
      if (output.ends_with("." + name) || output.ends_with("." + name + ".gz")) return name;
    }
    return usual;
  }

  [[nodiscard]] std::string converted_model() const {
    const corpus::ReadOptions reading = data.over({.fields = {}});
    if (reading.format || !reading.fields.empty() || unlabelled || !model.empty() ||
        !conversion.scheme.empty() || !conversion.templates.empty()) {
      throw Error(fmt::format("{} is taken for a model, and some flags are for a corpus; drop them",
                              input));
    }
    const auto format = model_formats.find(format_name("markova"));
    if (format == model_formats.end()) {
      throw Error(
          fmt::format("a model cannot become {}; give --to markova, crfsuite, crfpp or "
                      "crfpp-text",
                      format_name("")));
    }
    const catalog::Origin origin{input == "-" ? "/dev/stdin" : input, reading.encoding};
    if (kind == "segmenter") {
      if (format->second || no_constraints)
        throw Error("a segmenter is only for markova, as it is");
      return std::string(catalog::open_segmenter(origin).fast_bytes());
    }
    tagger::Model tagger = catalog::open_tagger(origin);
    if (kind == "crf") tagger = tagger.as_crf();
    if (no_constraints) tagger = tagger.unconstrained();
    return format->second ? write_model(tagger, *format->second) : std::string(tagger.bytes());
  }

  [[nodiscard]] std::string converted_corpus() {
    if (!model.empty()) conversion.model = catalog::open_tagger({model, data.over({}).encoding});
    corpus::ReadOptions reading =
        data.over(conversion.model ? conversion.model->read_options() : corpus::ReadOptions{});
    reading.labelled = !unlabelled;
    conversion.format = static_cast<corpus::Format>(
        corpus::index_of_choice("--to", format_name("columns"), corpus::format_names()));
    conversion.fields = reading.fields;
    corpus::Reader reader(input, reading);
    std::string text = converted(reader, conversion);
    if (!text.empty()) return text;
    throw InputError({.file = input == "-" ? "standard input" : input,
                      .cause = "there are no sequences",
                      .remedy = "give a corpus or a model"});
  }
};

}  // namespace

void add_convert(CLI::App& app) {
  const auto job = std::make_shared<Convert>();
  CLI::App& command = *app.add_subcommand("convert", "Convert a model or a corpus");
  command
      .add_option("IN", job->input,
                  "A corpus, or a model of markova, CRFsuite, CRF++ or Wapiti; - is standard input")
      ->type_name("")
      ->required();
  command.add_option("OUT", job->output, "Where to save it; - is standard output")
      ->type_name("")
      ->required();
  command
      .add_option("--to", job->to,
                  "For a model markova, crfsuite, crfpp or crfpp-text; for a corpus, as --format "
                  "(default: by OUT's name, else markova or columns)")
      ->type_name("NAME");
  job->data.declare(command, "columns");
  command
      .add_option("--model", job->kind,
                  "Make the CRF with the same P(labels | tokens), or a segmenter's fast form")
      ->type_name("crf|segmenter")
      ->check(CLI::IsMember({"crf", "segmenter"}).description(""))
      ->group("For a model");
  command
      .add_flag("--no-constraints", job->no_constraints, "Leave out those that it was saved with")
      ->group("For a model");
  const std::string group = "For a corpus";
  command
      .add_option("--scheme", job->conversion.scheme,
                  "Write the tags in bio, bioes, bilou, bmes, iob1, ioe1 or ioe2")
      ->type_name("NAME")
      ->group(group);
  auto* templates = command
                        .add_option("-t,--template", job->conversion.templates,
                                    "Write the attributes that these templates make")
                        ->type_name("FILE")
                        ->group(group);
  command.add_option("-m", job->model, "Write the attributes that this model's templates make")
      ->type_name("MODEL")
      ->excludes(templates)
      ->group(group);
  command.add_flag("--unlabelled", job->unlabelled, "The data has no labels")->group(group);
  command.callback([job] { job->run(); });
}

}  // namespace markova::cli
