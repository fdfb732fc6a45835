#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "markova/chain/distribution.hpp"

namespace markova::chain {

/// A `Distribution` that owns its scores, in `double`, and its rules.
class Chain : public Distribution<double> {
 public:
  /// Checks and copies the scores of one sequence. `allowed` is empty, or has a set per position.
  template <std::floating_point Real>
  Chain(const Lattice<Real>& lattice, Rules rules, std::span<const LabelSet> allowed = {},
        Rows<const Real> folded = {});
  Chain(Chain&&) noexcept;
  Chain& operator=(Chain&&) noexcept;
  ~Chain();

 private:
  struct Scores;
  std::unique_ptr<Scores> scores_;
};

/// A CRF from hand-written feature functions with given weights. A labelling y of x scores
///   sum over t of  weight * state(x, t, y[t])  and, from t = 1,  weight * transition(x, t, y[t-1],
///   y[t]).
template <class Sequence>
struct FeatureCrf {
  struct State {
    std::function<double(const Sequence& x, std::size_t t, const std::string& label)> function;
    double weight = 1;
  };
  struct Transition {
    std::function<double(const Sequence& x, std::size_t t, const std::string& previous,
                         const std::string& label)>
        function;
    double weight = 1;
  };

  std::vector<std::string> labels;
  std::vector<State> states;
  std::vector<Transition> transitions;

  [[nodiscard]] Chain chain(const Sequence& x, const Constraints& constraints = {},
                            std::span<const LabelSet> allowed = {}) const {
    // A weight of -inf forbids where its function is not zero.
    const auto sum = [&](const auto& features, const auto&... arguments) {
      double score = 0;
      for (const auto& [function, weight] : features) {
        if (const double value = function(x, arguments...); value != 0) score += weight * value;
      }
      return score;
    };
    const std::size_t count = labels.size();
    const Edges<double> edges(count, {}, 0);
    Matrix<double> node(x.size(), count);
    for (std::size_t t = 0; t < node.rows(); ++t) {
      for (std::size_t j = 0; j < count; ++j) node[t][j] = sum(states, t, labels[j]);
    }
    Lattice<double> lattice{.node = node.view(), .edges = &edges};
    lattice.adjust_edges = [&](std::size_t t, Rows<double> edge) {
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j < count; ++j)
          edge[i][j] = sum(transitions, t, labels[i], labels[j]);
      }
    };
    return {lattice, Rules(labels, constraints), allowed};
  }
};

}  // namespace markova::chain
