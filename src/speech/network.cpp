#include "speech/network.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/memory.hpp"
#include "markova/base/error.hpp"

namespace markova::speech {

Network::Network(const Recognizer& model, const std::vector<Words>& slots,
                 std::optional<double> loop_penalty) {
  using chain::Label;
  constexpr double never = -std::numeric_limits<double>::infinity();
  constexpr Label outside = 0xffff;
  std::map<chain::Move, double> scores;
  const auto leave = [&](Label node) { return std::log1p(-model.stay[nodes[node].state]); };
  const auto join = [&](const std::vector<Label>& ends, Label to, double score) {
    for (const Label from : ends)
      (from == outside ? start_[to] : scores[{from, to}]) =
          score + (from == outside ? 0 : leave(from));
  };
  // Adds a string of phones, and returns its first and last nodes.
  const auto add = [&](const Words& phones, const std::string* word) {
    const auto first = static_cast<Label>(nodes.size());
    for (const std::string& phone : phones) {
      const auto known = std::ranges::find(model.phones, phone);
      if (known == model.phones.end())
        throw Error(fmt::format("the phone '{}' of '{}' was not trained", phone, *word));
      for (std::size_t k = 0; k < states_per_phone; ++k) {
        if (nodes.size() == chain::max_labels)
          throw Error(
              "the words have more than 10,000 states; use fewer words, or shorter recordings");
        const auto node = static_cast<Label>(nodes.size());
        nodes.push_back(
            {(known - model.phones.begin()) * states_per_phone + k, word, word && node == first});
        start_.push_back(never);
        scores[{node, node}] = std::log(model.stay[nodes.back().state]);
        if (node > first) join({static_cast<Label>(node - 1)}, node, 0);
      }
    }
    return std::pair(first, static_cast<Label>(nodes.size() - 1));
  };
  std::vector<Label> ends{outside};
  const auto add_silence = [&] {
    const auto [first, last] = add({model.phones[0]}, nullptr);
    join(ends, first, 0);
    ends.push_back(last);
  };

  add_silence();
  for (const Words& slot : slots) {
    const std::vector<Label> before = std::exchange(ends, {});
    std::vector<Label> firsts;
    for (const std::string& word : slot) {
      const auto entry = model.lexicon.find(word);
      if (entry == model.lexicon.end())
        throw Error(fmt::format("the lexicon has no word '{}'; add it", word));
      for (const Words& phones : entry->second) {
        const auto [first, last] = add(phones, &entry->first);
        firsts.push_back(first);
        ends.push_back(last);
      }
    }
    add_silence();
    for (const Label first : firsts) {
      join(before, first, -loop_penalty.value_or(0));
      if (loop_penalty) join(ends, first, -*loop_penalty);
    }
    if (loop_penalty) ends.push_back(before.back());  // Nothing may have been said.
  }
  end_.assign(nodes.size(), never);
  for (const Label last : ends) {
    if (last != outside) end_[last] = leave(last);
  }
  std::vector<double> listed;
  for (const auto& [move, score] : scores) {
    moves.push_back(move);
    listed.push_back(score);
  }
  edges_.emplace(nodes.size(), moves, never).assign(listed);
}

Rows<double> Network::scores(std::size_t frames) {
  require_memory(40.0 * frames * nodes.size(), "so long a recording", "split it");
  return node_.resize(frames, nodes.size());
}

}  // namespace markova::speech
