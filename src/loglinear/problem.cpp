#include "loglinear/problem.hpp"

#include <atomic>
#include <bit>
#include <numeric>

#include "base/spill.hpp"
#include "loglinear/steps.hpp"
#include "markova/base/random.hpp"

namespace markova::loglinear {
namespace {

using features::LabelSets;

Buffer<Id> inverse(std::span<const Id> order, std::size_t size) {
  Buffer<Id> numbers(size + 1, no_id);  // Never empty, which would mean "as they are".
  for (Id a = 0; a < order.size(); ++a) numbers[order[a]] = a;
  return numbers;
}

/// Finds a move's place in a list.
class MoveIndex {
 public:
  explicit MoveIndex(const Layout& layout) : layout_(layout), rows_(layout.labels) {}

  std::uint32_t operator()(Move move) {
    if (LabelSets::is_set(move.from) || LabelSets::is_set(move.to)) return no_id;
    auto& row = rows_[move.from];
    if (row.empty()) {
      row.assign(layout_.labels, no_id);
      for (auto k = layout_.first_move[move.from]; k < layout_.first_move[move.from + 1]; ++k) {
        row[layout_.moves[k].to] = k;
      }
    }
    return row[move.to];
  }

 private:
  const Layout& layout_;
  std::vector<std::vector<std::uint32_t>> rows_;
};

}  // namespace

Problem::Problem(std::span<const Sample> samples, const Arrangement& arrangement,
                 NodeAndEdge<std::size_t> attributes, std::size_t least_tokens,
                 const Threads& threads, Ranks ranks, Spill* spill)
    : layout(arrangement.layout),
      masks(arrangement.masks.data()),
      frequent(arrangement.frequent),
      ranks(ranks),
      spill(spill),
      shards_(samples.size()) {
  const Buffer<Id> node_numbers = inverse(arrangement.order.node, attributes.node);
  const Buffer<Id> edge_numbers = inverse(arrangement.order.edge, attributes.edge);
  std::atomic<std::size_t> next{0};
  threads.run(std::min(threads.count(), samples.size()), [&](std::size_t) {
    EntryMaker maker;
    for (std::size_t k = 0; (k = next++) < samples.size();) {
      maker.make(layout, samples[k].part->ids, {node_numbers, edge_numbers}, shards_[k].entries);
      fill(shards_[k], samples[k], least_tokens);
      if (spill == nullptr) continue;
      const auto take = [&](auto&... lists) {
        (spill->take(lists.items, lists.values, lists.first), ...);
      };
      take(shards_[k].entries.rows, shards_[k].entries.links, shards_[k].entries.edge_links);
    }
  });
  for (Shard& shard : shards_) {
    for (const Bundle& bundle : std::exchange(shard.bundles, {})) {
      bundles.emplace_back(bundle).shard = &shard - shards_.data();
      tokens += bundle.tokens();
      partial |= bundle.sets != nullptr;
    }
  }
  all_tokens = ranks.total(tokens);
  all_bundles = ranks.total(bundles.size());
  partial = ranks.any(partial);
}

void Problem::fill(Shard& shard, const Sample& sample, std::size_t least_tokens) const {
  const Part& part = *sample.part;
  MoveIndex index_of(layout);
  shard.true_moves = Spill::buffer<std::uint32_t>(spill, part.tokens());
  shard.breaks.reserve(part.sequences());  // Bundles point into it.
  for (std::size_t s = 0; s < part.sequences(); ++s) {
    const std::size_t first = part.first_token[s];
    const std::size_t last = part.first_token[s + 1];
    shard.true_moves[first] = no_id;
    for (std::size_t t = first + 1; t < last; ++t) {
      shard.true_moves[t] = index_of({sample.labels[t - 1], sample.labels[t]});
    }
    Bundle* open = shard.bundles.empty() ? nullptr : &shard.bundles.back();
    if (open && open->tokens() < least_tokens && open->weight == part.weights[s]) {
      shard.breaks.push_back(open->tokens());
      open->breaks = std::span(shard.breaks).last(open->breaks.size() + 1);
      open->last = last;
    } else {
      shard.bundles.push_back({{&shard.entries, first, last},
                               &sample.labels[first],
                               &shard.true_moves[first],
                               part.weights[s]});
    }
    if (std::any_of(&sample.labels[first], &sample.labels[first] + (last - first),
                    LabelSets::is_set))
      shard.bundles.back().sets = sample.sets;
  }
}

Buffer<std::uint32_t> Problem::places_of_features() const {
  Buffer<std::uint32_t> places;
  for (std::size_t k = 0; k < layout.moves.size(); ++k) places.push_back(k);
  for (std::size_t byte = 0; byte * 8 < layout.dense * layout.stride; ++byte) {
    for (unsigned bits = masks[byte]; bits != 0; bits &= bits - 1) {
      places.push_back(layout.dense_start + 8 * byte + std::countr_zero(bits));
    }
  }
  for (std::size_t k = layout.node.start; k < layout.size(); ++k) places.push_back(k);
  return places;
}

std::vector<std::size_t> Problem::cuts(std::span<const std::uint32_t> order,
                                       std::size_t parts) const {
  std::size_t total = 0;
  for (const std::uint32_t b : order) total += bundles[b].tokens();
  std::vector<std::size_t> cuts{0};
  for (std::size_t k = 0, done = 0; cuts.size() < parts; done += bundles[order[k++]].tokens()) {
    const std::size_t middle = k < order.size() ? done + bundles[order[k]].tokens() / 2 : total;
    while (cuts.size() < parts && middle * parts >= total * cuts.size()) cuts.push_back(k);
    if (k == order.size()) break;
  }
  cuts.push_back(order.size());
  return cuts;
}

void Problem::sort_by_window(std::span<std::uint32_t> order, std::size_t pass) const {
  if (windows == 1) return;
  std::vector<std::size_t> window_of(shards_.size());
  for (std::size_t k = 0; k < window_of.size(); ++k) window_of[k] = k % windows;
  Random(pass).shuffle(std::span(window_of));
  std::vector<std::size_t> next(windows + 1);
  for (const std::uint32_t b : order) ++next[window_of[bundles[b].shard] + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (const std::uint32_t b : std::vector(order.begin(), order.end()))
    order[next[window_of[bundles[b].shard]]++] = b;
}

Inference::Inference(const Problem& problem)
    : problem_(problem),
      move_weights_(problem.layout.moves.size()),
      edges_(problem.layout.labels, problem.layout.moves, 0),
      totals_(problem.layout.moves.size()) {
  moves.assign(1, totals_.size(), 0);
  truth_.moves = moves;
}

void Inference::use(Weights weights, chain::Use use) {
  weights_ = weights;
  if (problem_.stepwise && use == chain::Use::sums) return;
  weights.copy_to(move_weights_);
  for (std::size_t k = 0; problem_.ruled_out && k < move_weights_.size(); ++k)
    move_weights_[k] += problem_.ruled_out[k];
  edges_.assign(move_weights_, use);
}

const chain::Lattice<float>& Inference::lattice_of(const Bundle& bundle) {
  lattice_ = &maker_.make(problem_.layout, bundle, weights_, edges_);
  if (problem_.ruled_out) {
    const auto barred = barred_.resize(bundle.tokens(), problem_.layout.labels);
    score_nodes(problem_.layout, *bundle.entries, bundle.first, {problem_.ruled_out}, barred);
    std::ranges::transform(barred.flat(), maker_.node().flat(), maker_.node().data(), std::plus{});
  }
  for (std::size_t t = 0; !problem_.handicaps.empty() && t < bundle.tokens(); ++t) {
    float* scores = maker_.node()[t];
    for (const float handicap : problem_.handicaps) *scores++ -= handicap;
  }
  return *lattice_;
}

const chain::Lattice<float>& Inference::narrowed(const Bundle& bundle) {
  for (std::size_t t = 0; t < bundle.tokens(); ++t) {
    chain::keep_only<float>(bundle.sets->members(bundle.labels[t]),
                            {maker_.node()[t], problem_.layout.labels});
  }
  return *lattice_;
}

double Inference::true_score(const Bundle& bundle) {
  const Rows<float> scores = maker_.node();
  double score = 0;
  for (std::size_t t = 0; t < bundle.tokens(); ++t) {
    const std::uint32_t move = bundle.true_moves[t];
    score += double{scores[t][bundle.labels[t]]} + (move == no_id ? 0 : move_weights_[move]);
  }
  bundle.for_each_edge_link([&](auto, auto, Link link, bool is_true) {
    if (is_true) score += weights_[link.weight];
  });
  return score;
}

double Inference::loss(const Bundle& bundle) {
  if (problem_.stepwise) return expect_stepwise(bundle);
  const double log_z = chain::log_partition(lattice_of(bundle), scratch_);
  return log_z -
         (bundle.sets ? chain::log_partition(narrowed(bundle), scratch_) : true_score(bundle));
}

double Inference::expect(const Bundle& bundle) {
  if (problem_.stepwise) return expect_stepwise(bundle);
  const double log_z = marginals(bundle, lattice_of(bundle), *this);
  return log_z - (bundle.sets ? marginals(bundle, narrowed(bundle), truth_) : true_score(bundle));
}

double Inference::expect_stepwise(const Bundle& bundle) {
  const Layout& layout = problem_.layout;
  const auto for_each_step = [&](const auto& visit) {
    bundle.for_each_sequence([&](std::size_t first, std::size_t last) {
      for (std::size_t t = first + 1; t < last; ++t) visit(t, bundle.labels[t - 1]);
    });
  };
  lattice_of(bundle);
  const Rows<float> scores = maker_.node();
  for_each_step([&](std::size_t t, Label previous) {
    add_moves_from(previous, layout, bundle, t, weights_, scores[t]);
  });
  double loss = softmax(scores, node.resize(bundle.tokens(), layout.labels));
  for (std::size_t t = 0; t < bundle.tokens(); ++t) loss -= scores[t][bundle.labels[t]];

  float* totals = moves.assign(1, layout.moves.size(), 0).data();
  for_each_step([&](std::size_t t, Label previous) {
    const float* chances = node[t];
    for (std::size_t k = layout.first_move[previous]; k < layout.first_move[previous + 1]; ++k)
      totals[k] += chances[layout.moves[k].to];
  });
  edge_links.resize(1, bundle.edge_links());
  bundle.for_each_edge_link([&](auto t, auto k, Link link, bool) {
    const Move move = move_of(link.slot);
    edge_links[0][k] = move.from == bundle.labels[t - 1] ? node[t][move.to] : 0;
  });
  return loss;
}

double Inference::marginals(const Bundle& bundle, const chain::Lattice<float>& lattice,
                            Counts& counts) {
  chain::Marginals<float> out{counts.node.resize(bundle.tokens(), problem_.layout.labels), totals_};
  out.terms = {counts.edge_links.resize(1, bundle.edge_links()).data(), bundle.edge_links()};
  const double log_z = chain::marginals(lattice, out, scratch_);
  std::copy(totals_.begin(), totals_.end(), counts.moves[0]);
  return log_z;
}

double Inference::decode(const Bundle& bundle) {
  path.resize(bundle.tokens());
  const auto best = chain::viterbi<float>(lattice_of(bundle), path, scratch_);
  if (!best) throw Error("the weights have overflowed; scale the attributes' values down");
  return *best - true_score(bundle);
}

void Inference::subtract_truth(const Bundle& bundle) {
  if (bundle.sets) {
    for (const auto counts : {&Counts::node, &Counts::moves, &Counts::edge_links}) {
      const Rows<float> own = (this->*counts).view();
      std::ranges::transform(own.flat(), (truth_.*counts).view().flat(), own.data(), std::minus{});
    }
    return;
  }
  for (std::size_t t = 0; t < bundle.tokens(); ++t) {
    node[t][bundle.labels[t]] -= 1;
    if (bundle.true_moves[t] != no_id) moves[0][bundle.true_moves[t]] -= 1;
  }
  bundle.for_each_edge_link(
      [&](auto, auto k, Link, bool is_true) { edge_links[0][k] -= is_true ? 1 : 0; });
}

Direction Inference::direction(const Bundle& bundle, std::span<const std::uint32_t> tokens,
                               bool masked) const {
  return {problem_.layout, masked ? problem_.masks : nullptr,
          *bundle.entries, bundle.first,
          node.view(),     tokens};
}

void Inference::add_edges(const Bundle& bundle, float factor, float* target, Boost boost) const {
  const float* change = moves[0];
  const float boosted = factor * boost.factor;
  for (std::size_t k = 0; k < totals_.size(); ++k) target[k] += boosted * change[k];
  const Link* links = bundle.entries->edge_links.items.data() + bundle.first_edge_link(0);
  change = edge_links[0];
  for (std::size_t k = 0, count = bundle.edge_links(); k < count; ++k) {
    target[links[k].weight] += (links[k].weight < boost.edge_links ? boosted : factor) * change[k];
  }
}

std::span<const std::uint32_t> Inference::all_tokens(const Bundle& bundle) {
  while (counting_.size() < bundle.tokens()) counting_.push_back(counting_.size());
  return std::span(counting_).first(bundle.tokens());
}

}  // namespace markova::loglinear
