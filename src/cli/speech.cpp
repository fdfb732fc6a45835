#include "markova/speech/speech.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/common.hpp"

#include "store/container.hpp"

namespace markova::cli {
namespace {

using namespace speech;

struct Speech {
  std::string model, list, lexicon, encoding = "UTF-8";
  Words files, words;
  TrainOptions options;
  OptionFlags flags;
  bool connected = false, json = false, quiet = false;
  double word_penalty = Recognizer::usual_word_penalty;

  void train() {
    check_output(model, {list, lexicon});
    const Lexicon known = read_lexicon(lexicon, encoding);
    std::vector<Utterance> utterances;
    for (const auto& [path, said] : read_recordings(list, encoding)) {
      check_output(model, {path});
      utterances.push_back(Utterance::of(Audio::read(path), said));
    }
    options.threads = flags.over().threads;
    options.observe = [&](std::size_t mixtures, double score) {
      if (!quiet)
        fmt::print(stderr, "mixtures {}, log-likelihood per frame {:.3f}\n", mixtures, score);
    };
    const Recognizer trained = Recognizer::train(utterances, known, options);
    store::write_file(model, trained.bytes().view);
    if (const std::size_t lost = known.size() - trained.lexicon.size(); lost > 0) {
      fmt::print(
          stderr,
          "markova: {} words of the lexicon have phones that no recording has, and are left out\n",
          lost);
    }
  }

  static std::string json_of(const std::string& file, const Transcript& transcript) {
    store::Json line = {{"file", file}};
    for (const auto& [key, segments] :
         {std::pair("words", &transcript.words), std::pair("phones", &transcript.phones)}) {
      line[key] = store::Json::array();
      for (const auto& [name, start, end] : *segments)
        line[key].push_back({{"name", name}, {"start", start}, {"end", end}});
    }
    return line.dump(-1, ' ', false, store::Json::error_handler_t::replace) + "\n";
  }

  void recognize() const {
    const Recognizer loaded = Recognizer::from(store::read_file(model), model);
    for (const std::string& file : files) {
      const Audio audio = Audio::read(file);
      const Transcript heard =
          connected ? loaded.recognize_connected(audio, word_penalty) : loaded.recognize(audio);
      Words names;
      for (const Segment& word : heard.words) names.push_back(word.name);
      print(json ? json_of(file, heard) : fmt::format("{}\t{}\n", file, fmt::join(names, " ")));
    }
  }

  void align() const {
    const Words said = words_of(fmt::to_string(fmt::join(words, " ")));
    const Transcript timed =
        Recognizer::from(store::read_file(model), model).align(Audio::read(list), said);
    if (json) return print(json_of(list, timed));
    for (const auto& [name, start, end] : timed.words)
      print(fmt::format("word\t{:.2f}\t{:.2f}\t{}\n", start, end, name));
    for (const auto& [name, start, end] : timed.phones)
      print(fmt::format("phone\t{:.2f}\t{:.2f}\t{}\n", start, end, name));
  }
};

}  // namespace

void add_speech(CLI::App& app) {
  const auto job = std::make_shared<Speech>();
  CLI::App& speech = *app.add_subcommand("speech", "Recognise spoken words")->require_subcommand(1);
  CLI::App& train =
      *speech.add_subcommand("train", "Train phone models")->callback([job] { job->train(); });
  train.add_option("LIST", job->list, "A recording and its words on each line")
      ->type_name("")
      ->required();
  train.add_option("--lexicon", job->lexicon, "A word and its phones on each line")
      ->type_name("FILE")
      ->required();
  train.add_option("-o,--output", job->model, "Where to save the model")
      ->type_name("MODEL")
      ->required();
  train
      .add_option("--encoding", job->encoding, "That of the list and the lexicon (default: UTF-8)")
      ->type_name("NAME");
  train.add_option("--mixtures", job->options.mixtures, "Gaussians in each state (default: 16)")
      ->check(CLI::PositiveNumber);
  train
      .add_option("--iterations", job->options.iterations,
                  "For each doubling of those (default: 4)")
      ->check(CLI::PositiveNumber);
  job->flags.declare(train, loglinear::option_named("threads"));
  train.add_flag("-q,--quiet", job->quiet, "Show no progress");

  CLI::App& recognize =
      *speech.add_subcommand("recognize", "Print the word in each recording")->callback([job] {
        job->recognize();
      });
  recognize.add_option("AUDIO", job->files, "Recordings")->type_name("")->required();
  auto* connected = recognize.add_flag("--connected", job->connected, "Allow any number of words");
  recognize
      .add_option("--word-penalty", job->word_penalty,
                  "Higher values find fewer words (default: 60)")
      ->needs(connected);
  CLI::App& align =
      *speech.add_subcommand("align", "Print the times of known words and their phones")
           ->callback([job] { job->align(); });
  align.add_option("AUDIO", job->list, "A recording")->type_name("")->required();
  align.add_option("WORDS", job->words, "What is said in it")->type_name("")->required();
  for (CLI::App* command : {&recognize, &align}) {
    command->add_option("-m,--model", job->model, "A trained model")
        ->type_name("MODEL")
        ->required();
    command->add_flag("--json", job->json, "Print a JSON object with times for each recording");
  }
}

}  // namespace markova::cli
