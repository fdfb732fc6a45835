#include "loglinear/problem.hpp"

#include <atomic>
#include <numeric>

namespace markova::loglinear {
namespace {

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
    auto& row = rows_[move.from];
    if (row.empty()) {
      row.assign(layout_.labels, no_id);
      for (const Move& listed :
           std::ranges::equal_range(layout_.moves, move.from, {}, &Move::from)) {
        row[listed.to] = &listed - layout_.moves.data();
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
                 const Threads& threads)
    : layout(arrangement.layout),
      masks(arrangement.masks.data()),
      frequent(arrangement.frequent),
      shards_(samples.size()) {
  const Buffer<Id> node_numbers = inverse(arrangement.order.node, attributes.node);
  const Buffer<Id> edge_numbers = inverse(arrangement.order.edge, attributes.edge);
  std::atomic<std::size_t> next{0};
  threads.run(std::min(threads.count(), samples.size()), [&](std::size_t) {
    EntryMaker maker;
    for (std::size_t k = 0; (k = next++) < samples.size();) {
      maker.make(layout, samples[k].part->ids, {node_numbers, edge_numbers}, shards_[k].entries);
      fill(shards_[k], samples[k], least_tokens);
    }
  });
  for (Shard& shard : shards_) {
    for (const Bundle& bundle : std::exchange(shard.bundles, {})) {
      bundles.push_back(bundle);
      tokens += bundle.tokens();
    }
  }
}

void Problem::fill(Shard& shard, const Sample& sample, std::size_t least_tokens) const {
  const Part& part = *sample.part;
  MoveIndex index_of(layout);
  shard.true_moves.resize(part.tokens());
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
  }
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

Inference::Inference(const Problem& problem)
    : moves(1, problem.layout.moves.size()),
      problem_(problem),
      move_weights_(problem.layout.moves.size()),
      edges_(problem.layout.labels, problem.layout.moves, 0),
      totals_(problem.layout.moves.size()) {}

void Inference::use(Weights weights, chain::Use use) {
  weights_ = weights;
  weights.copy_to(move_weights_);
  edges_.assign(move_weights_, use);
}

const chain::Lattice<float>& Inference::lattice_of(const Bundle& bundle) {
  const auto& lattice = maker_.make(problem_.layout, bundle, weights_, edges_);
  for (std::size_t t = 0; !problem_.margins.empty() && t < bundle.tokens(); ++t) {
    const float margin = problem_.margins[bundle.labels[t]];
    float* scores = maker_.node()[t];
    const float true_score = scores[bundle.labels[t]];
    for (std::size_t j = 0; margin != 0 && j < problem_.layout.labels; ++j) scores[j] += margin;
    scores[bundle.labels[t]] = true_score;
  }
  return lattice;
}

double Inference::true_score(const Bundle& bundle) {
  const Rows<float> scores = maker_.node();
  double score = 0;
  for (std::size_t t = 0; t < bundle.tokens(); ++t) {
    const std::uint32_t move = bundle.true_moves[t];
    score += double{scores[t][bundle.labels[t]]} + (move == no_id ? 0 : move_weights_[move]);
  }
  bundle.for_each_edge_link(problem_.layout.stride, [&](auto, auto, Link link, bool is_true) {
    if (is_true) score += weights_[link.weight];
  });
  return score;
}

double Inference::loss(const Bundle& bundle) {
  const double log_z = chain::log_partition(lattice_of(bundle), scratch_);
  return log_z - true_score(bundle);
}

double Inference::expect(const Bundle& bundle) {
  const auto& lattice = lattice_of(bundle);
  chain::Marginals<float> out{node.resize(bundle.tokens(), problem_.layout.labels), totals_};
  edge_links.resize(1, bundle.edge_links());
  if (lattice.adjust_edges) {
    out.on_edge = [this, &bundle](std::size_t t, Rows<const float> edge) {
      const Link* links = bundle.entries->edge_links.items.data();
      const std::size_t begin = bundle.first_edge_link(0);
      float* marginals = edge_links[0];
      for (auto k = bundle.first_edge_link(t), end = bundle.first_edge_link(t + 1); k < end; ++k) {
        marginals[k - begin] = edge.data()[links[k].slot];
      }
    };
  }
  const double log_z = chain::marginals(lattice, out, scratch_);
  std::copy(totals_.begin(), totals_.end(), moves[0]);
  return log_z - true_score(bundle);
}

double Inference::decode(const Bundle& bundle) {
  path.resize(bundle.tokens());
  const auto best = chain::viterbi<float>(lattice_of(bundle), path, scratch_);
  if (!best) throw Error("the weights have overflowed; scale the attributes' values down");
  return *best - true_score(bundle);
}

void Inference::subtract_truth(const Bundle& bundle) {
  for (std::size_t t = 0; t < bundle.tokens(); ++t) {
    node[t][bundle.labels[t]] -= 1;
    if (bundle.true_moves[t] != no_id) moves[0][bundle.true_moves[t]] -= 1;
  }
  bundle.for_each_edge_link(problem_.layout.stride, [&](auto, auto k, Link, bool is_true) {
    edge_links[0][k] -= is_true ? 1 : 0;
  });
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
