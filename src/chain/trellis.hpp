#pragma once

#include <cmath>

#include "chain/states.hpp"
#include "chain/tables.hpp"
#include "markova/chain/distribution.hpp"

namespace markova::chain {

struct Chance {
  std::size_t state;
  double probability;
};

/// The forward values of one sequence, as logarithms, for walking back from its end.
template <class Real>
class Trellis {
 public:
  /// It has the `rows` and `edge` of `scratch` while it is in use.
  Trellis(const Lattice<Real>& lattice, States states, Rows<const double> forward,
          Workspace<Real>& scratch)
      : lattice_(lattice),
        states_(states),
        forward_(forward),
        spare_(scratch.rows.resize(1, lattice.node.columns()).data()),
        matrix_(scratch.edge) {}

  [[nodiscard]] const States& states() const { return states_; }
  [[nodiscard]] std::size_t length() const { return forward_.rows(); }

  /// Calls `visit(earlier state, its forward value plus the edge's score)` in ascending order for
  /// the states at t-1 that can lead to `state`. With t = length() these are the last states.
  template <class Visit>
  void for_each_before(std::size_t t, std::size_t state, const Visit& visit) {
    const double* values = forward_[t - 1];
    if (t == length()) {
      for (std::size_t i = 0; i < states_.size(); ++i) visit(i, values[i]);
      return;
    }
    const Label to = states_.label(state);
    const Real* edge = moves_at(lattice_, t, to, true, matrix_, spare_);
    const auto labels = static_cast<Label>(lattice_.node.columns());
    if (states_.masks() == 1) {
      for (std::size_t i = 0; i < labels; ++i) visit(i, values[i] + edge[i]);
      return;
    }
    for (Label i = 0; i < labels; ++i) {
      const std::size_t earlier = states_.state(i, states_.mask(state) ^ states_.opened({i, to}));
      visit(earlier, values[earlier] + edge[i]);
    }
  }

  /// For forward values that are sums: appends P(the state at t-1 | `state` at t).
  void add_chances_before(std::size_t t, std::size_t state, std::vector<Chance>& chances) {
    const std::size_t first = chances.size();
    double top = forbidden<double>;
    for_each_before(t, state, [&](std::size_t earlier, double value) {
      if (value != forbidden<double>) chances.push_back({earlier, value});
      top = std::max(top, value);
    });
    const auto added = std::span(chances).subspan(first);
    double total = 0;
    for (Chance& chance : added) total += chance.probability = std::exp(chance.probability - top);
    for (Chance& chance : added) chance.probability /= total;
  }

 private:
  const Lattice<Real>& lattice_;
  States states_;
  Rows<const double> forward_;
  Real* spare_;
  Matrix<Real>& matrix_;
};

/// For forward values that are maxima: the n best paths, of which the best scores `top`.
template <class Real>
std::vector<Path> best_paths(Trellis<Real>& trellis, double top, std::size_t n);

/// The locally best label at each position, among those from which a legal path goes on. There must
/// be one. `folded` is as for `Distribution`.
template <class Real>
std::vector<Label> greedy_path(const Lattice<Real>& lattice, const Rules& rules,
                               Rows<const Real> folded);

/// The best legal path by trying all; empty if there is none.
template <class Real>
std::vector<Label> exhaustive_path(const Lattice<Real>& lattice, const Rules& rules);

}  // namespace markova::chain
