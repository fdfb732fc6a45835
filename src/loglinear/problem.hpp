#pragma once

#include "loglinear/lattice_maker.hpp"

namespace markova::loglinear {

/// What a trainer takes at one step: a sequence, or several short ones of one weight.
struct Bundle : Stretch {
  const Label* labels = nullptr;              ///< Per token.
  const std::uint32_t* true_moves = nullptr;  ///< Per token: the listed move into it, or `no_id`.
  float weight = 1;
  /// Null unless some of `labels` are sets, which makes the truth all the paths that they allow.
  const features::LabelSets* sets = nullptr;
  std::uint32_t shard = 0;  ///< The number of the sample that it is from.

  [[nodiscard]] std::size_t edge_links() const {
    return first_edge_link(tokens()) - first_edge_link(0);
  }
  /// Calls `visit(t, number in the bundle, link, whether the true labels have it)`.
  template <class Visit>
  void for_each_edge_link(const Visit& visit) const {
    const std::size_t begin = first_edge_link(0);
    for (std::size_t t = 1, k = begin; k < begin + edge_links(); ++t) {
      for (const std::size_t end = first_edge_link(t + 1); k < end; ++k) {
        const Link link = entries->edge_links.items[k];
        visit(t, k - begin, link, link.slot == target_of({labels[t - 1], labels[t]}));
      }
    }
  }
};

/// Labelled data in the form that trainers read.
class Problem {
 public:
  /// `attributes` is how many ids the samples use. Sequences are bundled up to `least_tokens`.
  /// The samples and the arrangement must outlive the problem, and so must `spill`, which holds
  /// what is as large as the samples. With several ranks, the samples are this one's.
  Problem(std::span<const Sample> samples, const Arrangement& arrangement,
          NodeAndEdge<std::size_t> attributes, std::size_t least_tokens, const Threads& threads,
          Ranks ranks = {}, Spill* spill = nullptr);

  const Layout& layout;
  const std::uint8_t* masks;
  const FrequentByPower& frequent;
  std::vector<Bundle> bundles;  ///< In the order of the data.
  std::size_t tokens = 0;
  Ranks ranks;
  std::size_t all_tokens = 0, all_bundles = 0;  ///< Of all ranks.
  Spill* spill;
  /// Into how many shares the data is cut, so that the one in use fits in memory.
  std::size_t windows = 1;
  /// Per label, or empty: taken off its score at every token, for the weights to make up.
  std::vector<float> handicaps;
  /// Whether each token is normalised by itself, given the true label before it.
  bool stepwise = false;
  /// Null, or -inf for the features that are ruled out and 0 for the others.
  const float* ruled_out = nullptr;
  bool partial = false;  ///< Whether any bundle has sets of labels.

  /// The number of floats in a vector of weights.
  [[nodiscard]] std::size_t padded_size() const { return (layout.size() + 15) / 16 * 16; }
  /// The indices of the weights that are not padding, ascending.
  [[nodiscard]] Buffer<std::uint32_t> places_of_features() const;
  /// The `parts` + 1 places that cut a list of bundles into shares of about equal work.
  [[nodiscard]] std::vector<std::size_t> cuts(std::span<const std::uint32_t> order,
                                              std::size_t parts) const;
  /// Sorts a shuffled list of bundles by their windows, which differ from pass to pass.
  void sort_by_window(std::span<std::uint32_t> order, std::size_t pass) const;

 private:
  struct Shard {
    Entries entries;
    Buffer<std::uint32_t> true_moves, breaks;
    std::vector<Bundle> bundles;
  };
  void fill(Shard& shard, const Sample& sample, std::size_t least_tokens) const;

  std::vector<Shard> shards_;
};

/// How often the features of a bundle occur, or are expected to.
struct Counts {
  Matrix<float> node;        ///< [tokens, labels]
  Matrix<float> moves;       ///< One row: per listed move, summed over the tokens.
  Matrix<float> edge_links;  ///< One row: per edge feature of each token.
};

/// Runs inference on bundles. It holds scratch, so each thread has its own.
class Inference : public Counts {
 public:
  explicit Inference(const Problem& problem);

  /// Later calls use these weights. To be called again when a move's weight has changed.
  void use(Weights weights, chain::Use use);

  /// -log P(true labels), without the bundle's weight.
  double loss(const Bundle& bundle);
  /// The loss; and `node`, `moves` and `edge_links` are left holding the marginals.
  double expect(const Bundle& bundle);
  /// Leaves the best labels in `path`, and returns by how much they outscore the true ones.
  double decode(const Bundle& bundle);

  /// Takes the counts of the true labels off the marginals, which makes them the loss's gradient.
  void subtract_truth(const Bundle& bundle);
  /// The vector that `node` gives the features of these tokens.
  [[nodiscard]] Direction direction(const Bundle& bundle, std::span<const std::uint32_t> tokens,
                                    bool masked) const;
  /// target += factor * boost * (the vector that `moves` and `edge_links` give their features)
  void add_edges(const Bundle& bundle, float factor, float* target, Boost boost = {}) const;
  [[nodiscard]] std::span<const std::uint32_t> all_tokens(const Bundle& bundle);

  Buffer<Label> path;

 private:
  const chain::Lattice<float>& lattice_of(const Bundle& bundle);
  [[nodiscard]] double true_score(const Bundle& bundle);
  const chain::Lattice<float>& narrowed(const Bundle& bundle);
  double marginals(const Bundle& bundle, const chain::Lattice<float>& lattice, Counts& counts);
  double expect_stepwise(const Bundle& bundle);

  const Problem& problem_;
  Weights weights_;
  Buffer<float> move_weights_;
  chain::Edges<float> edges_;
  LatticeMaker maker_;
  const chain::Lattice<float>* lattice_ = nullptr;
  Counts truth_;  ///< Of a bundle with sets of labels.
  Matrix<float> barred_;
  chain::Workspace<float> scratch_;
  Buffer<double> totals_;
  Buffer<std::uint32_t> counting_;
};

}  // namespace markova::loglinear
