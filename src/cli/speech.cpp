#include "markova/speech/speech.hpp"

#include <fmt/format.h>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"

#include "store/container.hpp"

namespace markova::cli {
namespace {

using namespace speech;

struct Speech {
  std::string model, list, recording, lexicon, encoding = "UTF-8";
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
        Recognizer::from(store::read_file(model), model).align(Audio::read(recording), said);
    if (json) return print(json_of(recording, timed));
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
  const Arguments train(speech, "train", "Train phone models", job, &Speech::train);
  train.file("LIST", job->list, "A recording and its words on each line")->required();
  train.file("--lexicon", job->lexicon, "A word and its phones on each line")->required();
  train.text("-o,--output", job->model, "MODEL", "Where to save the model")->required();
  train.setting("--encoding", job->encoding, "That of the list and the lexicon");
  train.setting("--mixtures", job->options.mixtures, "Gaussians in each state");
  train.setting("--iterations", job->options.iterations, "For each doubling of those");
  train.threads(job->flags);
  train.flag("-q,--quiet", job->quiet, "Show no progress");

  const Arguments recognize(speech, "recognize", "Print the word in each recording", job,
                            &Speech::recognize);
  recognize.command.add_option("AUDIO", job->files, "Recordings")->type_name("")->required();
  auto* connected = recognize.flag("--connected", job->connected, "Allow any number of words");
  recognize.setting("--word-penalty", job->word_penalty, "Higher values find fewer words")
      ->needs(connected);

  const Arguments align(speech, "align", "Print the times of known words and their phones", job,
                        &Speech::align);
  align.file("AUDIO", job->recording, "A recording")->required();
  align.command.add_option("WORDS", job->words, "What is said in it")->type_name("")->required();

  for (const Arguments* each : {&recognize, &align}) {
    each->text("-m,--model", job->model, "MODEL", "A trained model")->required();
    each->flag("--json", job->json, "Print a JSON object with times for each recording");
  }
}

}  // namespace markova::cli
