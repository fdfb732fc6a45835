#pragma once

#include <mutex>

#include "base/ranks.hpp"
#include "base/spill.hpp"
#include "base/threads.hpp"
#include "features/examples.hpp"
#include "markova/tagger/trainer.hpp"
#include "tagger/state.hpp"
#include "tagger/word_corpus.hpp"

namespace markova::tagger {

/// What a trainer has been given.
struct Trainer::State {
  /// Takes the shape of the data from its first batch, and holds the later ones to it.
  void admit(const corpus::Batch& batch);
  /// Adds the batches that `next` fills, giving the group of each, until it gives none. `prepare`
  /// runs on each in parallel.
  void add_all(const WordCorpus::Next& next, const std::function<void(corpus::Batch&)>& prepare,
               const Threads& threads);
  void add_held_words(std::optional<int> holdout, const Threads& threads);
  /// Refuses data whose vocabulary has outgrown the limit on memory.
  void check_memory() const;
  void check_unspent() const;
  /// Makes what has been added ready for training.
  void settle(std::optional<int> holdout, const Threads& threads);

  Resources resources;
  Ranks ranks;
  std::unique_ptr<Spill> spill;  ///< Null without a limit on memory.
  Kind kind = Kind::crf;
  Task task = Task::none;
  chain::Constraints constraints;
  std::optional<features::Templates> templates;
  std::optional<Input> input;
  features::Examples examples;
  /// Those of the model to go on from, whose labels and attributes `examples` begins with.
  std::optional<loglinear::Features> earlier;
  std::optional<features::Extractor> extractor;
  features::Keys keys;
  std::optional<WordCorpus> words;  ///< For the `segment` task.
  std::size_t batches_dealt = 0;
  bool settled = false;
  bool spent = false;  ///< Ranks give up their data for the model.
  std::mutex mutex;    ///< Training is const, and so may start on two threads.
};

}  // namespace markova::tagger
