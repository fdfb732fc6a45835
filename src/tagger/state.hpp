#pragma once

#include "features/templates.hpp"
#include "loglinear/layout.hpp"
#include "markova/tagger/inspect.hpp"
#include "store/container.hpp"
#include "tagger/scoring.hpp"

namespace markova::tagger {

using features::NodeAndEdge;

/// What the training data looked like.
struct Input {
  corpus::Format format = corpus::Format::columns;
  std::size_t columns = 0;          ///< Without the label.
  std::vector<std::string> fields;  ///< Of CoNLL-U.
};

/// What a model is made of. The arrays are borrowed.
struct Contents {
  Kind kind = Kind::crf;
  std::vector<std::string> labels;
  chain::Constraints constraints;
  features::Templates templates;
  Input input;
  store::Json options, training;
  loglinear::Layout layout;
  std::span<const float> weights;
  NodeAndEdge<text::StringIndex> attributes;  ///< In the layout's order.
  /// Of a generative model, per attribute: what it adds to log P(tokens) whatever the label.
  std::span<const float> offsets;
  bool closed_vocabulary = false;  ///< Whether a word that was not seen has no probability.
  Task task = Task::none;
  std::span<const CurvePoint> curve;  ///< To be written; `learning_curve` reads it.
};

/// Views of a model file's bytes, and the little that is derived from them.
struct Model::State : Contents {
  State(store::Bytes bytes, std::string origin);

  [[nodiscard]] std::shared_ptr<const Scoring> under(const chain::Constraints& all) const {
    return std::make_shared<Scoring>(kind, layout, weights.data(), labels, all);
  }

  store::Container file;
  std::shared_ptr<const Scoring> scoring;  ///< Under the model's own constraints.
};

[[nodiscard]] Model make_model(const Contents& contents);
[[nodiscard]] chain::Constraints constraints_of(const store::Json& json);

}  // namespace markova::tagger
