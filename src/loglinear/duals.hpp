#pragma once

#include "loglinear/problem.hpp"

namespace markova::loglinear {

/// The dual variables of a problem: for each bundle, marginals that start at the true labels.
class Duals {
 public:
  Duals(const Problem& problem, const Threads& threads);

  /// In the shapes of an `Inference`, without padding.
  struct Marginals {
    float *moves, *edge_links, *node;
  };
  [[nodiscard]] Marginals of(std::size_t bundle);
  [[nodiscard]] std::span<float> all() { return values_; }

 private:
  const Problem& problem_;
  std::vector<std::size_t> starts_;
  Buffer<float> values_;
};

/// What was seen at a bundle, times its weight.
struct Visit {
  float loss = 0;
  /// The bundle's share of the duality gap: an estimate of the Kullback-Leibler divergence between
  /// its dual marginals and those that the weights give.
  float gap = 0;
  float curvature = 0;  ///< |v|^2, where v is the change in feature counts that a whole step makes.
};

/// Moves one bundle's dual marginals towards those that the weights give, and the weights with
/// them. It holds scratch, so each thread has its own.
class DualStepper {
 public:
  DualStepper(const Problem& problem, Duals& duals)
      : problem_(problem), duals_(duals), inference_(problem) {}

  struct Rule {
    float threshold = 0;   ///< As in `Weights`.
    float rate = 0;        ///< How far the values move for a change of 1 in a feature's count.
    float negligible = 0;  ///< Tokens whose divergence is no more than this are left as they are.
    Boost boost;
  };
  Visit step(std::size_t number, const Rule& rule, float* values);

  /// Changes nothing. `use` comes first.
  Visit measure(std::size_t number);
  void use(Weights weights) { inference_.use(weights, chain::Use::sums); }

 private:
  [[nodiscard]] float squared_norm_of_edges(const Bundle& bundle, Boost boost);

  const Problem& problem_;
  Duals& duals_;
  Inference inference_;
  Buffer<float> divergences_, sketch_;
  Buffer<std::uint32_t> moving_;
};

}  // namespace markova::loglinear
