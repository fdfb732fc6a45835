#pragma once

#include "features/examples.hpp"
#include "markova/tagger/trainer.hpp"
#include "tagger/state.hpp"

namespace markova::tagger {

/// What a trainer has been given.
struct Trainer::State {
  /// Takes the shape of the data from its first batch, and holds the later ones to it.
  void admit(const corpus::Batch& batch);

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
};

}  // namespace markova::tagger
