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
  lattice_.adjust_edges = nullptr;
  if (stretch.first_edge_link(0) < stretch.first_edge_link(stretch.tokens())) {
    stretch_ = stretch;
    weights_ = weights;
    lattice_.adjust_edges = [this](std::size_t t, Rows<float> edge) {
      const Link* links = stretch_.entries->edge_links.items.data();
      for (auto k = stretch_.first_edge_link(t), end = stretch_.first_edge_link(t + 1); k < end;
           ++k) {
        edge.data()[links[k].slot] += weights_[links[k].weight];
      }
    };
  }
  return lattice_;
}

}  // namespace markova::loglinear
