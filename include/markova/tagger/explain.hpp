#pragma once

#include <optional>
#include <string>
#include <vector>

#include "markova/tagger/tagger.hpp"

// Why each label won. A label's runner-up is the one in its place on the best path that avoids it.
// The two paths differ in a few features, and those add up to the gap between their scores.

namespace markova::tagger {

struct ExplainOptions {
  static constexpr std::size_t most_tokens = 1000;
  static constexpr std::size_t most_paths = 20;
  /// A runner-up's path keeps to the best one from this many tokens away, so that the work for a
  /// token does not grow with its sequence. Once-only fields lift the bound.
  static constexpr std::size_t reach = 200;

  std::size_t first = 0;  ///< The first token to explain.
  std::size_t tokens = 100;
  std::size_t paths = 3;
};

/// One term of a path's score, on the best path and on a runner-up's.
struct Reason {
  enum class Kind {
    attribute,
    move,        ///< From the label before; it has an attribute if it comes from a B template.
    normaliser,  ///< An MEMM's, of the step that follows.
  };
  Kind kind = Kind::attribute;
  std::size_t position = 0;
  std::string_view attribute;  ///< Points into the model.
  double best = 0;
  double other = 0;

  [[nodiscard]] double lead() const { return best - other; }
};

struct RunnerUp {
  /// Its path from `first` on, as far as it differs from the best one.
  std::size_t first = 0;
  std::vector<Label> labels;
  double margin = 0;            ///< log P(the best path) - log P(this one): the sum of the leads.
  std::vector<Reason> reasons;  ///< By falling lead; none is 0.
};

/// Positions count from the sequence's start.
struct Explanation {
  struct Token {
    std::size_t position = 0;
    std::vector<float> marginals;
    std::optional<RunnerUp> runner_up;  ///< Unset if no other label is legal.
  };
  struct Path {
    std::vector<Label> labels;
    double log_probability = 0;
  };

  Model model;
  std::vector<std::string> words;  ///< Of the whole sequence; each empty if it has no columns.
  std::vector<Path> paths;         ///< The best first.
  std::vector<Token> tokens;       ///< Those that are explained, in order.

  [[nodiscard]] Label label(std::size_t position) const { return paths[0].labels[position]; }
  [[nodiscard]] Label label(std::size_t position, const RunnerUp& other) const {
    const std::size_t k = position - other.first;
    return position >= other.first && k < other.labels.size() ? other.labels[k] : label(position);
  }
  /// One object on one line, with every reason.
  [[nodiscard]] std::string json() const;
};

/// Explains the most probable path; a tagger that decodes another is an Error.
[[nodiscard]] Explanation explain(Tagger& tagger, const corpus::Batch& batch, std::size_t sequence,
                                  const ExplainOptions& options = {});

}  // namespace markova::tagger
