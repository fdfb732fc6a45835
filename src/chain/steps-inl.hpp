// One step of the scaled sums for each kind of edges. With W the edge weights into a position:
//   forward:  emit(j, sum_i previous[i] * W[i][j])
//   backward: emit(i, sum_j W[i][j] * next[j])
// `emit` takes a column and the vector that starts there. Padding is zero, in and out.
#if defined(MARKOVA_CHAIN_STEPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MARKOVA_CHAIN_STEPS_INL
#undef MARKOVA_CHAIN_STEPS_INL
#else
#define MARKOVA_CHAIN_STEPS_INL
#endif

#include "chain/weights-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::chain::HWY_NAMESPACE {

/// Emits row * matrix. Rows of `matrix` past `labels`, up to a multiple of 4, are zero.
template <class D, class Real, class Emit>
HWY_INLINE void multiply(D d, const Real* row, Rows<const Real> matrix, const Emit& emit) {
  constexpr std::size_t lanes = hn::MaxLanes(d);
  const std::size_t labels = matrix.columns();
  for_each_panel<4>(d, labels, [&](auto vectors, std::size_t column) HWY_ATTR {
    // Independent sums hide the latency of the multiply-add.
    constexpr std::size_t ways = vectors <= 2 ? 4 : 2;
    hn::Vec<D> sums[ways][vectors];
    MARKOVA_UNROLL
    for (auto& way : sums) {
      MARKOVA_UNROLL
      for (auto& sum : way) sum = hn::Zero(d);
    }
    const Real* weights = matrix.data() + column;
    for (std::size_t i = 0; i < labels; i += ways) {
      MARKOVA_UNROLL
      for (std::size_t w = 0; w < ways; ++w, weights += matrix.stride()) {
        const auto factor = hn::Set(d, row[i + w]);
        MARKOVA_UNROLL
        for (std::size_t v = 0; v < vectors.value; ++v) {
          sums[w][v] = hn::MulAdd(factor, hn::Load(d, weights + v * lanes), sums[w][v]);
        }
      }
    }
    MARKOVA_UNROLL
    for (std::size_t v = 0; v < vectors.value; ++v) {
      auto sum = hn::Add(sums[0][v], sums[1][v]);
      if constexpr (ways == 4) sum = hn::Add(sum, hn::Add(sums[2][v], sums[3][v]));
      emit(column + v * lanes, sum);
    }
  });
}

/// products[i][j] = sum_t left[t][i] * right[t][j], for i up to the next multiple of 4.
template <class D, class Real>
HWY_INLINE void outer_products(D d, Rows<const Real> left, Rows<const Real> right,
                               Rows<Real> products) {
  constexpr std::size_t lanes = hn::MaxLanes(d);
  constexpr std::size_t widest = HWY_MAX_BYTES >= 64 && lanes * sizeof(Real) == 64 ? 4 : 3;
  for_each_panel<widest>(d, left.columns(), [&](auto vectors, std::size_t column) HWY_ATTR {
    for (std::size_t i = 0; i < left.columns(); i += 4) {
      hn::Vec<D> sums[4][vectors];
      MARKOVA_UNROLL
      for (auto& row : sums) {
        MARKOVA_UNROLL
        for (auto& sum : row) sum = hn::Zero(d);
      }
      for (std::size_t t = 0; t < left.rows(); ++t) {
        MARKOVA_UNROLL
        for (std::size_t r = 0; r < 4; ++r) {
          const auto factor = hn::Set(d, left[t][i + r]);
          MARKOVA_UNROLL
          for (std::size_t v = 0; v < vectors.value; ++v) {
            sums[r][v] = hn::MulAdd(factor, hn::Load(d, right[t] + column + v * lanes), sums[r][v]);
          }
        }
      }
      MARKOVA_UNROLL
      for (std::size_t r = 0; r < 4; ++r) {
        MARKOVA_UNROLL
        for (std::size_t v = 0; v < vectors.value; ++v) {
          hn::Store(sums[r][v], d, products[i + r] + column + v * lanes);
        }
      }
    }
  });
}

/// Shared edges as full matrices.
template <class D>
struct DenseStep {
  using Real = hn::TFromD<D>;
  const EdgeTables<Real>& tables;
  Workspace<Real>& scratch;

  /// Readies the edges into t and returns their shift, or nothing if they cannot be scaled.
  std::optional<Real> move_to(std::size_t /*t*/) const { return tables.shift; }
  [[nodiscard]] bool has_zeros() const { return tables.has_zeros; }

  template <class Emit>
  HWY_INLINE void forward(const Real* previous, const Emit& emit) const {
    multiply(D(), previous, tables.forward.view(), emit);
  }
  template <class Emit>
  HWY_INLINE void backward(const Real* next, const Emit& emit) const {
    multiply(D(), next, tables.backward.view(), emit);
  }

  void report(std::size_t /*t*/, const Real* /*left*/, const Real* /*right*/,
              const Marginals<Real>& /*out*/) const {}

  /// totals[move] += W[from][to] * sum_t left[t][from] * right[t][to]
  void add_totals(Rows<const Real> left, Rows<const Real> right, std::span<double> totals) const {
    const auto products = scratch.products.resize(padded(tables.labels), tables.labels);
    outer_products(D(), left, right, products);
    for (std::size_t k = 0; k < totals.size(); ++k) {
      totals[k] += tables.weights[k] * products[tables.moves[k].from][tables.moves[k].to];
    }
  }
};

/// Shared edges as one weight for all moves plus a correction for each listed one.
template <class D>
struct SparseStep : DenseStep<D> {
  using Real = hn::TFromD<D>;
  using DenseStep<D>::tables;
  using DenseStep<D>::scratch;

  template <class Emit>
  HWY_INLINE void forward(const Real* previous, const Emit& emit) const {
    walk<&Move::from, &Move::to>(previous, emit);
  }
  template <class Emit>
  HWY_INLINE void backward(const Real* next, const Emit& emit) const {
    walk<&Move::to, &Move::from>(next, emit);
  }

  void add_totals(Rows<const Real> left, Rows<const Real> right, std::span<double> totals) const {
    // With positions in the lanes, each move is one dot product.
    const hn::CappedTag<Real, 16> d;
    const std::size_t positions = std::max<std::size_t>(left.rows(), 16);
    const auto by_label = scratch.products.assign(2 * tables.labels, positions, 0);
    for (std::size_t t = 0; t < left.rows(); ++t) {
      for (std::size_t i = 0; i < tables.labels; ++i) {
        by_label[2 * i][t] = left[t][i];
        by_label[2 * i + 1][t] = right[t][i];
      }
    }
    for (std::size_t k = 0; k < totals.size(); ++k) {
      const Real* from = by_label[2 * tables.moves[k].from];
      const Real* to = by_label[2 * tables.moves[k].to + 1];
      auto sum = hn::Zero(d);
      for (std::size_t t = 0; t < left.rows(); t += hn::Lanes(d)) {
        sum = hn::MulAdd(hn::Load(d, from + t), hn::Load(d, to + t), sum);
      }
      totals[k] += tables.weights[k] * sum_of(d, sum);
    }
  }

  template <Label Move::*source, Label Move::*target, class Emit>
  HWY_INLINE void walk(const Real* HWY_RESTRICT in, const Emit& emit) const {
    const D d;
    const std::size_t labels = tables.labels;
    const Real rest = tables.rest_weight;
    Real* HWY_RESTRICT out = scratch.transposed.resize(1, labels).data();
    auto total = hn::Zero(d);
    for (std::size_t j = 0; j < labels; j += hn::Lanes(d)) {
      total = hn::Add(total, hn::Load(d, in + j));
      hn::Store(hn::Zero(d), d, out + j);
    }
    const Real* HWY_RESTRICT weights = tables.weights.data();
    for (const Move move : tables.moves)
      out[move.*target] += in[move.*source] * (*weights++ - rest);
    const auto all = hn::Set(d, rest * sum_of(d, total));
    for (std::size_t j = 0; j < labels; j += hn::Lanes(d)) {
      const auto sum = hn::Add(all, hn::Load(d, out + j));
      emit(j, hn::IfThenElseZero(hn::FirstN(d, std::min(labels - j, hn::Lanes(d))), sum));
    }
  }
};

/// Shared edges as full matrices, in which each position's terms are put and then taken out again.
template <class D>
class PatchedStep : public DenseStep<D> {
  using Real = hn::TFromD<D>;
  using DenseStep<D>::tables;
  using DenseStep<D>::scratch;

 public:
  PatchedStep(const Lattice<Real>& lattice, Workspace<Real>& workspace)
      : DenseStep<D>{lattice.edges->tables(), workspace}, lattice_(lattice) {
    const std::size_t labels = tables.labels;
    const std::size_t rows = (labels + 3) / 4 * 4;
    const auto all = scratch.patched.assign(3 * rows, labels, 0);
    forward_ = all.slice(0, rows);
    backward_ = all.slice(rows, 2 * rows);
    extra_ = all.slice(2 * rows, 3 * rows);
    for (std::size_t i = 0; i < labels; ++i) {
      for (Real* row : {forward_[i], backward_[i]}) std::fill_n(row, labels, tables.rest_weight);
    }
    for (std::size_t k = 0; const auto [from, to] : tables.moves)
      forward_[from][to] = backward_[to][from] = tables.weights[k++];

    const std::size_t count = lattice.terms.scores.size();
    const auto factors = scratch.factors.resize(1, std::max<std::size_t>(count, 16));
    std::ranges::copy(lattice.terms.scores, factors.data());
    factors_ = factors.data();
    exponentiate(hn::CappedTag<Real, 16>(), Rows<const Real>(factors_, 1, count), Real{0}, factors);
    scratch.unpatched.resize(count);
    const Real slack = (Scaling<Real>::widest_range - (tables.high - tables.low)) / 2;
    low_ = std::exp(tables.low - slack - tables.shift);
    high_ = std::exp(tables.high + slack - tables.shift);
    in_range_ = std::ranges::all_of(lattice.terms.scores, [](Real score) {
      return std::abs(score) < Scaling<Real>::widest_range;
    });
  }

  std::optional<Real> move_to(std::size_t t) {
    const Move* moves = lattice_.terms.moves.data();
    const Rows<Real> forward = forward_;
    const Rows<Real> backward = backward_;
    Real* before = scratch.unpatched.data();
    for (std::size_t k = last_; k-- > first_;)
      forward[moves[k].from][moves[k].to] = backward[moves[k].to][moves[k].from] = before[k];
    first_ = lattice_.terms.first[t];
    last_ = lattice_.terms.first[t + 1];
    for (std::size_t k = first_; k < last_; ++k) {
      before[k] = forward[moves[k].from][moves[k].to];
      forward[moves[k].from][moves[k].to] = before[k] * factors_[k];
    }
    bool sound = in_range_;
    for (std::size_t k = first_; k < last_; ++k) {
      const Real weight = forward[moves[k].from][moves[k].to];
      const Real shared = std::exchange(backward[moves[k].to][moves[k].from], weight);
      sound &= (weight >= shared * least_share_) & (weight <= high_) &
               ((weight >= low_) | (shared == 0));
    }
    return sound ? std::optional(tables.shift) : std::nullopt;
  }

  template <class Emit>
  HWY_INLINE void forward(const Real* previous, const Emit& emit) const {
    multiply(D(), previous, Rows<const Real>(forward_), emit);
  }
  template <class Emit>
  HWY_INLINE void backward(const Real* next, const Emit& emit) const {
    multiply(D(), next, Rows<const Real>(backward_), emit);
  }

  /// Notes what the terms add to the totals, which are otherwise made with the shared weights.
  void report(std::size_t t, const Real* left, const Real* right, const Marginals<Real>& out) {
    for (std::size_t k = first_; k < last_; ++k) {
      const auto [from, to] = lattice_.terms.moves[k];
      const Real ends = left[from] * right[to];
      extra_[from][to] += ends * scratch.unpatched[k] * (factors_[k] - 1);
      if (!out.terms.empty()) out.terms[k] = ends * forward_[from][to];
    }
    if (t % 256 == 0) add_extra(out.totals);
  }

  void add_totals(Rows<const Real> left, Rows<const Real> right, std::span<double> totals) {
    DenseStep<D>::add_totals(left, right, totals);
    add_extra(totals);
  }

 private:
  void add_extra(std::span<double> totals) {
    for (std::size_t k = 0; k < totals.size(); ++k)
      totals[k] += std::exchange(extra_[tables.moves[k].from][tables.moves[k].to], 0);
  }

  const Lattice<Real>& lattice_;
  Rows<Real> forward_, backward_, extra_;
  const Real* factors_;
  std::size_t first_ = 0, last_ = 0;  ///< The terms that are in the matrices.
  Real low_, high_;                   ///< Weights between these can be scaled.
  Real least_share_ = std::exp(-Scaling<Real>::deepest_dip);
  bool in_range_;
};

/// Edges made anew for each position, in `scratch.edge`.
template <class D>
struct PositionStep {
  using Real = hn::TFromD<D>;
  const Lattice<Real>& lattice;
  Workspace<Real>& scratch;
  bool seen_zeros = false;

  std::optional<Real> move_to(std::size_t t) {
    const std::size_t labels = lattice.node.columns();
    const Rows<const Real> scores = edges_into(lattice, t, scratch.products);
    const auto range = range_of(D(), scores);
    seen_zeros |= range.has_zeros;
    if (!range.scalable()) return std::nullopt;
    const auto weights = scratch.edge.resize(labels + 3, labels);
    std::ranges::fill(weights.slice(labels, labels + 3).flat(), 0);
    exponentiate(D(), scores, range.shift(), weights);
    return range.shift();
  }
  [[nodiscard]] bool has_zeros() const { return seen_zeros; }

  template <class Emit>
  HWY_INLINE void forward(const Real* previous, const Emit& emit) const {
    multiply(D(), previous, std::as_const(scratch.edge).view(), emit);
  }
  template <class Emit>
  HWY_INLINE void backward(const Real* next, const Emit& emit) const {
    const D d;
    const std::size_t labels = lattice.node.columns();
    Real* out = scratch.transposed.assign(1, labels, 0).data();
    for (std::size_t i = 0; i < labels; ++i) {
      auto sum = hn::Zero(d);
      for (std::size_t j = 0; j < labels; j += hn::Lanes(d)) {
        sum = hn::MulAdd(hn::Load(d, scratch.edge[i] + j), hn::Load(d, next + j), sum);
      }
      out[i] = sum_of(d, sum);
    }
    for (std::size_t j = 0; j < labels; j += hn::Lanes(d)) emit(j, hn::Load(d, out + j));
  }

  /// Turns the weights into edge marginals and hands them on: W[i][j] *= left[i] * right[j].
  void report(std::size_t t, const Real* left, const Real* right,
              const Marginals<Real>& out) const {
    const D d;
    const auto edge = scratch.edge.view().slice(0, lattice.node.columns());
    for (std::size_t i = 0; i < edge.rows(); ++i) {
      for (std::size_t j = 0; j < edge.columns(); j += hn::Lanes(d)) {
        const auto weighted = hn::Mul(hn::Load(d, edge[i] + j), hn::Load(d, right + j));
        hn::Store(hn::Mul(weighted, hn::Set(d, left[i])), d, edge[i] + j);
      }
    }
    report_edge<Real>(lattice, t, edge, out);
  }
};

}  // namespace markova::chain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
