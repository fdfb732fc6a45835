#include <fmt/core.h>

#include <map>

#include "base/os.hpp"
#include "cli/commands.hpp"

namespace {

/// Ends the help of `command`, and of those within it, with an example.
void add_examples(CLI::App& command, const std::string& words) {
  static const std::map<std::string_view, std::string_view> examples = {
      {"markova", "train train.txt -o model --task ner"},
      {"markova train", "train.txt -o model --task ner --dev dev.txt"},
      {"markova tag", "text.txt -m model --output jsonl"},
      {"markova eval", "test.txt -m model"},
      {"markova explain", "-m ner.model --text 'Ada met Charles' --html why.html"},
      {"markova compare", "train.txt test.txt --task pos"},
      {"markova segment", "text.txt --pos --dict words.txt"},
      {"markova train-chinese", "199801.txt --encoding GB18030 -o models"},
      {"markova inspect", "model --top 10"},
      {"markova convert", "model.wapiti model"},
      {"markova crf_learn", "-c 4 -f 3 template train.data model"},
      {"markova crf_test", "-v1 -m model test.data"},
      {"markova hmm", "fit weather.csv --columns degrees -k 2 -o model"},
      {"markova hmm fit", "weather.csv --columns degrees -k 2 -o model"},
      {"markova hmm score", "weather.csv -m model"},
      {"markova hmm decode", "weather.csv -m model --marginals"},
      {"markova hmm forecast", "weather.csv -m model --steps 7"},
      {"markova hmm sample", "-m model -n 365"},
      {"markova speech", "recognize call.wav -m model"},
      {"markova speech train", "recordings.txt --lexicon lexicon.txt -o model"},
      {"markova speech recognize", "call.wav -m model --connected"},
      {"markova speech align", "call.wav four one five -m model"},
      {"markova mrf", "separated net.uai 0 3,4 --given 1,2"},
      {"markova mrf infer", "net.uai --evidence net.uai.evid --task mar"},
      {"markova mrf cost", "net.uai --task pr"},
      {"markova mrf probability", "net.uai --evidence net.uai.evid"},
      {"markova mrf sample", "net.uai -n 1000 > samples.txt"},
      {"markova mrf condition", "net.uai --evidence net.uai.evid > rest.uai"},
      {"markova mrf cliques", "net.uai"},
      {"markova mrf separated", "net.uai 0 3,4 --given 1,2"},
      {"markova mrf blanket", "net.uai 2"},
      {"markova mrf independences", "net.uai --property local"},
      {"markova mrf dot", "net.uai | dot -Tsvg > net.svg"},
      {"markova mrf merge", "net.uai > cliques.uai"},
      {"markova mrf check", "table.uai --graph net.uai"},
      {"markova mrf factorise", "table.uai --graph net.uai > factors.uai"},
      {"markova mrf learn", "net.uai samples.txt -o fitted.uai"},
  };
  if (examples.contains(words))
    command.footer(fmt::format("Example:\n  {} {}", words, examples.at(words)));
  for (CLI::App* inner : command.get_subcommands({}))
    add_examples(*inner, words + " " + inner->get_name());
}

/// Adds the command that is `named`, or all if there is no such one: declaring options takes time.
void add_commands(CLI::App& app, std::string_view named) {
  using namespace markova::cli;
  using Command = std::pair<std::string_view, void (*)(CLI::App&)>;
  const std::initializer_list<Command> commands = {{"train", add_train},
                                                   {"tag", add_tag},
                                                   {"eval", add_eval},
                                                   {"explain", add_explain},
                                                   {"compare", add_compare},
                                                   {"segment", add_segment},
                                                   {"train-chinese", add_train_chinese},
                                                   {"inspect", add_inspect},
                                                   {"convert", add_convert},
                                                   {"crf_test", add_crfpp},
                                                   {"hmm", add_hmm},
                                                   {"speech", add_speech},
                                                   {"mrf", add_mrf}};
  const auto* found = std::ranges::find(commands, named, &Command::first);
  if (found != commands.end()) return found->second(app);
  for (const auto& [name, add] : commands) add(app);
}

}  // namespace

int main(int argc, char** argv) {
  markova::os::prepare_streams();
  CLI::App app("Probabilistic sequence models.", "markova");
  app.set_version_flag("--version", "markova " MARKOVA_VERSION);
  app.require_subcommand(1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return fmt::format("markova: {}; --help lists the commands and options\n", error.what());
  });
  add_commands(app, argc > 1 ? argv[1] : "");
  add_examples(app, "markova");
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
