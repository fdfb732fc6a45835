#include <bit>
#include <cassert>

#include "base/simd.hpp"

#include "chain/tables.hpp"
#include "chain/viterbi.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "chain/viterbi.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::chain::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// best[t][j] = node[t][j] + max_i (best[t-1][i] + edge[i][j]) - top[t-1]
// top[t]     = max_j best[t][j]
// Taking off `top` keeps `float` exact enough at any length. No back pointers are kept: the way
// back looks for the one predecessor it needs, which halves the work of the way forward.
template <class D>
class Viterbi {
  using Real = hn::TFromD<D>;
  static constexpr D d{};
  static constexpr std::size_t lanes = hn::MaxLanes(d);
  static constexpr Real none = forbidden<Real>;

 public:
  Viterbi(const Lattice<Real>& lattice, Workspace<Real>& scratch)
      : lattice_(lattice),
        tables_(lattice.edges->tables()),
        scratch_(scratch),
        labels_(tables_.labels),
        best_(scratch.forward.resize(lattice.node.rows(), labels_)),
        spare_(scratch.rows.resize(2, labels_)) {
    scratch.survivors.resize(labels_);
  }

  std::optional<double> run(std::span<Label> path) {
    double score = 0;
    const bool found = all_sequences(lattice_, [&](std::size_t first, std::size_t last) HWY_ATTR {
      score += forward(first, last);
      if (!(score > none)) return false;
      path[last - 1] = best_label(best_[last - 1], nullptr);
      for (std::size_t t = last - 1; t > first; --t) {
        path[t - 1] = best_label(best_[t - 1],
                                 moves_at(lattice_, t, path[t], true, scratch_.edge, spare_[1]));
      }
      return true;
    });
    return found ? std::optional(score) : std::nullopt;
  }

 private:
  double forward(std::size_t first, std::size_t last) {
    const std::size_t labels = labels_;
    double score = 0;
    auto top = hn::Zero(d);
    for (std::size_t t = first; t < last; ++t) {
      const Real* node = node_row(lattice_, t, first, last, spare_[0]);
      Real* best = best_[t];
      auto highest = hn::Set(d, none);
      const auto emit = [&](std::size_t j, hn::Vec<D> reached) HWY_ATTR {
        const auto value = hn::Add(hn::Sub(reached, top), load_or(d, node, j, labels, none));
        hn::Store(value, d, best + j);
        highest = hn::Max(highest, value);
      };
      if (t == first) {
        for (std::size_t j = 0; j < labels; j += lanes) emit(j, top);
      } else {
        step(t, emit);
      }
      top = top_of(d, highest);
      if (hn::GetLane(top) == none) return none;
      score += hn::GetLane(top);
    }
    return score;
  }

  template <class Emit>
  HWY_INLINE void step(std::size_t t, const Emit& emit) {
    constexpr std::size_t most_unpruned = 32;
    const Real* previous = best_[t - 1];
    const bool adjusted = lattice_.edges_vary();
    if (adjusted || labels_ <= most_unpruned) {
      const Rows<const Real> edge =
          adjusted ? edges_into(lattice_, t, scratch_.edge) : tables_.leaving.dense.view();
      relax(
          previous, edge, labels_, [](std::size_t k) { return k; }, emit);
      return;
    }
    const Label* survivors = scratch_.survivors.data();
    const std::size_t count = prune(previous);
    if (tables_.leaving.dense.rows() > 0 && tables_.rest != none) {
      relax(
          previous, tables_.leaving.dense.view(), count,
          [survivors](std::size_t k) { return survivors[k]; }, emit);
      return;
    }
    Real* reached = best_[t];
    std::fill_n(reached, best_.stride(), none);
    for (const std::size_t i : std::span(survivors, count)) relax_listed(previous[i], i, reached);
    for (std::size_t j = 0; j < labels_; j += lanes) emit(j, hn::Load(d, reached + j));
  }

  /// Emits the maximum of previous[i] + edge[i][j] over i = source(0), ..., source(count - 1).
  template <class Source, class Emit>
  HWY_INLINE void relax(const Real* previous, Rows<const Real> edge, std::size_t count,
                        const Source& source, const Emit& emit) const {
    for_each_panel<4>(d, labels_, [&](auto vectors, std::size_t column) HWY_ATTR {
      hn::Vec<D> tops[vectors];
      MARKOVA_UNROLL
      for (auto& top : tops) top = hn::Set(d, none);
      for (std::size_t k = 0; k < count; k += 2) {
        const std::size_t one = source(k);
        const std::size_t two = source(std::min(k + 1, count - 1));
        MARKOVA_UNROLL
        for (std::size_t v = 0; v < vectors.value; ++v) {
          const std::size_t j = column + v * lanes;
          const auto a = hn::Add(hn::Set(d, previous[one]), hn::Load(d, edge[one] + j));
          const auto b = hn::Add(hn::Set(d, previous[two]), hn::Load(d, edge[two] + j));
          tops[v] = hn::Max(tops[v], hn::Max(a, b));
        }
      }
      MARKOVA_UNROLL
      for (std::size_t v = 0; v < vectors.value; ++v) emit(column + v * lanes, tops[v]);
    });
  }

  void relax_listed(Real previous, std::size_t i, Real* reached) const {
    if (tables_.rest == none) {
      for (std::size_t k = tables_.leaving.first[i]; k < tables_.leaving.first[i + 1]; ++k) {
        Real& top = reached[tables_.moves[k].to];
        top = std::max(top, previous + tables_.scores[k]);
      }
      return;
    }
    const Real* edge = tables_.row(tables_.leaving, i, spare_[1]);
    for (std::size_t j = 0; j < labels_; j += lanes) {
      const auto value = hn::Add(hn::Set(d, previous), hn::Load(d, edge + j));
      hn::Store(hn::Max(value, hn::Load(d, reached + j)), d, reached + j);
    }
  }

  /// Lists the labels that can still win: exactly, since a label whose best move falls short of
  /// another label's worst move is the best predecessor of none.
  std::size_t prune(const Real* previous) {
    const Real* high = tables_.bounds[0];
    const Real* low = tables_.bounds[1];
    auto bar = hn::Set(d, std::numeric_limits<Real>::lowest());
    for (std::size_t j = 0; j < labels_; j += lanes) {
      bar = hn::Max(bar, hn::Add(hn::Load(d, previous + j), hn::Load(d, low + j)));
    }
    bar = top_of(d, bar);
    Label* survivors = scratch_.survivors.data();
    std::size_t count = 0;
    for (std::size_t base = 0; base < labels_; base += 64) {
      std::uint64_t alive = 0;
      for (std::size_t j = base; j < std::min(base + 64, labels_); j += lanes) {
        const auto reach = hn::Add(hn::Load(d, previous + j), hn::Load(d, high + j));
        alive |= bits_of(d, hn::Ge(reach, bar)) << (j - base);
      }
      for (; alive != 0; alive &= alive - 1) survivors[count++] = base + std::countr_zero(alive);
    }
    return count;
  }

  /// The lowest j with the highest best[j] + edge[j]; `edge` may be null.
  Label best_label(const Real* best, const Real* edge) const {
    const auto at = [&](std::size_t j) HWY_ATTR {
      const auto value = hn::Load(d, best + j);
      return edge ? hn::Add(value, load_or(d, edge, j, labels_, Real{0})) : value;
    };
    auto top = at(0);
    for (std::size_t j = lanes; j < labels_; j += lanes) top = hn::Max(top, at(j));
    top = top_of(d, top);
    for (std::size_t base = 0; base < labels_; base += 64) {
      std::uint64_t equal = 0;
      for (std::size_t j = base; j < std::min(base + 64, labels_); j += lanes) {
        equal |= bits_of(d, hn::Eq(at(j), top)) << (j - base);
      }
      if (equal != 0) return base + std::countr_zero(equal);
    }
    return 0;
  }

  const Lattice<Real>& lattice_;
  const EdgeTables<Real>& tables_;
  Workspace<Real>& scratch_;
  std::size_t labels_;
  Rows<Real> best_, spare_;
};

template <class Real>
std::optional<double> best_path(const Lattice<Real>& lattice, std::span<Label> path,
                                Workspace<Real>& scratch) {
  return with_lanes<Real>(lattice.node.columns(), [&]<class D>(D) HWY_ATTR {
    return Viterbi<D>(lattice, scratch).run(path);
  });
}

std::optional<double> best_float(const Lattice<float>& lattice, std::span<Label> path,
                                 Workspace<float>& scratch) {
  return best_path(lattice, path, scratch);
}
std::optional<double> best_double(const Lattice<double>& lattice, std::span<Label> path,
                                  Workspace<double>& scratch) {
  return best_path(lattice, path, scratch);
}

}  // namespace markova::chain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::chain {

HWY_EXPORT(best_float);
HWY_EXPORT(best_double);

template <std::floating_point Real>
std::optional<double> viterbi_with_table(const Lattice<Real>& lattice, std::span<Label> path,
                                         Workspace<Real>& scratch) {
  assert(lattice.edges->tables().use != Use::sums && path.size() == lattice.node.rows());
  if constexpr (std::is_same_v<Real, float>) {
    return HWY_DYNAMIC_DISPATCH(best_float)(lattice, path, scratch);
  } else {
    return HWY_DYNAMIC_DISPATCH(best_double)(lattice, path, scratch);
  }
}

template <std::floating_point Real>
std::optional<double> viterbi(const Lattice<Real>& lattice, std::span<Label> path,
                              Workspace<Real>& scratch) {
  if constexpr (std::is_same_v<Real, float>) {
    if (lattice.node.columns() <= 4 && !lattice.edges_vary()) return viterbi_of_few(lattice, path);
  }
  return viterbi_with_table(lattice, path, scratch);
}

template std::optional<double> viterbi_with_table(const Lattice<float>&, std::span<Label>,
                                                  Workspace<float>&);
template std::optional<double> viterbi_with_table(const Lattice<double>&, std::span<Label>,
                                                  Workspace<double>&);
template std::optional<double> viterbi(const Lattice<float>&, std::span<Label>, Workspace<float>&);
template std::optional<double> viterbi(const Lattice<double>&, std::span<Label>,
                                       Workspace<double>&);

}  // namespace markova::chain
#endif
