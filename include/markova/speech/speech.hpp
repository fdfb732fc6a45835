#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "markova/hmm/emission.hpp"
#include "markova/store/file.hpp"

namespace markova::speech {

using Words = std::vector<std::string>;
/// Splits at white space, U+00A0 and U+3000.
[[nodiscard]] Words words_of(std::string_view text);

struct Audio {
  std::vector<double> samples;  ///< One channel, at any scale.
  int rate = 0;
  std::string name = "the audio";  ///< For messages.

  /// Channels are averaged.
  [[nodiscard]] static Audio read(const std::string& path);
};

inline constexpr std::size_t feature_count = 39;
/// [frames, 39]: 13 mel-frequency cepstral coefficients every 10 ms, their deltas, and those of the
/// deltas.
[[nodiscard]] std::vector<double> features_of(const Audio& audio);

/// Each word's pronunciations, as phones.
using Lexicon = std::map<std::string, std::vector<Words>>;
/// A word and its phones on each line, as in CMUdict.
[[nodiscard]] Lexicon read_lexicon(const std::string& path, const std::string& encoding = "UTF-8");

struct Recording {
  std::string path;
  Words words;
};
/// On each line a path, which is taken from the list's folder, and the words said there.
[[nodiscard]] std::vector<Recording> read_recordings(const std::string& path,
                                                     const std::string& encoding = "UTF-8");

struct Utterance {
  std::vector<double> features;
  Words words;
  std::string name;
  int rate = 0;

  [[nodiscard]] static Utterance of(const Audio& audio, Words words) {
    return {features_of(audio), std::move(words), audio.name, audio.rate};
  }
};

struct TrainOptions {
  std::size_t mixtures = 16;
  std::size_t iterations = 4;  ///< For each number of mixtures, which doubles from 1.
  std::size_t threads = 0;
  /// Sees the mixtures so far and the log-likelihood per frame. It may throw to stop.
  std::function<void(std::size_t, double)> observe;
};

struct Segment {
  std::string name;
  double start = 0, end = 0;  ///< In seconds.
};
/// Silences are left out of both.
struct Transcript {
  std::vector<Segment> words, phones;
};

/// Phones as three-state left-to-right HMMs, and words made of them. Threads may share it.
struct Recognizer {
  Lexicon lexicon;
  Words phones;  ///< The first is silence. Phone p has the states 3p to 3p + 2.
  int rate = 0;
  std::shared_ptr<const hmm::Emission> emission;
  std::vector<double> stay;  ///< Per state: the probability of another frame in it.

  /// Embedded Baum-Welch, from word transcripts alone.
  [[nodiscard]] static Recognizer train(std::span<const Utterance> utterances,
                                        const Lexicon& lexicon, const TrainOptions& options = {});
  [[nodiscard]] static Recognizer from(store::Bytes bytes, std::string origin);
  [[nodiscard]] store::Bytes bytes() const;

  [[nodiscard]] Transcript recognize(const Audio& audio) const;
  /// Any number of words. `word_penalty` is taken off the log-probability for each.
  [[nodiscard]] Transcript recognize_connected(const Audio& audio,
                                               double word_penalty = usual_word_penalty) const;
  [[nodiscard]] Transcript align(const Audio& audio, const Words& words) const;

  static constexpr double usual_word_penalty = 60;
};

}  // namespace markova::speech
