#include "loglinear/features.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/memory.hpp"
#include "base/spill.hpp"

namespace markova::loglinear {
namespace {

/// The attributes of one token, or of the edge into it.
struct Place {
  const Id* ids;
  const float* values;  ///< Null if they are 1, or do not count.
  std::uint32_t count;
  float weight;
};

struct Found {
  Id attribute;
  Target target;
  std::uint32_t occurrences;
  float weight;
};

/// Calls `visit(sample, token, weight, starts)` for each token, in order.
template <class Visit>
void for_each_token(std::span<const Sample> samples, const Visit& visit) {
  for (const Sample& sample : samples) {
    const Part& part = *sample.part;
    for (std::size_t s = 0; s < part.sequences(); ++s) {
      for (std::size_t t = part.first_token[s]; t < part.first_token[s + 1]; ++t) {
        visit(sample, t, part.weights[s], t == part.first_token[s]);
      }
    }
  }
}

Place place_of(const features::TokenLists<Id>& ids, std::size_t token, float weight,
               bool valued = false) {
  const std::size_t first = ids.first[token];
  return {ids.items.data() + first,
          valued && !ids.values.empty() ? ids.values.data() + first : nullptr,
          static_cast<std::uint32_t>(ids.first[token + 1] - first), weight};
}

/// Calls `visit(sample, token, weight, move)` for each move that the labels may make.
template <class Visit>
void for_each_move(std::span<const Sample> samples, const Visit& visit) {
  for_each_token(samples, [&](const Sample& sample, std::size_t t, float weight, bool starts) {
    if (starts) return;
    for (const Label from : sample.sets->members(sample.labels[t - 1])) {
      for (const Label to : sample.sets->members(sample.labels[t]))
        visit(sample, t, weight, Move{from, to});
    }
  });
}

/// Places in the order of their targets, so that one array of counters serves each target in turn.
struct Places {
  std::vector<Target> targets;
  std::vector<std::size_t> first;  ///< Per target, and one past the last.
  Buffer<Place> places;
};

Places node_places(std::span<const Sample> samples, const FeatureChoice& choice) {
  const std::size_t labels = choice.labels;
  Places sorted{std::vector<Target>(labels), std::vector<std::size_t>(labels + 1)};
  std::iota(sorted.targets.begin(), sorted.targets.end(), 0);
  for (const Sample& sample : samples) {
    for (const Label& code : sample.labels) {
      for (const Label label : sample.sets->members(code)) ++sorted.first[label + 1];
    }
  }
  std::partial_sum(sorted.first.begin(), sorted.first.end(), sorted.first.begin());
  sorted.places = Spill::buffer<Place>(choice.spill, sorted.first.back());
  auto next = sorted.first;
  for_each_token(samples, [&](const Sample& sample, std::size_t t, float weight, bool) {
    for (const Label label : sample.sets->members(sample.labels[t])) {
      sorted.places[next[label]++] = place_of(sample.part->ids.node, t, weight, choice.counting);
    }
  });
  return sorted;
}

Places edge_places(std::span<const Sample> samples, const FeatureChoice& choice) {
  std::map<Target, std::size_t> next;
  for_each_move(samples, [&](auto&, auto, auto, Move move) { ++next[target_of(move)]; });
  Places sorted{.first = {0}};
  for (auto& [target, count] : next) {
    sorted.targets.push_back(target);
    const std::size_t first = sorted.first.back();
    sorted.first.push_back(first + std::exchange(count, first));
  }
  sorted.places = Spill::buffer<Place>(choice.spill, sorted.first.back());
  for_each_move(samples, [&](const Sample& sample, std::size_t t, float weight, Move move) {
    sorted.places[next[target_of(move)]++] = place_of(sample.part->ids.edge, t, weight);
  });
  return sorted;
}

/// Counts the pairs of the targets [first, last). A pair's `weight` is its weighted count.
Buffer<Found> count_pairs(const Places& sorted, std::size_t first, std::size_t last,
                          std::size_t attributes) {
  struct Counter {
    std::uint32_t occurrences;
    float extra;  ///< The weighted count less `occurrences`: exact while weights are 1.
  };
  Buffer<Counter> counters(attributes, Counter{0, 0});
  Buffer<Id> seen(attributes + 1);
  Buffer<Found> found;
  for (std::size_t k = first; k < last; ++k) {
    std::size_t distinct = 0;
    for (std::size_t p = sorted.first[k]; p < sorted.first[k + 1]; ++p) {
      __builtin_prefetch(sorted.places[std::min(p + 8, sorted.places.size() - 1)].ids);
      const Place place = sorted.places[p];
      for (const Id id : std::span(place.ids, place.count)) {
        seen[distinct] = id;
        distinct += counters[id].occurrences++ == 0 ? 1 : 0;
      }
      if (place.weight == 1 && !place.values) continue;
      for (std::size_t i = 0; i < place.count; ++i) {
        counters[place.ids[i]].extra += place.weight * (place.values ? place.values[i] : 1) - 1;
      }
    }
    for (const Id id : std::span(seen).first(distinct)) {
      const auto [occurrences, extra] = std::exchange(counters[id], {0, 0});
      found.push_back(
          {id, sorted.targets[k], occurrences, static_cast<float>(occurrences) + extra});
    }
  }
  return found;
}

bool is_frequent(double count, double min_count) {
  return min_count <= 0 || count >= min_count * (1 - 1e-6);
}

void check_count(std::size_t pairs) {
  if (pairs >= no_id) throw Error("there are 2^32 features or more; use fewer templates");
}

/// The pairs of this rank's places, with their weighted counts as weights.
FeatureLists count_all(const Places& sorted, std::size_t attributes, std::size_t most_parts,
                       const Threads& threads) {
  std::vector<Buffer<Found>> found(std::min(most_parts, sorted.places.size() / 10'000 + 1));
  const auto boundary = [&](std::size_t k) {
    const auto middle = sorted.places.size() * k / found.size();
    return std::ranges::lower_bound(sorted.first, middle) - sorted.first.begin();
  };
  threads.run(found.size(), [&](std::size_t k) {
    found[k] = count_pairs(sorted, boundary(k), boundary(k + 1), attributes);
  });

  FeatureLists lists;
  lists.first.assign(attributes + 2, 0);
  lists.occurrences.assign(attributes, 0);
  std::size_t total = 0;
  for (const auto& pairs : found) {
    for (const Found& pair : pairs) {
      lists.occurrences[pair.attribute] += pair.occurrences;
      ++lists.first[pair.attribute + 2];
    }
    total += pairs.size();
  }
  check_count(total);
  std::partial_sum(lists.first.begin(), lists.first.end(), lists.first.begin());
  lists.targets.resize(total);
  lists.weights.resize(total);
  for (const auto& pairs : found) {
    for (const Found& pair : pairs) {
      const std::size_t k = lists.first[pair.attribute + 1]++;
      lists.targets[k] = pair.target;
      lists.weights[k] = pair.weight;
    }
  }
  lists.first.pop_back();
  return lists;
}

/// Pairs each attribute that occurs `least` times with every label, or every move.
void add_all_targets(FeatureLists& lists, std::size_t labels, bool of_edges, std::size_t least,
                     bool keep_others) {
  const std::size_t count = of_edges ? labels * labels : labels;
  const auto present =
      std::ranges::count_if(lists.occurrences, [&](auto count) { return count >= least; });
  const double features =
      static_cast<double>(present) * static_cast<double>(count) + lists.targets.size();
  const std::string what = fmt::format("pairing {} attributes with all {} {}", present, count,
                                       of_edges ? "moves" : "labels");
  if (features >= no_id) throw Error(what + " makes 2^32 features or more; keep to the pairs seen");
  require_memory(24 * features, what, "keep to the pairs seen in training");
  std::vector<Target> all(present > 0 ? count : 0);
  for (std::size_t k = 0; k < all.size(); ++k)
    all[k] = target_of({static_cast<Label>(k / labels), static_cast<Label>(k % labels)});
  Buffer<Target> targets;
  targets.reserve(static_cast<std::size_t>(features));
  for (std::size_t a = 0, begin = 0; a < lists.attributes(); ++a) {
    const auto seen =
        std::span(lists.targets).subspan(begin, keep_others ? lists.first[a + 1] - begin : 0);
    append(targets, lists.occurrences[a] >= least ? std::span(all) : seen);
    begin = std::exchange(lists.first[a + 1], targets.size());
  }
  lists.targets = std::move(targets);
  lists.weights.assign(lists.targets.size(), 0);
}

/// The pairs of both, with their weights added. `other` may end at an earlier attribute.
FeatureLists united(const FeatureLists& one, const FeatureLists& other) {
  FeatureLists all{.occurrences = one.occurrences};
  all.first.resize(one.first.size());
  all.targets.resize(one.targets.size() + other.targets.size());
  all.weights.resize(all.targets.size());
  std::size_t count = 0;
  for (std::size_t a = 0, i = 0, j = 0; a < one.attributes(); all.first[++a] = count) {
    const std::size_t i_end = one.first[a + 1];
    const std::size_t j_end = other.first[std::min(a + 1, other.attributes())];
    for (; i < i_end || j < j_end; ++count) {
      const Target left = i < i_end ? one.targets[i] : no_id;
      const Target right = j < j_end ? other.targets[j] : no_id;
      all.targets[count] = std::min(left, right);
      all.weights[count] = left <= right ? one.weights[i++] : 0;
      if (right <= left) all.weights[count] += other.weights[j++];
    }
    if (a < other.occurrences.size()) all.occurrences[a] += other.occurrences[a];
  }
  check_count(count);
  all.targets.resize(count);
  all.weights.resize(count);
  return all;
}

/// Adds up the ranks' lists in their order, so that all get the same sums.
FeatureLists pooled(FeatureLists own, const Ranks& ranks) {
  FeatureLists all;
  for (std::size_t root = 0; root < ranks.size(); ++root) {
    FeatureLists told;
    if (root == ranks.rank()) std::swap(told, own);
    ranks.share(told.first, root);
    ranks.share(told.targets, root);
    ranks.share(told.weights, root);
    ranks.share(told.occurrences, root);
    all = root == 0 ? std::move(told) : united(all, told);
  }
  return all;
}

void drop_rare(FeatureLists& lists, double min_count) {
  std::size_t count = 0;
  for (std::size_t a = 0, k = 0; a < lists.attributes(); lists.first[++a] = count) {
    for (; k < lists.first[a + 1]; ++k) {
      lists.targets[count] = lists.targets[k];
      lists.weights[count] = lists.weights[k];
      count += is_frequent(lists.weights[k], min_count) ? 1 : 0;
    }
  }
  lists.targets.resize(count);
  lists.weights.resize(count);
}

FeatureLists list_pairs(Places sorted, std::size_t attributes, const FeatureChoice& choice,
                        const Threads& threads) {
  // Each part has a counter for every attribute.
  const std::size_t parts = std::min<std::size_t>(threads.count(), choice.spill ? 2 : no_id);
  FeatureLists lists = count_all(std::exchange(sorted, {}), attributes, parts, threads);
  lists = pooled(std::move(lists), choice.ranks);
  if (choice.min_count > 0) drop_rare(lists, choice.min_count);
  if (!choice.counting) std::ranges::fill(lists.weights, 0);
  return lists;
}

void collect_moves(std::span<const Sample> samples, const FeatureChoice& choice,
                   Features& features) {
  const std::size_t labels = choice.labels;
  std::vector<std::vector<double>> counts(labels);  // A row is made when its label is first left.
  for_each_move(samples, [&](const Sample&, std::size_t, float weight, Move move) {
    auto& row = counts[move.from];
    if (row.empty()) row.resize(labels);
    row[move.to] += weight;
  });
  for (std::size_t i = 0; !choice.ranks.alone() && i < labels; ++i) {
    counts[i].resize(labels);
    choice.ranks.sum(counts[i]);
  }
  const bool all = choice.dense_from > 0 || (choice.all_transitions && choice.min_count <= 0);
  if (all) require_memory(64.0 * labels * labels, "a weight for every move", "keep to those seen");
  const Features none;
  const Features& earlier = choice.earlier ? *choice.earlier : none;
  std::size_t k = 0;
  for (Label i = 0; i < labels; ++i) {
    for (Label j = 0; j < labels; ++j) {
      const bool known = k < earlier.moves.size() && earlier.moves[k] == Move{i, j};
      const double count = counts[i].empty() ? 0 : counts[i][j];
      if (!known && !all && !(count > 0 && is_frequent(count, choice.min_count))) continue;
      features.moves.push_back({i, j});
      features.move_weights.push_back(known             ? earlier.move_weights[k++]
                                      : choice.counting ? static_cast<float>(count)
                                                        : 0);
    }
  }
}

}  // namespace

Features collect_features(std::span<const Sample> samples, const FeatureChoice& choice,
                          const Threads& threads) {
  Features features;
  features.labels = choice.labels;
  features.node = list_pairs(node_places(samples, choice), choice.attributes.node, choice, threads);
  if (choice.dense_from > 0) {
    add_all_targets(features.node, choice.labels, false, choice.dense_from, false);
  } else if (choice.all_states_from > 0 && choice.min_count <= 0) {
    add_all_targets(features.node, choice.labels, false, choice.all_states_from, true);
  }
  if (choice.edges && choice.attributes.edge > 0) {
    features.edge =
        list_pairs(edge_places(samples, choice), choice.attributes.edge, choice, threads);
    if (choice.dense_from > 0)
      add_all_targets(features.edge, choice.labels, true, choice.dense_from, false);
  }
  if (choice.transitions) collect_moves(samples, choice, features);
  if (choice.earlier) {
    features.node = united(features.node, choice.earlier->node);
    features.edge = united(features.edge, choice.earlier->edge);
  }
  return features;
}

}  // namespace markova::loglinear
