#include "loglinear/steps.hpp"

#include <cmath>

namespace markova::loglinear {

void add_moves_from(Label previous, const Layout& layout, const Stretch& stretch, std::size_t t,
                    Weights weights, float* scores) {
  for (std::size_t k = layout.first_move[previous]; k < layout.first_move[previous + 1]; ++k) {
    scores[layout.moves[k].to] += weights[k];
  }
  for (std::size_t k = stretch.first_edge_link(t); k < stretch.first_edge_link(t + 1); ++k) {
    const Link link = stretch.entries->edge_links.items[k];
    if (const Move move = move_of(link.slot); move.from == previous)
      scores[move.to] += weights[link.weight];
  }
}

StepNormaliser::StepNormaliser(const Layout& layout, const float* weights)
    : layout_(layout), weights_{weights}, chances_(1, layout.labels), row_(1, layout.labels) {
  for (const float weight : std::span(weights, layout.moves.size()))
    excess_.push_back(std::expm1(double{weight}));
}

Rows<const float> StepNormaliser::fold(const Stretch& stretch, Rows<float> node) {
  const Rows<float> folded = folded_.assign(node.rows(), layout_.labels, 0);
  stretch.for_each_sequence([&](std::size_t first, std::size_t last) {
    if (first == last) return;
    const auto start = static_cast<float>(softmax(node.slice(first, first + 1), chances_.view()));
    for (std::size_t j = 0; j < layout_.labels; ++j) node[first][j] -= start;
    for (std::size_t t = first + 1; t < last; ++t) {
      normalisers(stretch, t, node, folded[t - 1]);
      for (std::size_t i = 0; i < layout_.labels; ++i) node[t - 1][i] -= folded[t - 1][i];
    }
  });
  return folded;
}

// out[i] = log sum_j exp(node[t][j] + edge[i][j]), which is that without the edges plus
// log(1 + sum over the listed moves of softmax(node[t])[j] * (exp(edge[i][j]) - 1)).
void StepNormaliser::normalisers(const Stretch& stretch, std::size_t t, Rows<const float> node,
                                 float* out) {
  const double bare = softmax(node.slice(t, t + 1), chances_.view());
  const bool shared = stretch.first_edge_link(t) == stretch.first_edge_link(t + 1);
  const float* chances = chances_[0];
  for (Label i = 0; i < layout_.labels; ++i) {
    double sum = 1;
    for (std::size_t k = layout_.first_move[i]; shared && k < layout_.first_move[i + 1]; ++k) {
      sum += chances[layout_.moves[k].to] * excess_[k];
    }
    // Further down too many digits have cancelled, and further up chances have underflowed.
    if (shared && sum > 0.05 && sum < 1e20) {
      out[i] = static_cast<float>(bare + std::log(static_cast<float>(sum)));
      continue;
    }
    std::copy_n(node[t], layout_.labels, row_[0]);
    add_moves_from(i, layout_, stretch, t, weights_, row_[0]);
    out[i] = static_cast<float>(softmax(row_.view(), row_.view()));
  }
}

}  // namespace markova::loglinear
