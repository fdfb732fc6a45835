#pragma once

#include "markova/chain/inference.hpp"
#include "markova/speech/speech.hpp"

namespace markova::speech {

inline constexpr std::size_t states_per_phone = 3;

/// The phones' states strung together into what may be said, with optional silence around each
/// word.
class Network {
 public:
  /// One word from each slot in turn. With a `loop_penalty`, any number from the only slot.
  Network(const Recognizer& model, const std::vector<Words>& slots,
          std::optional<double> loop_penalty = {});

  struct Node {
    std::size_t state;
    const std::string* word;  ///< Null in silence.
    bool begins_word;

    [[nodiscard]] std::size_t phone() const { return state / states_per_phone; }
    [[nodiscard]] std::size_t place() const { return state % states_per_phone; }
  };
  std::vector<Node> nodes;
  std::vector<chain::Move> moves;  ///< Ascending.

  /// Room for the nodes' log-densities, which the caller fills for `lattice`.
  Rows<double> scores(std::size_t frames);
  [[nodiscard]] chain::Lattice<double> lattice() const {
    return {node_.view(), &edges_.value(), start_, end_};
  }

 private:
  std::vector<double> start_, end_;
  std::optional<chain::Edges<double>> edges_;
  Matrix<double> node_;
};

[[nodiscard]] inline hmm::Frames frames_of(const std::vector<double>& features) {
  return {features.data(), features.size() / feature_count, feature_count};
}
[[nodiscard]] inline std::vector<Words> slots_of(const Words& words) {
  std::vector<Words> slots;
  for (const std::string& word : words) slots.push_back({word});
  return slots;
}
[[nodiscard]] inline hmm::Family family_of(std::size_t states, std::size_t mixtures) {
  return {"gaussian", states, feature_count, mixtures};
}

}  // namespace markova::speech
