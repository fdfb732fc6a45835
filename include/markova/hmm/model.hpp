#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "markova/hmm/emission.hpp"
#include "markova/hmm/markov_chain.hpp"
#include "markova/store/file.hpp"

namespace markova::hmm {

/// Sequences of frames, one after another.
struct Data {
  Frames frames;
  std::vector<std::size_t> lengths;      ///< Empty for one sequence.
  std::span<const std::int64_t> states;  ///< Empty, or per frame its state or -1.
  /// Optional: names a frame for messages, in place of its sequence and position.
  std::function<std::string(std::size_t)> place;
};

struct Decoding {
  double log_probability = 0;  ///< Of the states together with the frames.
  StatePath states;
};

/// A hidden Markov model. Arrays of results are [frames, states], without padding. `threads` is 0
/// for one per core. Data that the model cannot produce scores -inf, and is otherwise an Error.
struct Model {
  MarkovChain chain;
  std::shared_ptr<const Emission> emission;

  [[nodiscard]] std::size_t states() const { return chain.states(); }
  /// The emission's, with "start" and "transitions".
  [[nodiscard]] Parameters parameters() const;
  [[nodiscard]] Model with(Parameters changed) const;
  /// Transitions and first states of probability 0 are counted too.
  [[nodiscard]] std::size_t free_parameters() const;
  [[nodiscard]] double aic(double log_likelihood) const;
  [[nodiscard]] double bic(double log_likelihood, std::size_t frames) const;

  [[nodiscard]] double log_likelihood(const Data& data, std::size_t threads = 0) const;
  [[nodiscard]] Decoding viterbi(const Data& data, std::size_t threads = 0) const;
  /// Each frame's most probable state, whether or not they make a possible path.
  [[nodiscard]] Decoding most_probable_states(const Data& data, std::size_t threads = 0) const;
  /// Writes P(state | its whole sequence), and returns the log-likelihood.
  double smooth(const Data& data, std::span<double> out, std::size_t threads = 0) const;
  /// Writes P(state | the frames so far).
  void filter(const Data& data, std::span<double> out) const;
  /// Writes log P(the frames so far, state), or log P(the frames to come | state).
  void forward(const Data& data, std::span<double> out) const;
  void backward(const Data& data, std::span<double> out) const;

  /// Fills `frames`, and returns their states.
  StatePath sample(std::span<double> frames, Random& random, std::int64_t first = -1) const;
  /// The expected frame under a distribution of states.
  [[nodiscard]] std::vector<double> expected_frame(std::span<const double> chances) const;
  /// For a categorical emission: each symbol's probability under a distribution of states.
  [[nodiscard]] std::vector<double> symbol_chances(std::span<const double> chances) const;
};

/// Follows one sequence as it arrives. To save it, keep `state`.
struct Filter {
  Model model;
  struct State {
    std::vector<double> log_chances;  ///< Of the states, given the frames so far; empty before any.
    double log_likelihood = 0;
  } state;

  /// An impossible frame is an Error that changes nothing.
  void step(std::span<const double> frame);
  /// The distribution of states `steps` after the last frame, which before any is the start.
  [[nodiscard]] std::vector<double> forecast(std::uint64_t steps = 0) const;
};

/// The state of a filter at the end of each sequence.
[[nodiscard]] std::vector<Filter::State> filters_after(const Model& model, const Data& data);

/// A model of one of markova's families, as its file holds it.
struct Saved {
  Family family;
  Model model;
  std::vector<std::string> columns, symbols, state_names;  ///< Each may be empty.

  [[nodiscard]] static Saved from(store::Bytes bytes, std::string origin);
  [[nodiscard]] store::Bytes bytes() const;
};

}  // namespace markova::hmm
