#pragma once

#include "loglinear/kernels.hpp"
#include "markova/chain/inference.hpp"

namespace markova::loglinear {

/// Some whole sequences of an `Entries`.
struct Stretch {
  const Entries* entries = nullptr;
  std::size_t first = 0;  ///< Tokens.
  std::size_t last = 0;
  std::span<const std::uint32_t> breaks;  ///< As in a lattice: counted from `first`.

  [[nodiscard]] std::size_t tokens() const { return last - first; }
  /// Calls `visit(first, last)` for each sequence, counting from the stretch's first token.
  template <class Visit>
  void for_each_sequence(const Visit& visit) const {
    for (std::size_t s = 0; s <= breaks.size(); ++s) {
      visit(std::size_t{s == 0 ? 0 : breaks[s - 1]}, s == breaks.size() ? tokens() : breaks[s]);
    }
  }
  /// The edge features of the stretch's token t, or with t = `tokens()` their end.
  [[nodiscard]] std::size_t first_edge_link(std::size_t t) const {
    return entries->edge_links.items.empty() ? 0 : entries->edge_links.first[first + t];
  }
};

/// Turns features and weights into scores. It holds scratch, so each thread has its own.
class LatticeMaker {
 public:
  /// Valid until the next call. `edges` hold the weights of the layout's moves.
  const chain::Lattice<float>& make(const Layout& layout, const Stretch& stretch, Weights weights,
                                    const chain::Edges<float>& edges);

  /// The node scores of the last lattice, which may be changed.
  [[nodiscard]] Rows<float> node() { return node_.view(); }

 private:
  Matrix<float> node_;
  Buffer<std::uint32_t> first_term_;
  Buffer<Move> term_moves_;
  Buffer<float> term_scores_;
  chain::Lattice<float> lattice_;
};

}  // namespace markova::loglinear
