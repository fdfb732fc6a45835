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
  };
  std::vector<Node> nodes;
  std::vector<chain::Move> moves;  ///< Ascending.

  /// Valid until the next call. `densities` are those of the model's states.
  chain::Lattice<double> lattice(Rows<const double> densities);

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
