#pragma once

#include "features/templates.hpp"
#include "loglinear/layout.hpp"
#include "markova/tagger/model.hpp"
#include "store/container.hpp"

namespace markova::tagger {

using features::NodeAndEdge;

/// What the training data looked like.
struct Input {
  corpus::Format format = corpus::Format::columns;
  std::size_t columns = 0;          ///< Without the label.
  std::vector<std::string> fields;  ///< Of CoNLL-U.
};

/// Views of a model file's bytes, and the little that is derived from them.
struct Model::State {
  State(store::Bytes bytes, std::string origin);

  store::Container file;
  std::vector<std::string> labels;
  features::Templates templates;
  Input input;
  NodeAndEdge<text::StringIndex> attributes;
  loglinear::Layout layout;
  std::span<const float> weights;
  std::optional<chain::Edges<float>> edges;
};

/// What a model is made from.
struct Contents {
  const std::vector<std::string>& labels;
  const features::Templates& templates;
  const Input& input;
  store::Json options, training;
  const loglinear::Arrangement& arrangement;
  NodeAndEdge<text::StringIndex> attributes;  ///< In the arrangement's order.
};

[[nodiscard]] Model make_model(const Contents& contents);

}  // namespace markova::tagger
