#include "loglinear/lattice_maker.hpp"

#include <fmt/core.h>

#include "base/memory.hpp"

namespace markova::loglinear {

const chain::Lattice<float>& LatticeMaker::make(const Layout& layout, const Stretch& stretch,
                                                Weights weights, const chain::Edges<float>& edges) {
  if (const std::size_t scores = stretch.tokens() * layout.stride; scores > std::size_t{1} << 22) {
    const auto what =
        fmt::format("a sequence of {} tokens with {} labels", stretch.tokens(), layout.labels);
    if (scores > no_id) throw Error(what + " has more than 2^32 scores; split it");
    require_memory(18.0 * scores, what, "split it");
  }
  score_nodes(layout, *stretch.entries, stretch.first, weights,
              node_.resize(stretch.tokens(), layout.labels));
  lattice_.node = node_.view();
  lattice_.edges = &edges;
  lattice_.breaks = stretch.breaks;
  const std::size_t begin = stretch.first_edge_link(0);
  const std::size_t count = stretch.first_edge_link(stretch.tokens()) - begin;
  first_term_.resize(count > 0 ? stretch.tokens() + 1 : 0);
  term_moves_.resize(count);
  term_scores_.resize(count);
  for (std::size_t t = 0; t < first_term_.size(); ++t)
    first_term_[t] = stretch.first_edge_link(t) - begin;
  for (std::size_t k = 0; k < count; ++k) {
    const Link link = stretch.entries->edge_links.items[begin + k];
    term_moves_[k] = move_of(link.slot);
    term_scores_[k] = weights[link.weight];
  }
  lattice_.terms = {first_term_, term_moves_, term_scores_};
  return lattice_;
}

}  // namespace markova::loglinear
