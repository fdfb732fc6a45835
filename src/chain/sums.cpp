// log Z and marginals by scaled forward-backward. When that cannot vouch for its answer, it hands
// over to `double`, and then to log space.
#include <cassert>
#include <cmath>
#include <utility>

#include "base/simd.hpp"
#include "chain/log_space.hpp"
#include "chain/tables.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "chain/sums.cpp"
#include <hwy/foreach_target.h>

#include "chain/steps-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::chain::HWY_NAMESPACE {

/// The sum of many logarithms, for the price of a multiplication each.
class LogProduct {
 public:
  void multiply(double factor) {
    constexpr double limit = 1e100;  // A factor may be as small as `least_state`.
    product_ *= factor;
    if (product_ < 1 / limit || product_ > limit) log_ += std::log(std::exchange(product_, 1));
  }
  void add(double log) { log_ += log; }
  [[nodiscard]] double log() const { return log_ + std::log(product_); }

 private:
  double product_ = 1;
  double log_ = 0;
};

template <class D, class Step>
class ScaledSums {
  using Real = hn::TFromD<D>;
  static constexpr D d{};
  static constexpr std::size_t lanes = hn::MaxLanes(d);
  static constexpr bool per_position = std::is_same_v<Step, PositionStep<D>>;

 public:
  ScaledSums(const Lattice<Real>& lattice, Step step, Workspace<Real>& scratch)
      : lattice_(lattice),
        step_(step),
        labels_(lattice.node.columns()),
        alpha_(scratch.forward.resize(lattice.node.rows(), labels_)),
        potential_(scratch.potentials.resize(lattice.node.rows(), labels_)),
        spare_(scratch.rows.resize(1, labels_).data()) {
    if (scratch.scales.size() < alpha_.rows()) scratch.scales.resize(alpha_.rows());
    scale_ = scratch.scales.data();
  }

  /// log Z, or nothing if log space has to decide.
  std::optional<double> run(const Marginals<Real>* out) {
    const bool sound = all_sequences(lattice_, [&](std::size_t first, std::size_t last) HWY_ATTR {
      if (!fill_potentials(first, last)) return false;
      // Any position's edges may turn out to hold zeros.
      return per_position || step_.has_zeros() ? forward<true>(first, last)
                                               : forward<false>(first, last);
    });
    if (!sound) return std::nullopt;
    if (!out) return log_z_.log();
    all_sequences(lattice_, [&](std::size_t first, std::size_t last) HWY_ATTR {
      backward(first, last, *out);
      return true;
    });
    if constexpr (!per_position) {
      constexpr std::size_t run = 256;  // Positions summed in `Real` before `double` takes over.
      for (std::size_t t = 1; !out->totals.empty() && t < alpha_.rows(); t += run) {
        const std::size_t end = std::min(t + run, alpha_.rows());
        step_.add_totals(alpha_.slice(t - 1, end - 1), potential_.slice(t, end), out->totals);
      }
    }
    return log_z_.log();
  }

 private:
  // potential[t][j] = exp(node[t][j] - max_j node[t][j]), which is 0 only for a forbidden label.
  bool fill_potentials(std::size_t first, std::size_t last) {
    const std::size_t labels = labels_;
    const auto tiny = hn::Set(d, std::numeric_limits<Real>::min());
    double shifts = 0;
    for (std::size_t t = first; t < last; ++t) {
      const Real* node = node_row(lattice_, t, first, last, spare_);
      auto top = load_or(d, node, 0, labels, forbidden<Real>);
      for (std::size_t j = lanes; j < labels; j += lanes) {
        top = hn::Max(top, load_or(d, node, j, labels, forbidden<Real>));
      }
      top = top_of(d, top);
      shifts += hn::GetLane(top);
      Real* potential = potential_[t];
      for (std::size_t j = 0; j < labels; j += lanes) {
        const auto score = load_or(d, node, j, labels, forbidden<Real>);
        const auto weight = hn::Max(exp_of(d, hn::Sub(score, top)), tiny);
        hn::Store(hn::IfThenZeroElse(hn::Eq(score, hn::Set(d, forbidden<Real>)), weight), d,
                  potential + j);
      }
    }
    log_z_.add(shifts);
    return std::isfinite(shifts);
  }

  // alpha[t][j] = potential[t][j] * scale[t-1] * sum_i alpha[t-1][i] * W[i][j]
  // scale[t]    = 1 / sum_j alpha[t][j]
  // Scaling a step late takes the division off the path from one step to the next.
  template <bool watch>
  bool forward(std::size_t first, std::size_t last) {
    const auto zero = hn::Zero(d);
    auto lost = hn::Lt(zero, zero);
    auto scale = hn::Set(d, Real{1});
    LogProduct log_z = log_z_;
    for (std::size_t t = first; t < last; ++t) {
      const Real* potential = potential_[t];
      Real* alpha = alpha_[t];
      auto total = zero;
      const auto emit = [&](std::size_t j, hn::Vec<D> reached) HWY_ATTR {
        const auto weight = hn::Load(d, potential + j);
        const auto value = hn::Mul(hn::Mul(reached, scale), weight);
        hn::Store(value, d, alpha + j);
        total = hn::Add(total, value);
        if constexpr (watch) {
          const auto possible = hn::And(hn::Gt(reached, zero), hn::Gt(weight, zero));
          const auto faint = hn::Lt(value, hn::Set(d, Scaling<Real>::least_state));
          lost = hn::Or(lost, hn::And(possible, faint));
        }
      };
      if (t == first) {
        for (std::size_t j = 0; j < labels_; j += lanes) emit(j, scale);
      } else {
        const auto shift = step_.move_to(t);
        if (!shift) return false;
        log_z.add(*shift);
        step_.forward(alpha_[t - 1], emit);
      }
      clear_padding(alpha);
      total = hn::SumOfLanes(d, total);
      if (watch && !(hn::GetLane(total) >= Scaling<Real>::least_state)) return false;
      log_z.multiply(hn::GetLane(total));
      scale = hn::Div(hn::Set(d, Real{1}), total);
      scale_[t] = hn::GetLane(scale);
    }
    log_z_ = log_z;
    return hn::AllFalse(d, lost) || !step_.has_zeros();
  }

  // With alpha normalised and beta[last-1] = 1:
  //   P(y_t = j)            = alpha[t][j] * beta[t][j]
  //   carried[t][j]         = potential[t][j] * scale[t] * beta[t][j]    (overwrites potential)
  //   beta[t-1][i]          = sum_j W[i][j] * carried[t][j]
  //   P(y_t-1 = i, y_t = j) = alpha[t-1][i] * W[i][j] * carried[t][j]
  void backward(std::size_t first, std::size_t last, const Marginals<Real>& out) {
    for (std::size_t t = last; t-- > first;) {
      Real* alpha = alpha_[t];
      Real* carried = potential_[t];
      Real* marginal = out.node[t];
      const auto scale = hn::Set(d, scale_[t]);
      const auto emit = [&](std::size_t j, hn::Vec<D> beta) HWY_ATTR {
        const auto normal = hn::Mul(hn::Load(d, alpha + j), scale);
        // Nothing bounds the beta of a state that cannot be reached, so it is dropped.
        const auto weight = hn::IfThenElseZero(hn::Gt(normal, hn::Zero(d)),
                                               hn::Mul(hn::Load(d, carried + j), scale));
        hn::Store(hn::Mul(weight, beta), d, carried + j);
        hn::Store(hn::Mul(normal, beta), d, marginal + j);
        hn::Store(normal, d, alpha + j);
      };
      if (t + 1 == last) {
        for (std::size_t j = 0; j < labels_; j += lanes) emit(j, hn::Set(d, Real{1}));
      } else {
        step_.move_to(t + 1);
        step_.backward(potential_[t + 1], emit);
        step_.report(t + 1, alpha, potential_[t + 1], out);
      }
      clear_padding(carried);
      if ((last - t) % 64 == 0) renormalise(marginal, carried);
    }
    std::fill_n(potential_[first], potential_.stride(), 0);  // No edge leads here.
  }

  // Rounding makes the marginals' sum drift from 1 over a long sequence.
  void renormalise(const Real* marginal, Real* carried) const {
    auto total = hn::Zero(d);
    for (std::size_t j = 0; j < labels_; j += lanes) total += hn::Load(d, marginal + j);
    total = hn::SumOfLanes(d, total);
    for (std::size_t j = 0; j < labels_; j += lanes) {
      hn::Store(hn::Div(hn::Load(d, carried + j), total), d, carried + j);
    }
  }

  // Steps read rows in fours, which is further than narrow vectors have written.
  void clear_padding(Real* row) const {
    if constexpr (lanes < 4) std::fill(row + labels_, row + (labels_ + 3) / 4 * 4, 0);
  }

  const Lattice<Real>& lattice_;
  Step step_;
  std::size_t labels_;
  Rows<Real> alpha_, potential_;
  Real* spare_;
  Real* scale_;
  LogProduct log_z_;
};

template <class Real>
std::optional<double> scaled_sums(const Lattice<Real>& lattice, const Marginals<Real>* out,
                                  Workspace<Real>& scratch) {
  const auto& tables = lattice.edges->tables();
  const bool patched = !lattice.terms.moves.empty();
  // Many terms cost more one by one than a whole matrix does in vectors.
  const bool crowded =
      lattice.terms.moves.size() * 6 > lattice.node.rows() * (tables.labels * tables.labels + 100);
  const bool per_position =
      lattice.adjust_edges || (out && out->on_edge) || crowded || (patched && !tables.scalable);
  if (!per_position && !tables.scalable) return std::nullopt;
  if (!per_position && !patched && tables.sparse) {
    using D = hn::CappedTag<Real, 16>;
    return ScaledSums<D, SparseStep<D>>(lattice, {{tables, scratch}}, scratch).run(out);
  }
  return with_lanes<Real>(tables.labels, [&]<class D>(D) HWY_ATTR {
    if (patched && !per_position)
      return ScaledSums<D, PatchedStep<D>>(lattice, {lattice, scratch}, scratch).run(out);
    return per_position
               ? ScaledSums<D, PositionStep<D>>(lattice, {lattice, scratch}, scratch).run(out)
               : ScaledSums<D, DenseStep<D>>(lattice, {tables, scratch}, scratch).run(out);
  });
}

std::optional<double> sums_float(const Lattice<float>& lattice, const Marginals<float>* out,
                                 Workspace<float>& scratch) {
  return scaled_sums(lattice, out, scratch);
}
std::optional<double> sums_double(const Lattice<double>& lattice, const Marginals<double>* out,
                                  Workspace<double>& scratch) {
  return scaled_sums(lattice, out, scratch);
}

}  // namespace markova::chain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::chain {
namespace {

HWY_EXPORT(sums_float);
HWY_EXPORT(sums_double);

template <class Real>
std::optional<double> scaled_sums(const Lattice<Real>& lattice, const Marginals<Real>* out,
                                  Workspace<Real>& scratch) {
  [[maybe_unused]] const FlushDenormals flush;
  if constexpr (std::is_same_v<Real, float>) {
    return HWY_DYNAMIC_DISPATCH(sums_float)(lattice, out, scratch);
  } else {
    return HWY_DYNAMIC_DISPATCH(sums_double)(lattice, out, scratch);
  }
}

template <class To, class From>
Rows<To> converted(Rows<const From> rows, Matrix<To>& matrix) {
  const Rows<To> copy = matrix.resize(rows.rows(), rows.columns());
  std::ranges::copy(rows.flat(), copy.data());
  return copy;
}

std::optional<double> widened_sums(const Lattice<float>& lattice, const Marginals<float>* out,
                                   Workspace<float>& scratch) {
  const auto& tables = lattice.edges->tables();
  std::optional<Edges<double>> own;
  if (!tables.wide)
    assign_widened(tables, own.emplace(tables.labels, tables.moves, tables.rest), Use::sums);
  const std::vector<double> start(lattice.start.begin(), lattice.start.end());
  const std::vector<double> end(lattice.end.begin(), lattice.end.end());
  Lattice<double> wide{converted(lattice.node, scratch.wide_node),
                       own ? &*own : tables.wide.get(),
                       start,
                       end,
                       nullptr,
                       lattice.breaks};
  const std::vector<double> terms(lattice.terms.scores.begin(), lattice.terms.scores.end());
  if (!lattice.adjust_edges) wide.terms = {lattice.terms.first, lattice.terms.moves, terms};
  if (lattice.adjust_edges) {
    wide.adjust_edges = [&](std::size_t t, Rows<double> edge) {
      std::ranges::copy(edges_into(lattice, t, scratch.edge).flat(), edge.data());
    };
  }
  if (!scratch.wide) scratch.wide = std::make_unique<Workspace<double>>();
  if (!out) return scaled_sums<double>(wide, nullptr, *scratch.wide);
  Marginals<double> results{scratch.wide_marginals.resize(lattice.node.rows(), tables.labels),
                            out->totals};
  std::vector<double> of_terms(lattice.adjust_edges ? 0 : out->terms.size());
  results.terms = of_terms;
  const Marginals<float> by_edge{.on_edge = out->on_edge, .terms = out->terms};
  if (out->on_edge || lattice.adjust_edges) {
    results.on_edge = [&](std::size_t t, Rows<const double> edge) {
      report_edge<float>(lattice, t, converted(edge, scratch.edge), by_edge);
    };
  }
  const auto log_z = scaled_sums(wide, &results, *scratch.wide);
  if (!log_z) return log_z;
  std::ranges::copy(results.node.flat(), out->node.data());
  std::ranges::copy(of_terms, out->terms.begin());
  return log_z;
}

template <class Real>
double sums(const Lattice<Real>& lattice, const Marginals<Real>* out, Workspace<Real>& scratch) {
  assert(lattice.edges->tables().use != Use::best_path);
  if (out) std::ranges::fill(out->totals, 0);
  using enum Way;
  scratch.way = scaled;
  if (const auto log_z = scaled_sums(lattice, out, scratch)) return *log_z;
  if constexpr (Scaling<Real>::single) {
    scratch.way = widened;
    if (const auto log_z = widened_sums(lattice, out, scratch)) return *log_z;
  }
  ++scratch.redone;
  return log_space_sums(lattice, States(lattice.node.columns()), out, scratch);
}

}  // namespace

template <std::floating_point Real>
double log_partition(const Lattice<Real>& lattice, Workspace<Real>& scratch) {
  return sums<Real>(lattice, nullptr, scratch);
}

template <std::floating_point Real>
double marginals(const Lattice<Real>& lattice, const Marginals<Real>& out,
                 Workspace<Real>& scratch) {
  return sums(lattice, &out, scratch);
}

template double log_partition(const Lattice<float>&, Workspace<float>&);
template double log_partition(const Lattice<double>&, Workspace<double>&);
template double marginals(const Lattice<float>&, const Marginals<float>&, Workspace<float>&);
template double marginals(const Lattice<double>&, const Marginals<double>&, Workspace<double>&);

}  // namespace markova::chain
#endif
