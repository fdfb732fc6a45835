#include "chain/log_space.hpp"

#include <cmath>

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

template <class Real>
class LogSpace {
 public:
  LogSpace(const Lattice<Real>& lattice, Workspace<Real>& scratch)
      : lattice_(lattice),
        tables_(lattice.edges->tables()),
        scratch_(scratch),
        alpha_(scratch.log_forward.resize(lattice.node.rows(), tables_.labels)),
        spare_(scratch.rows.resize(2, tables_.labels)),
        sums_(tables_.labels) {}

  // alpha[t][j] = node[t][j] + log sum_i exp(alpha[t-1][i] + edge[i][j]), less the row's log-sum,
  // so that no digits are lost to a growing total. Returns the sum of what was taken off.
  double forward(std::size_t first, std::size_t last) {
    double log_z = 0;
    for (std::size_t t = first; t < last; ++t) {
      std::ranges::fill(sums_, LogSum{});
      if (t > first) {
        for_each_move(t,
                      [&](auto i, auto j, double edge) { sums_[j].add(alpha_[t - 1][i] + edge); });
      }
      const Real* node = node_row(lattice_, t, first, last, spare_[0]);
      for (std::size_t j = 0; j < sums_.size(); ++j) {
        alpha_[t][j] = node[j] + (t > first ? sums_[j].value() : 0);
      }
      log_z += normalise(alpha_[t]);
      if (log_z == none) break;
    }
    return log_z;
  }

  // beta[t-1][i] = log sum_j exp(edge[i][j] + carried[j]), where carried = node[t] + beta[t].
  void backward(std::size_t first, std::size_t last, const Marginals<Real>& out) {
    const std::size_t labels = tables_.labels;
    std::vector<double> beta(labels, 0);
    std::vector<double> carried(labels);
    std::vector<double> joint(labels);
    for (std::size_t t = last; t-- > first;) {
      for (std::size_t j = 0; j < labels; ++j) joint[j] = alpha_[t][j] + beta[j];
      const double total = normalise(joint.data());
      for (std::size_t j = 0; j < labels; ++j) out.node[t][j] = std::exp(joint[j]);
      std::fill(out.node[t] + labels, out.node[t] + out.node.stride(), 0);
      if (t + 1 < last) {
        report(t + 1, out, [&](auto i, auto j, double edge) {
          return std::exp(alpha_[t][i] + edge + carried[j] - total);
        });
      }
      if (t == first) break;
      const Real* node = node_row(lattice_, t, first, last, spare_[0]);
      for (std::size_t j = 0; j < labels; ++j) carried[j] = node[j] + beta[j];
      normalise(carried.data());
      std::ranges::fill(sums_, LogSum{});
      for_each_move(t, [&](auto i, auto j, double edge) { sums_[i].add(edge + carried[j]); });
      for (std::size_t i = 0; i < labels; ++i) beta[i] = sums_[i].value();
    }
  }

 private:
  double normalise(double* row) const {
    LogSum sum;
    for (std::size_t j = 0; j < tables_.labels; ++j) sum.add(row[j]);
    const double total = sum.value();
    for (std::size_t j = 0; j < tables_.labels; ++j) row[j] -= total;
    return total;
  }

  /// Calls `visit(from, to, score)` for every move into t that may be allowed.
  template <class Visit>
  void for_each_move(std::size_t t, const Visit& visit) {
    if (!lattice_.adjust_edges && tables_.rest == forbidden<Real>) {
      for (std::size_t k = 0; k < tables_.moves.size(); ++k) {
        visit(tables_.moves[k].from, tables_.moves[k].to, tables_.scores[k]);
      }
      return;
    }
    if (lattice_.adjust_edges) edges_into(lattice_, t, scratch_.products);
    for (std::size_t i = 0; i < tables_.labels; ++i) {
      const Real* row =
          lattice_.adjust_edges ? scratch_.products[i] : tables_.row(tables_.leaving, i, spare_[1]);
      for (std::size_t j = 0; j < tables_.labels; ++j) visit(i, j, row[j]);
    }
  }

  template <class Probability>
  void report(std::size_t t, const Marginals<Real>& out, const Probability& probability) {
    if (lattice_.adjust_edges || out.on_edge) {
      const auto edge = scratch_.edge.assign(tables_.labels, tables_.labels, 0);
      for_each_move(t,
                    [&](auto i, auto j, double score) { edge[i][j] = probability(i, j, score); });
      report_edge<Real>(lattice_, t, edge, out);
      return;
    }
    for (std::size_t k = 0; k < out.totals.size(); ++k) {
      out.totals[k] += probability(tables_.moves[k].from, tables_.moves[k].to, tables_.scores[k]);
    }
  }

  const Lattice<Real>& lattice_;
  const EdgeTables<Real>& tables_;
  Workspace<Real>& scratch_;
  Rows<double> alpha_;
  Rows<Real> spare_;
  std::vector<LogSum> sums_;
};

}  // namespace

template <class Real>
double log_space_sums(const Lattice<Real>& lattice, const Marginals<Real>* out,
                      Workspace<Real>& scratch) {
  LogSpace<Real> sums(lattice, scratch);
  double log_z = 0;
  all_sequences(lattice, [&](std::size_t first, std::size_t last) {
    log_z += sums.forward(first, last);
    if (out && log_z != none) sums.backward(first, last, *out);
    return log_z != none;
  });
  return log_z;
}

template double log_space_sums(const Lattice<float>&, const Marginals<float>*, Workspace<float>&);
template double log_space_sums(const Lattice<double>&, const Marginals<double>*,
                               Workspace<double>&);

}  // namespace markova::chain
