#include "chain/log_space.hpp"

#include <cmath>
#include <numeric>

#include "chain/tables.hpp"

namespace markova::chain {
namespace {

constexpr double none = forbidden<double>;

/// A running log(sum(exp(x))).
struct LogSum {
  double top = none;
  double sum = 0;

  void add(double x) {
    if (x > top) {
      sum = sum * std::exp(top - x) + 1;
      top = x;
    } else if (x != none) {
      sum += std::exp(x - top);
    }
  }
  [[nodiscard]] double value() const { return top + std::log(sum); }
};

/// The same for the best path alone.
struct Highest {
  double top = none;

  void add(double x) { top = std::max(top, x); }
  [[nodiscard]] double value() const { return top; }
};

template <class Real, class Sum>
class LogSpace {
 public:
  LogSpace(const Lattice<Real>& lattice, const States& states, Workspace<Real>& scratch)
      : lattice_(lattice),
        states_(states),
        tables_(lattice.edges->tables()),
        scratch_(scratch),
        alpha_(scratch.log_forward.resize(lattice.node.rows(), states.size())),
        spare_(scratch.rows.resize(3, tables_.labels)),
        sums_(states.size()) {}

  // alpha[t][j] = node[t][j] + log sum_i exp(alpha[t-1][i] + edge[i][j]), less the row's log-sum,
  // so that no digits are lost to a growing total. Returns the sum of what was taken off.
  double forward(std::size_t first, std::size_t last) {
    double log_z = 0;
    for (std::size_t t = first; t < last; ++t) {
      std::ranges::fill(sums_, Sum{});
      if (t > first) {
        for_each_step(t,
                      [&](auto i, auto j, double edge) { sums_[j].add(alpha_[t - 1][i] + edge); });
      }
      const Real* node = node_row(lattice_, t, first, last, spare_[0]);
      for (std::size_t j = 0; j < sums_.size(); ++j) {
        const Label label = states_.label(j);
        const double start = states_.mask(j) == states_.own(label) ? 0 : none;
        alpha_[t][j] = node[label] + (t > first ? sums_[j].value() : start);
      }
      log_z += normalise(alpha_[t]);
      if (log_z == none) break;
    }
    return log_z;
  }

  // beta[t-1][i] = log sum_j exp(edge[i][j] + carried[j]), where carried = node[t] + beta[t].
  void backward(std::size_t first, std::size_t last, const Marginals<Real>& out) {
    const std::size_t size = states_.size();
    std::vector<double> beta(size, 0);
    std::vector<double> carried(size);
    const bool apart = states_.masks() > 1;
    const auto joints = scratch_.state_marginals.resize(apart ? alpha_.rows() : 1, size);
    for (std::size_t t = last; t-- > first;) {
      Real* node = spare_[2];  // A copy, since the marginals may overwrite the scores.
      std::copy_n(node_row(lattice_, t, first, last, spare_[0]), tables_.labels, node);
      double* joint = joints[apart ? t : 0];
      for (std::size_t j = 0; j < size; ++j) joint[j] = alpha_[t][j] + beta[j];
      const double total = normalise(joint);
      std::fill_n(out.node[t], out.node.stride(), 0);
      for (std::size_t j = 0; j < size; ++j)
        out.node[t][states_.label(j)] += joint[j] = std::exp(joint[j]);
      if (t + 1 < last) {
        report(t + 1, out, [&](Move move, double edge) {
          double sum = 0;
          for_each_mask(move, [&](auto i, auto j) {
            sum += std::exp(alpha_[t][i] + edge + carried[j] - total);
          });
          return sum;
        });
      }
      if (t == first) break;
      for (std::size_t j = 0; j < size; ++j) carried[j] = node[states_.label(j)] + beta[j];
      normalise(carried.data());
      std::ranges::fill(sums_, Sum{});
      for_each_step(t, [&](auto i, auto j, double edge) { sums_[i].add(edge + carried[j]); });
      for (std::size_t i = 0; i < size; ++i) beta[i] = sums_[i].value();
    }
  }

 private:
  double normalise(double* row) const {
    Sum sum;
    for (std::size_t j = 0; j < states_.size(); ++j) sum.add(row[j]);
    const double total = sum.value();
    for (std::size_t j = 0; j < states_.size(); ++j) row[j] -= total;
    return total;
  }

  /// Calls `visit(from, to)` for each pair of states that a move joins.
  template <class Visit>
  void for_each_mask(Move move, const Visit& visit) const {
    const std::size_t own = states_.own(move.from);
    const std::size_t opened = states_.opened(move);
    for (std::size_t mask = own; mask < states_.masks(); mask = (mask + 1) | own) {
      if ((mask & opened) == 0)
        visit(states_.state(move.from, mask), states_.state(move.to, mask | opened));
    }
  }

  /// Calls `visit(from, to, score)` for every pair of states that may be joined into t.
  template <class Visit>
  void for_each_step(std::size_t t, const Visit& visit) {
    for_each_move(t, [&](Move move, double edge) {
      if (edge != none) for_each_mask(move, [&](auto i, auto j) { visit(i, j, edge); });
    });
  }

  /// Calls `visit(move, score)` for every move into t that may be allowed.
  template <class Visit>
  void for_each_move(std::size_t t, const Visit& visit) {
    if (!lattice_.edges_vary() && tables_.rest == forbidden<Real>) {
      for (std::size_t k = 0; k < tables_.moves.size(); ++k) {
        visit(tables_.moves[k], tables_.scores[k]);
      }
      return;
    }
    if (lattice_.edges_vary()) edges_into(lattice_, t, scratch_.products);
    for (Label i = 0; i < tables_.labels; ++i) {
      const Real* row =
          lattice_.edges_vary() ? scratch_.products[i] : tables_.row(tables_.leaving, i, spare_[1]);
      for (Label j = 0; j < tables_.labels; ++j) visit(Move{i, j}, row[j]);
    }
  }

  template <class Probability>
  void report(std::size_t t, const Marginals<Real>& out, const Probability& probability) {
    if (lattice_.edges_vary() || out.on_edge) {
      const auto edge = scratch_.edge.assign(tables_.labels, tables_.labels, 0);
      for_each_move(
          t, [&](Move move, double score) { edge[move.from][move.to] = probability(move, score); });
      report_edge<Real>(lattice_, t, edge, out);
      return;
    }
    for (std::size_t k = 0; k < out.totals.size(); ++k) {
      out.totals[k] += probability(tables_.moves[k], tables_.scores[k]);
    }
  }

  const Lattice<Real>& lattice_;
  const States& states_;
  const EdgeTables<Real>& tables_;
  Workspace<Real>& scratch_;
  Rows<double> alpha_;
  Rows<Real> spare_;
  std::vector<Sum> sums_;
};

}  // namespace

void advance(const Edges<double>& edges, std::span<const double> in, std::span<double> out,
             bool backwards) {
  const auto& tables = edges.tables();
  const auto& weights = backwards ? tables.forward : tables.backward;
  const double top = std::ranges::max(in);
  const bool scaled =
      tables.use != Use::best_path && tables.scalable && !tables.sparse && top != none;
  Matrix<double> rows(2, tables.labels);
  double* chances = rows[0];
  for (std::size_t i = 0; scaled && i < tables.labels; ++i) chances[i] = std::exp(in[i] - top);
  // From here up, what has underflowed cannot show in a sum.
  const double least = 1e-280 * std::max(1.0, std::exp(tables.high - tables.shift));
  for (std::size_t j = 0; j < tables.labels; ++j) {
    if (const double sum =
            scaled ? std::inner_product(chances, chances + tables.labels, weights[j], 0.0) : 0;
        sum > least) {
      out[j] = top + tables.shift + std::log(sum);
      continue;
    }
    const double* edge = tables.row(backwards ? tables.leaving : tables.entering, j, rows[1]);
    LogSum sum;
    for (std::size_t i = 0; i < tables.labels; ++i) sum.add(in[i] + edge[i]);
    out[j] = sum.value();
  }
}

template <class Real>
double log_space_sums(const Lattice<Real>& lattice, const States& states,
                      const Marginals<Real>* out, Workspace<Real>& scratch) {
  scratch.way = Way::logarithms;
  LogSpace<Real, LogSum> sums(lattice, states, scratch);
  double log_z = 0;
  all_sequences(lattice, [&](std::size_t first, std::size_t last) {
    log_z += sums.forward(first, last);
    if (out && log_z != none) sums.backward(first, last, *out);
    return log_z != none;
  });
  return log_z;
}

template <class Real>
double log_space_best(const Lattice<Real>& lattice, const States& states,
                      Workspace<Real>& scratch) {
  return LogSpace<Real, Highest>(lattice, states, scratch).forward(0, lattice.node.rows());
}

template double log_space_sums(const Lattice<float>&, const States&, const Marginals<float>*,
                               Workspace<float>&);
template double log_space_sums(const Lattice<double>&, const States&, const Marginals<double>*,
                               Workspace<double>&);
template double log_space_best(const Lattice<float>&, const States&, Workspace<float>&);
template double log_space_best(const Lattice<double>&, const States&, Workspace<double>&);

}  // namespace markova::chain
