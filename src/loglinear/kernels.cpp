#include "loglinear/kernels.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loglinear/kernels.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace markova::loglinear::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// Calls `kernel(vectors, flag)` with `flag` known at compile time.
template <class Kernel>
HWY_INLINE auto with_lanes_and(bool flag, std::size_t labels, const Kernel& kernel) {
  return with_lanes<float>(labels, [&](auto d) HWY_ATTR {
    return flag ? kernel(d, std::true_type()) : kernel(d, std::false_type());
  });
}

/// Zeroes the lanes that are no feature, in the vector at `place` of the dense rows.
template <class D>
HWY_INLINE hn::Vec<D> masked(D d, const std::uint8_t* masks, std::size_t place, hn::Vec<D> x) {
  alignas(64) static constexpr std::uint32_t lane_bits[16] = {
      1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
  const hn::RebindToUnsigned<D> bits;
  std::uint32_t word = 0;
  std::memcpy(&word, masks + place / 8, sizeof word);
  if constexpr (hn::MaxLanes(d) < 8) word >>= place % 8;
  const auto wanted = hn::TestBit(hn::Set(bits, word), hn::Load(bits, lane_bits));
  return hn::IfThenElseZero(hn::RebindMask(d, wanted), x);
}

void copy_weights(Weights weights, std::span<float> out) {
  const hn::ScalableTag<float> d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= out.size(); i += hn::Lanes(d)) {
    const auto shrunk = shrink(d, hn::LoadU(d, weights.values + i), weights.threshold);
    hn::StoreU(hn::Mul(shrunk, hn::Set(d, weights.scale)), d, out.data() + i);
  }
  for (; i < out.size(); ++i) out[i] = weights[i];
}

template <bool plain, class D>
HWY_INLINE void score_rows(D d, const Layout& layout, const features::TokenLists<Id>& rows,
                           std::size_t first, Weights weights, Rows<float> node) {
  constexpr std::size_t lanes = hn::MaxLanes(d);
  const std::size_t stride = layout.stride;
  const Id* ids = rows.items.data();
  const float* values = rows.values.empty() ? nullptr : rows.values.data();
  for_each_panel<4>(d, layout.labels, [&](auto vectors, std::size_t column) HWY_ATTR {
    const float* base = weights.values + layout.dense_start + column;
    for (std::size_t t = 0, k = rows.first[first]; t < node.rows(); ++t) {
      hn::Vec<D> sums[vectors];
      MARKOVA_UNROLL
      for (auto& sum : sums) sum = hn::Zero(d);
      for (const std::size_t end = rows.first[first + t + 1]; k < end; ++k) {
        const float* row = base + ids[k] * stride;
        MARKOVA_UNROLL
        for (std::size_t v = 0; v < vectors.value; ++v) {
          const auto stored = hn::Load(d, row + v * lanes);
          sums[v] = plain ? hn::Add(sums[v], stored)
                          : hn::MulAdd(shrink(d, stored, weights.threshold),
                                       hn::Set(d, values ? values[k] : 1), sums[v]);
        }
      }
      MARKOVA_UNROLL
      for (std::size_t v = 0; v < vectors.value; ++v) {
        hn::Store(hn::Mul(sums[v], hn::Set(d, weights.scale)), d, node[t] + column + v * lanes);
      }
    }
  });
}

void score_nodes(const Layout& layout, const Entries& entries, std::size_t first, Weights weights,
                 Rows<float> node) {
  const auto& links = entries.links;
  const std::size_t begin = links.first[first];
  const std::size_t end = links.first[first + node.rows()];
  const bool plain = weights.threshold == 0 && entries.rows.values.empty();
  with_lanes_and(plain, layout.labels, [&](auto d, auto flag) HWY_ATTR {
    score_rows<flag>(d, layout, entries.rows, first, weights, node);
  });
  const auto origin = static_cast<std::uint32_t>(first * layout.stride);
  float* scores = node.data();
  if (plain && weights.scale == 1 && links.values.empty()) {
    for (const Link link : std::span(links.items).subspan(begin, end - begin)) {
      scores[link.slot - origin] += weights.values[link.weight];
    }
    return;
  }
  for (std::size_t k = begin; k < end; ++k) {
    scores[links.items[k].slot - origin] += links.value(k) * weights[links.items[k].weight];
  }
}

void spread(const float* table, std::span<const Id> cells, std::ptrdiff_t first,
            std::span<const int> offsets, Rows<float> node) {
  const std::size_t stride = node.stride();
  const std::size_t width = offsets.size() * stride;
  with_lanes<float>(node.columns(), [&](auto d) HWY_ATTR {
    for (std::size_t k = 0; k < cells.size(); ++k) {
      const float* ahead = table + cells[std::min(k + 3, cells.size() - 1)] * width;
      for (std::size_t j = 0; j < width; j += 16) __builtin_prefetch(ahead + j);
      const float* row = table + cells[k] * width;
      for (const int offset : offsets) {
        if (const std::size_t t = first + k - offset; t < node.rows()) {
          float* scores = node[t];
          for (std::size_t j = 0; j < node.columns(); j += hn::Lanes(d))
            hn::Store(hn::Add(hn::Load(d, scores + j), hn::Load(d, row + j)), d, scores + j);
        }
        row += stride;
      }
    }
  });
}

double softmax(Rows<const float> scores, Rows<float> probabilities) {
  [[maybe_unused]] const FlushDenormals flush;
  constexpr float none = -std::numeric_limits<float>::infinity();
  const std::size_t labels = scores.columns();
  double total = 0;
  with_lanes<float>(labels, [&](auto d) HWY_ATTR {
    for (std::size_t t = 0; t < scores.rows(); ++t) {
      auto top = hn::Set(d, none);
      for (std::size_t j = 0; j < labels; j += hn::Lanes(d))
        top = hn::Max(top, load_or(d, scores[t], j, labels, none));
      top = top_of(d, top);
      auto sum = hn::Zero(d);
      for (std::size_t j = 0; j < labels; j += hn::Lanes(d)) {
        const auto weight = exp_of(d, hn::Sub(load_or(d, scores[t], j, labels, none), top));
        hn::Store(weight, d, probabilities[t] + j);
        sum = hn::Add(sum, weight);
      }
      const float normaliser = sum_of(d, sum);
      total += double{hn::GetLane(top)} + std::log(normaliser);
      for (std::size_t j = 0; j < labels; j += hn::Lanes(d)) {
        hn::Store(hn::Mul(hn::Load(d, probabilities[t] + j), hn::Set(d, 1 / normaliser)), d,
                  probabilities[t] + j);
      }
    }
  });
  return total;
}

/// Calls `visit(attribute, column, vector of v's terms)` for the dense rows of each token in turn.
template <class D, class Visit>
HWY_INLINE void for_each_row(D d, const Direction& v, float factor, const Visit& visit) {
  constexpr std::size_t lanes = hn::MaxLanes(d);
  const auto& rows = v.entries.rows;
  const Id* ids = rows.items.data();
  const float* values = rows.values.empty() ? nullptr : rows.values.data();
  const std::uint32_t* first = rows.first.data() + v.first;
  const std::uint8_t* masks = v.masks;
  const std::size_t stride = v.layout.stride;
  for_each_panel<4>(d, v.layout.labels, [&](auto vectors, std::size_t column) HWY_ATTR {
    for (const std::size_t t : v.tokens) {
      hn::Vec<D> change[vectors];
      MARKOVA_UNROLL
      for (std::size_t i = 0; i < vectors.value; ++i) {
        change[i] = hn::Mul(hn::Load(d, v.change[t] + column + i * lanes), hn::Set(d, factor));
      }
      for (std::size_t k = first[t], end = first[t + 1]; k < end; ++k) {
        const Id id = ids[k];
        const std::size_t place = id * stride + column;
        MARKOVA_UNROLL
        for (std::size_t i = 0; i < vectors.value; ++i) {
          auto term = values ? hn::Mul(change[i], hn::Set(d, values[k])) : change[i];
          if (masks) term = masked(d, masks, place + i * lanes, term);
          visit(id, column + i * lanes, term, i);
        }
      }
    }
  });
}

/// Calls `visit(index, term of v)` for the sparse features of each token in turn.
template <class Visit>
HWY_INLINE void for_each_link(const Direction& v, const Visit& visit) {
  const auto& links = v.entries.links;
  const Link* items = links.items.data();
  const float* values = links.values.empty() ? nullptr : links.values.data();
  const std::uint32_t* first = links.first.data() + v.first;
  const float* change = v.change.data();
  const auto origin = static_cast<std::uint32_t>(v.first * v.layout.stride);
  const auto sweep = [&](std::size_t begin, std::size_t end) {
    for (std::size_t k = begin; k < end; ++k) {
      visit(items[k].weight, change[items[k].slot - origin] * (values ? values[k] : 1));
    }
  };
  if (v.tokens.size() == v.change.rows()) return sweep(first[0], first[v.tokens.size()]);
  for (const std::size_t t : v.tokens) sweep(first[t], first[t + 1]);
}

void add(const Direction& v, float factor, Boost boost, float* target) {
  [[maybe_unused]] const FlushDenormals flush;
  const std::size_t stride = v.layout.stride;
  float* rows = target + v.layout.dense_start;
  const float factors[2] = {1, boost.factor};
  with_lanes_and(boost.factor != 1, v.layout.labels, [&](auto d, auto boosted) HWY_ATTR {
    for_each_row(d, v, factor, [=](Id id, std::size_t column, auto term, std::size_t) HWY_ATTR {
      float* place = rows + id * stride + column;
      if (boosted) term = hn::Mul(term, hn::Set(d, factors[id < boost.rows]));
      hn::Store(hn::Add(hn::Load(d, place), term), d, place);
    });
  });
  for_each_link(v, [=](std::uint32_t index, float term) {
    target[index] += factor * factors[index < boost.links] * term;
  });
}

// |v|^2 grows by term * (2 * (what the feature has so far) + term) with each term.
double squared_norm(const Direction& v, Boost boost, Buffer<float>& sketch) {
  [[maybe_unused]] const FlushDenormals flush;
  const std::size_t stride = v.layout.stride;
  const std::size_t tokens = v.change.rows();
  const auto buckets = [&](const auto& lists, std::size_t most) {
    const std::size_t all = lists.first[v.first + tokens] - lists.first[v.first];
    return std::bit_ceil(std::min(most, 2 * all * v.tokens.size() / tokens + 32));
  };
  const std::size_t row_buckets = buckets(v.entries.rows, v.layout.dense);
  const std::size_t link_buckets = 4 * buckets(v.entries.links, v.layout.node.targets.size());
  if (const std::size_t size = row_buckets * stride + link_buckets; sketch.size() < size) {
    sketch.assign(size, 0);
  }
  float* rows = sketch.data();
  float* links = rows + row_buckets * stride;
  const float factors[2] = {1, boost.factor};

  float norm =
      with_lanes_and(boost.factor != 1, v.layout.labels, [&](auto d, auto boosted) HWY_ATTR {
        hn::Vec<decltype(d)> sums[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
        for_each_row(d, v, 1, [&](Id id, std::size_t column, auto term, std::size_t i) HWY_ATTR {
          float* place = rows + (id & (row_buckets - 1)) * stride + column;
          const auto before = hn::Load(d, place);
          const auto after = hn::Add(before, term);
          hn::Store(after, d, place);
          if (boosted) term = hn::Mul(term, hn::Set(d, factors[id < boost.rows]));
          sums[i] = hn::MulAdd(term, hn::Add(before, after), sums[i]);
        });
        Direction bare = v;
        bare.masks = nullptr;
        for_each_row(d, bare, 1, [=](Id id, std::size_t column, auto, std::size_t) HWY_ATTR {
          hn::Store(hn::Zero(d), d, rows + (id & (row_buckets - 1)) * stride + column);
        });
        return sum_of(d, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
      });
  for_each_link(v, [&](std::uint32_t index, float term) {
    float& place = links[index & (link_buckets - 1)];
    norm += factors[index < boost.links] * term * (2 * place + term);
    place += term;
  });
  std::fill_n(links, link_buckets, 0);
  return std::max(norm, 0.0F);
}

// (a - b) * (log a - log b) = (a - b)^2 / (the logarithmic mean of a and b), and that mean is
// close to two thirds of the geometric plus one third of the arithmetic mean (Carlson 1972).
void compare(const float* old, Rows<float> fresh, float* divergences) {
  [[maybe_unused]] const FlushDenormals flush;
  const std::size_t columns = fresh.columns();
  with_lanes<float>(columns, [&](auto d) HWY_ATTR {
    for (std::size_t t = 0; t < fresh.rows(); ++t, old += columns) {
      auto sum = hn::Zero(d);
      for (std::size_t j = 0; j < columns; j += hn::Lanes(d)) {
        const auto inside = hn::FirstN(d, std::min(columns - j, hn::Lanes(d)));
        const auto a = hn::IfThenElseZero(inside, hn::LoadU(d, old + j));
        const auto b = hn::IfThenElseZero(inside, hn::Load(d, fresh[t] + j));
        const auto change = hn::Sub(a, b);
        const auto ends = hn::Add(hn::Add(hn::Abs(a), b), hn::Set(d, 1e-12F));
        const auto mean = hn::MulAdd(hn::Sqrt(hn::Abs(hn::Mul(a, b))), hn::Set(d, 4), ends);
        sum = hn::MulAdd(change, hn::Div(change, mean), sum);
        hn::Store(change, d, fresh[t] + j);
      }
      for (std::size_t j = (columns + hn::Lanes(d) - 1) / hn::Lanes(d) * hn::Lanes(d);
           j < fresh.stride(); j += hn::Lanes(d)) {
        hn::Store(hn::Zero(d), d, fresh[t] + j);
      }
      divergences[t] = 6 * sum_of(d, sum);
    }
  });
}

void move_rows(float* old, float factor, Rows<const float> change,
               std::span<const std::uint32_t> tokens) {
  [[maybe_unused]] const FlushDenormals flush;
  const std::size_t columns = change.columns();
  with_lanes<float>(columns, [&](auto d) HWY_ATTR {
    for (const std::size_t t : tokens) {
      float* row = old + t * columns;
      for (std::size_t j = 0; j < columns; j += hn::Lanes(d)) {
        const auto step = hn::Load(d, change[t] + j);
        hn::StoreU(hn::NegMulAdd(hn::Set(d, factor), step, hn::LoadU(d, row + j)), d, row + j);
      }
    }
  });
}

}  // namespace markova::loglinear::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace markova::loglinear {

HWY_EXPORT(copy_weights);
HWY_EXPORT(score_nodes);
HWY_EXPORT(spread);
HWY_EXPORT(softmax);
HWY_EXPORT(add);
HWY_EXPORT(squared_norm);
HWY_EXPORT(compare);
HWY_EXPORT(move_rows);

void Weights::copy_to(std::span<float> out) const {
  HWY_DYNAMIC_DISPATCH(copy_weights)(*this, out);
}

void score_nodes(const Layout& layout, const Entries& entries, std::size_t first, Weights weights,
                 Rows<float> node) {
  HWY_DYNAMIC_DISPATCH(score_nodes)(layout, entries, first, weights, node);
}

void spread(const float* table, std::span<const Id> cells, std::ptrdiff_t first,
            std::span<const int> offsets, Rows<float> node) {
  HWY_DYNAMIC_DISPATCH(spread)(table, cells, first, offsets, node);
}

double softmax(Rows<const float> scores, Rows<float> probabilities) {
  return HWY_DYNAMIC_DISPATCH(softmax)(scores, probabilities);
}

void add(const Direction& v, float factor, Boost boost, float* target) {
  HWY_DYNAMIC_DISPATCH(add)(v, factor, boost, target);
}

double squared_norm(const Direction& v, Boost boost, Buffer<float>& sketch) {
  return HWY_DYNAMIC_DISPATCH(squared_norm)(v, boost, sketch);
}

void compare(const float* old, Rows<float> fresh, float* divergences) {
  HWY_DYNAMIC_DISPATCH(compare)(old, fresh, divergences);
}

void move_rows(float* old, float factor, Rows<const float> change,
               std::span<const std::uint32_t> tokens) {
  HWY_DYNAMIC_DISPATCH(move_rows)(old, factor, change, tokens);
}

}  // namespace markova::loglinear
#endif
