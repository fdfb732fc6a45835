#include "markova/chain/chain.hpp"

#include <fmt/core.h>

#include "chain/tables.hpp"

namespace markova::chain {

struct Chain::Scores {
  /// An edge whose score at one position is not the shared one.
  struct Exception {
    Move move;
    double score;
  };

  Rules rules;
  Edges<double> edges;
  Matrix<double> node, folded;
  std::vector<Exception> exceptions;
  std::vector<std::size_t> first_exception{0, 0};  ///< Per position, and one past the last.
};

template <std::floating_point Real>
Chain::Chain(const Lattice<Real>& lattice, Rules rules, std::span<const LabelSet> allowed,
             Rows<const Real> folded) {
  const std::size_t length = lattice.node.rows();
  const std::size_t labels = lattice.node.columns();
  Lattice<Real> shared = lattice;
  shared.adjust_edges = nullptr;
  shared.terms = {};
  validate(shared);
  if (rules.names().size() != labels) {
    throw Error(fmt::format("{} names were given for {} labels", rules.names().size(), labels));
  }
  if (!allowed.empty() && allowed.size() != length) {
    throw Error(
        fmt::format("{} sets of allowed labels were given for {} tokens", allowed.size(), length));
  }
  Edges<double> edges(labels, lattice.edges->moves(), lattice.edges->tables().rest);
  assign_widened(lattice.edges->tables(), edges, Use::best_path);
  edges = rules.restricted(edges);
  scores_ = std::make_unique<Scores>(
      Scores{std::move(rules), std::move(edges), {length, labels}, {folded.rows(), labels}});
  Scores& own = *scores_;
  std::ranges::copy(folded.flat(), own.folded.view().data());
  Matrix<Real> spare(1, labels);
  for (std::size_t t = 0; t < length; ++t) {
    std::copy_n(node_row(lattice, t, 0, length, spare[0]), labels, own.node[t]);
    if (!allowed.empty()) keep_only<double>(allowed[t], {own.node[t], labels});
  }
  own.rules.restrict_ends(own.node.view());

  for (std::size_t t = 1; lattice.edges_vary() && t < length; ++t) {
    const auto edge = edges_into(lattice, t, spare);
    for (Label i = 0; i < labels; ++i) {
      for (Label j = 0; j < labels; ++j) {
        const double usual = own.edges.score({i, j});
        if (usual != forbidden<double> && edge[i][j] != usual)
          own.exceptions.push_back({{i, j}, edge[i][j]});
      }
    }
    own.first_exception.push_back(own.exceptions.size());
  }
  Lattice<double> copy{.node = own.node.view(), .edges = &own.edges};
  if (!own.exceptions.empty()) {
    copy.adjust_edges = [&own](std::size_t t, Rows<double> edge) {
      for (std::size_t k = own.first_exception[t]; k < own.first_exception[t + 1]; ++k) {
        edge[own.exceptions[k].move.from][own.exceptions[k].move.to] = own.exceptions[k].score;
      }
    };
    validate(copy);
  }
  reset(copy, own.rules, own.folded.view());
}

Chain::Chain(Chain&&) noexcept = default;
Chain& Chain::operator=(Chain&&) noexcept = default;
Chain::~Chain() = default;

template Chain::Chain(const Lattice<float>&, Rules, std::span<const LabelSet>, Rows<const float>);
template Chain::Chain(const Lattice<double>&, Rules, std::span<const LabelSet>, Rows<const double>);

}  // namespace markova::chain
