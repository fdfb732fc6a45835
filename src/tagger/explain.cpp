#include "markova/tagger/explain.hpp"

#include <fmt/core.h>

#include <cmath>

#include "features/extractor.hpp"
#include "tagger/state.hpp"

namespace markova::tagger {
namespace {

using chain::Move;
using loglinear::Target;

/// The best labels from `first` on that differ from `best` at position t, if there are any.
std::optional<RunnerUp> runner_up_at(std::size_t t, const std::vector<Label>& best,
                                     const chain::Distribution<float>& paths) {
  const std::size_t reach = paths.rules().once() == 0 ? ExplainOptions::reach : best.size();
  const std::size_t first = t - std::min(t, reach);
  const std::size_t last = std::min(t + reach + 1, best.size());
  chain::Lattice<float> lattice = paths.lattice();
  const std::size_t labels = lattice.node.columns();
  Matrix<float> node(last - first, labels);
  std::ranges::copy(lattice.node.slice(first, last).flat(), node[0]);
  const auto pin = [&](std::size_t u) {
    chain::keep_only<float>({&best[u], 1}, {node[u - first], labels});
  };
  if (first > 0) pin(first);
  if (last < best.size()) pin(last - 1);
  node[t - first][best[t]] = -std::numeric_limits<float>::infinity();
  lattice.node = node.view();
  if (!lattice.terms.moves.empty())
    lattice.terms.first = lattice.terms.first.subspan(first, last - first + 1);

  chain::Distribution<float> others;
  others.reset(lattice, paths.rules());
  RunnerUp found{first};
  try {
    found.labels = others.decode().labels;
  } catch (const chain::NoLegalPath&) {
    return std::nullopt;
  }
  while (found.labels.back() == best[first + found.labels.size() - 1]) found.labels.pop_back();
  const auto same = std::mismatch(found.labels.begin(), found.labels.end(), &best[first]).first;
  found.first += same - found.labels.begin();
  found.labels.erase(found.labels.begin(), same);
  return found;
}

/// The weights that one sequence can use.
class Terms {
 public:
  Terms(const Model::State& state, const corpus::Batch& batch, std::size_t sequence,
        Rows<const float> folded)
      : state_(state), folded_(folded) {
    features::Keys keys;
    features::Extractor(state.templates).extract(batch, sequence, sequence + 1, keys);
    features::look_up(state.attributes.node, keys.node, ids_.node);
    features::look_up(state.attributes.edge, keys.edge, ids_.edge);
  }

  void add_node(std::size_t t, Label best, Label other, std::vector<Reason>& reasons) const {
    for (std::size_t k = ids_.node.first[t]; k < ids_.node.first[t + 1]; ++k) {
      const text::Id a = ids_.node.items[k];
      const double value = ids_.node.value(k);
      if (a == text::no_id || value == 0) continue;
      reasons.push_back({Reason::Kind::attribute, t, state_.attributes.node[a],
                         value * of_node(a, best), value * of_node(a, other)});
    }
    if (folded_.rows() > 0)
      reasons.push_back({Reason::Kind::normaliser, t, {}, -folded_[t][best], -folded_[t][other]});
  }

  void add_edge(std::size_t t, Move best, Move other, std::vector<Reason>& reasons) const {
    const chain::Edges<float>& edges = state_.scoring->edges;
    reasons.push_back({Reason::Kind::move, t, {}, edges.score(best), edges.score(other)});
    for (std::size_t k = ids_.edge.first[t]; k < ids_.edge.first[t + 1]; ++k) {
      const text::Id a = ids_.edge.items[k];
      if (a == text::no_id) continue;
      reasons.push_back(
          {Reason::Kind::move, t, state_.attributes.edge[a], of_edge(a, best), of_edge(a, other)});
    }
  }

 private:
  [[nodiscard]] float of_node(text::Id a, Label label) const {
    const loglinear::Layout& layout = state_.layout;
    if (a < layout.dense) return state_.weights[layout.row_start(a) + label];
    return listed(layout.node, a - layout.dense, [&](Target target) { return target == label; });
  }

  [[nodiscard]] float of_edge(text::Id a, Move move) const {
    return listed(state_.layout.edge, a,
                  [&](Target target) { return loglinear::move_of(target) == move; });
  }

  template <class Matches>
  [[nodiscard]] float listed(const loglinear::SparseBlock& block, std::size_t a,
                             const Matches& matches) const {
    for (std::size_t k = block.first[a]; k < block.first[a + 1]; ++k) {
      if (matches(block.targets[k])) return state_.weights[block.start + k];
    }
    return 0;
  }

  const Model::State& state_;
  Rows<const float> folded_;
  features::Ids ids_;
};

void give_reasons(const Explanation& all, const Terms& terms, RunnerUp& other) {
  const std::size_t last = std::min(other.first + other.labels.size() + 1, all.words.size());
  for (std::size_t t = other.first; t < last; ++t) {
    if (all.label(t) != all.label(t, other))
      terms.add_node(t, all.label(t), all.label(t, other), other.reasons);
    if (t == 0) continue;
    terms.add_edge(t, {all.label(t - 1), all.label(t)},
                   {all.label(t - 1, other), all.label(t, other)}, other.reasons);
  }
  std::erase_if(other.reasons, [](const Reason& reason) { return reason.lead() == 0; });
  std::ranges::stable_sort(other.reasons, std::greater{}, &Reason::lead);
  for (const Reason& reason : other.reasons) other.margin += reason.lead();
}

void check(const ExplainOptions& options, chain::Decoder decoder) {
  if (decoder != chain::Decoder::viterbi && decoder != chain::Decoder::exhaustive)
    throw Error("only the most probable path can be explained; use the viterbi decoder");
  const auto require = [](std::size_t count, std::size_t most, std::string_view what) {
    if (count >= 1 && count <= most) return;
    throw Error(fmt::format("an explanation has from 1 to {} {}, not {}", most, what, count));
  };
  require(options.tokens, ExplainOptions::most_tokens, "tokens");
  require(options.paths, ExplainOptions::most_paths, "paths");
}

}  // namespace

Explanation explain(Tagger& tagger, const corpus::Batch& batch, std::size_t sequence,
                    const ExplainOptions& options) {
  check(options, tagger.options().decoder);
  Explanation all{tagger.model()};
  for (std::size_t t = batch.first_token[sequence]; t < batch.first_token[sequence + 1]; ++t)
    all.words.emplace_back(batch.columns > 0 ? batch.column(t, 0) : "");
  const std::size_t length = all.words.size();
  if (length == 0) return all;
  if (options.first >= length) {
    throw batch.error_at(batch.first_token[sequence],
                         fmt::format("the sequence ends after {} tokens", length),
                         "start the explanation earlier");
  }
  at_sequence(batch, sequence, [&] {
    auto& paths = tagger.distribution(batch, sequence);
    const Rows<const float> marginals = paths.marginals();
    for (chain::Path& path : paths.n_best(options.paths)) {
      const double score = paths.score(path.labels) - paths.log_partition();
      all.paths.push_back({std::move(path.labels), std::min(score, 0.0)});
    }
    const Terms terms(all.model.state(), batch, sequence, paths.folded());
    for (std::size_t t = options.first; t < std::min(options.first + options.tokens, length); ++t) {
      auto other = runner_up_at(t, all.paths[0].labels, paths);
      if (other) give_reasons(all, terms, *other);
      all.tokens.push_back(
          {t, {marginals[t], marginals[t] + marginals.columns()}, std::move(other)});
    }
  });
  return all;
}

std::string Explanation::json() const {
  using store::Json;
  const auto names_of = [&](const std::vector<Label>& labels) {
    Json names = Json::array();
    for (const Label label : labels) names.push_back(model.labels()[label]);
    return names;
  };
  Json all = {{"length", words.size()}, {"paths", Json::array()}, {"tokens", Json::array()}};
  for (const auto& [labels, log_probability] : paths)
    all["paths"].push_back({{"labels", names_of(labels)}, {"log_probability", log_probability}});
  for (const auto& [t, marginals, other] : tokens) {
    Json& token = all["tokens"].emplace_back(Json{{"position", t},
                                                  {"token", words[t]},
                                                  {"label", model.labels()[label(t)]},
                                                  {"probability", marginals[label(t)]},
                                                  {"runner_up", nullptr}});
    if (!other) continue;
    Json reasons = Json::array();
    for (const Reason& reason : other->reasons) {
      constexpr std::array kind_names = {"attribute", "move", "normaliser"};
      reasons.push_back({{"kind", kind_names.at(static_cast<std::size_t>(reason.kind))},
                         {"position", reason.position},
                         {"attribute", reason.attribute},
                         {"best", reason.best},
                         {"other", reason.other}});
    }
    token["runner_up"] = {{"label", model.labels()[label(t, *other)]},
                          {"probability", marginals[label(t, *other)]},
                          {"first", other->first},
                          {"labels", names_of(other->labels)},
                          {"margin", other->margin},
                          {"reasons", std::move(reasons)}};
  }
  return all.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace markova::tagger
