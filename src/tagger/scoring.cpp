#include "tagger/scoring.hpp"

namespace markova::tagger {

Scoring::Scoring(Kind kind, const loglinear::Layout& layout, const float* weights,
                 std::vector<std::string> labels, const chain::Constraints& constraints)
    : kind(kind),
      layout(layout),
      weights(weights),
      rules(std::move(labels), constraints),
      edges(layout.labels, layout.moves, 0) {
  edges.assign({weights, layout.moves.size()});
  if (!constraints.empty()) edges = rules.restricted(edges);
}

Lattices::Lattices(std::shared_ptr<const Scoring> scoring) : scoring_(std::move(scoring)) {
  if (scoring_->kind == Kind::memm) normaliser_.emplace(scoring_->layout, scoring_->weights);
}

const chain::Lattice<float>& Lattices::make(const loglinear::Stretch& stretch,
                                            const std::function<void(Rows<float>)>& add_more) {
  lattice_ = &maker_.make(scoring_->layout, stretch, {scoring_->weights}, scoring_->edges);
  if (add_more) add_more(node());
  if (normaliser_) folded_ = normaliser_->fold(stretch, node());
  stretch.for_each_sequence([&](std::size_t first, std::size_t last) {
    rules().restrict_ends(node().slice(first, last));
  });
  return *lattice_;
}

chain::Distribution<float>& Lattices::distribution() {
  distribution_.reset(*lattice_, rules(), folded_);
  return distribution_;
}

}  // namespace markova::tagger
