#pragma once

#include <span>
#include <vector>

#include "base/ranks.hpp"
#include "base/threads.hpp"
#include "features/examples.hpp"

namespace markova::loglinear {

using chain::Label;
using chain::Move;
using features::NodeAndEdge;
using features::Part;
using text::Id;
using text::no_id;

/// What an attribute is paired with: a label or, for an attribute of edges, a move.
using Target = std::uint32_t;
[[nodiscard]] inline Target target_of(Move move) { return Target{move.from} << 16 | move.to; }
[[nodiscard]] inline Move move_of(Target target) {
  return {static_cast<Label>(target >> 16), static_cast<Label>(target)};
}

/// Features listed by attribute, with ascending targets.
struct FeatureLists {
  Buffer<std::uint32_t> first{0};  ///< Per attribute, and one past the last.
  Buffer<Target> targets;
  Buffer<float> weights;
  Buffer<std::uint32_t> occurrences;  ///< Per attribute: in how many places of the training data.

  [[nodiscard]] std::size_t attributes() const { return first.size() - 1; }
};

/// A model's features and weights in the plain form that they are made, changed and shown in.
/// `Layout` is the form that they are computed with.
struct Features : NodeAndEdge<FeatureLists> {
  std::size_t labels = 0;
  std::vector<Move> moves;  ///< Ascending.
  std::vector<float> move_weights;

  [[nodiscard]] std::size_t size() const {
    return moves.size() + node.targets.size() + edge.targets.size();
  }
};

struct FeatureChoice {
  std::size_t labels = 0;
  NodeAndEdge<std::size_t> attributes{};
  bool transitions = true;
  bool edges = true;  ///< Whether attributes of edges make features.
  double min_count = 0;
  std::size_t all_states_from = 0;  ///< Attributes that occur so often get every label; 0 is none.
  std::size_t dense_from = 0;       ///< The same, for moves too, and the others get nothing.
  bool all_transitions = false;
  bool counting = false;  ///< Whether a feature's weight is its count, and not 0.
  const Features* earlier =
      nullptr;             ///< Are all kept, with their weights; the numbering is shared.
  Ranks ranks;             ///< Whose samples all count. They number attributes and labels alike.
  Spill* spill = nullptr;  ///< For what is as large as the samples.
};

/// A part of the training data, with its labels as the model numbers them.
struct Sample {
  const Part* part = nullptr;
  Buffer<Label> labels;
  const features::LabelSets* sets = nullptr;
};

/// The pairs seen in the samples. A token with a set of labels is seen with each.
[[nodiscard]] Features collect_features(std::span<const Sample> samples,
                                        const FeatureChoice& choice, const Threads& threads);

}  // namespace markova::loglinear
