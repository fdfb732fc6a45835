#include "features/examples.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/ranks.hpp"
#include "base/sorting.hpp"
#include "base/spill.hpp"
#include "text/unicode.hpp"

namespace markova::features {
namespace {

constexpr std::size_t part_capacity = std::size_t{1} << 19;  // Ids: one huge page.
constexpr std::size_t part_size = part_capacity / 16 * 15;

/// Appends the ids of the tokens [first, last). `spell(token, k)` names a new attribute.
template <class Spell>
void intern(const TokenLists<text::Fingerprint>& keys, std::size_t first, std::size_t last,
            const Spell& spell, text::StringTable& table, TokenLists<Id>& ids) {
  const std::size_t begin = keys.first[first];
  const std::size_t count = keys.first[last] - begin;
  const std::size_t at = ids.items.size();
  ids.items.resize(at + count);
  Id* found = ids.items.data() + at;
  table.index().find_all({keys.items.data() + begin, count}, found);
  std::size_t t = first;
  for (std::size_t i = 0; i < count; ++i) {
    if (found[i] != no_id) continue;
    while (keys.first[t + 1] <= begin + i) ++t;
    found[i] =
        table.intern(keys.items[begin + i], [&] { return spell(t, begin + i - keys.first[t]); });
  }
  for (t = first; t < last; ++t) ids.first.push_back(at + keys.first[t + 1] - begin);

  const auto values =
      std::span(keys.values)
          .subspan(keys.values.empty() ? 0 : begin, keys.values.empty() ? 0 : count);
  if (ids.values.empty() && std::ranges::all_of(values, [](float x) { return x == 1; })) return;
  ids.values.reserve(ids.items.capacity());
  ids.values.resize(at, 1);
  append(ids.values, values);
  ids.values.resize(at + count, 1);
}

}  // namespace

Part& Examples::open_part(int group) {
  Part*& part = open_[group];
  const bool full =
      part &&
      part->ids.node.items.size() + part->ids.edge.items.size() + part->tokens() / 2 >= part_size;
  if (full && spill) {
    for (auto* ids : {&part->ids.node, &part->ids.edge})
      spill->take(ids->items, ids->values, ids->first);
    spill->take(part->labels, part->first_token, part->weights);
  }
  if (!part || full) {
    part = &parts_.emplace_back();
    part->group = group;
    if (full) part->ids.node.items.reserve(part_capacity);
  }
  return *part;
}

chain::Label Examples::label_of(const corpus::Batch& batch, std::size_t token,
                                std::string_view label) {
  const auto key =
      text::piece_of(label, batch.text.data() + batch.text.size() - label.data()).fingerprint;
  return labels.intern(key, [&] {
    if (labels.size() == chain::max_labels) {
      throw batch.error_at(token, fmt::format("there are more than {} labels", chain::max_labels),
                           "check that the label is the last column");
    }
    if (text::find_invalid_utf8(label) != std::string_view::npos) {
      throw batch.error_at(token, "the label is not UTF-8 text", "decode it first");
    }
    return label;
  });
}

chain::Label Examples::code_of(const corpus::Batch& batch, std::size_t token) {
  if (batch.has_one_label(token)) return label_of(batch, token, batch.view(batch.labels[token]));
  chain::LabelSet set;
  for (const std::string_view name : batch.labels_of(token))
    set.push_back(label_of(batch, token, name));
  sort_unique(set);
  if (set.size() == 1) return set[0];
  if (const auto known = set_codes_.find(set); known != set_codes_.end()) return known->second;
  constexpr std::size_t most_sets = 50'000;
  if (set_codes_.size() == most_sets) {
    throw batch.error_at(token,
                         fmt::format("there are more than {} different sets of labels", most_sets),
                         "leave the rarer ones unknown");
  }
  label_sets.sets.push_back(set);
  return set_codes_[set] = chain::max_labels + label_sets.sets.size() - 1;
}

void Examples::add(const corpus::Batch& batch, const Keys& keys, Extractor& extractor, int group) {
  for (text::StringTable* table : {&labels, &attributes.node, &attributes.edge}) table->reopen();
  Buffer<chain::Label> known;
  for (std::size_t s = 0; s < batch.sequences(); ++s) {
    const std::size_t first = batch.first_token[s];
    const std::size_t last = batch.first_token[s + 1];
    if (first == last || batch.weights[s] == 0) continue;
    // Labels go first, so that a refused one leaves no half of a sequence behind.
    known.resize(last - first);
    for (std::size_t t = first; t < last; ++t) known[t - first] = code_of(batch, t);

    Part& part = open_part(group);
    const auto spell = [&](bool of_edge) {
      return [&, of_edge](auto t, auto k) { return extractor.spell(batch, s, t, of_edge, k); };
    };
    intern(keys.node, first, last, spell(false), attributes.node, part.ids.node);
    intern(keys.edge, first, last, spell(true), attributes.edge, part.ids.edge);
    append(part.labels, known);
    part.first_token.push_back(part.tokens());
    part.weights.push_back(batch.weights[s]);
  }
}

void Examples::unite(const Ranks& ranks) {
  const Buffer<Id> label_numbers = labels.unite(ranks);
  if (labels.size() > chain::max_labels) {
    throw Error(
        fmt::format("there are more than {} labels; check that the label is the last column",
                    chain::max_labels));
  }
  const NodeAndEdge<Buffer<Id>> numbers{attributes.node.unite(ranks), attributes.edge.unite(ranks)};
  if (ranks.rank() == 0) return;
  const auto relabel = [&](std::span<chain::Label> codes) {
    for (chain::Label& code : codes) code = LabelSets::is_set(code) ? code : label_numbers[code];
  };
  set_codes_.clear();
  for (std::size_t k = 0; k < label_sets.sets.size(); ++k) {
    relabel(label_sets.sets[k]);
    sort_unique(label_sets.sets[k]);
    set_codes_[label_sets.sets[k]] = chain::max_labels + k;
  }
  for (Part& part : parts_) {
    relabel(part.labels);
    for (Id& id : part.ids.node.items) id = numbers.node[id];
    for (Id& id : part.ids.edge.items) id = numbers.edge[id];
  }
}

}  // namespace markova::features
