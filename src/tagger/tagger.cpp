#include "markova/tagger/tagger.hpp"

#include <fmt/core.h>

#include <map>

#include "tagger/cell_scores.hpp"
#include "tagger/state.hpp"

namespace markova::tagger {

using corpus::Batch;

struct Tagger::Scratch {
  Scratch(Model tagged_with, TagOptions chosen, std::shared_ptr<const Scoring> shared)
      : model(std::move(tagged_with)),
        options(std::move(chosen)),
        scoring(std::move(shared)),
        columns(model.state().templates.columns()),
        extractor(share_out_templates()),
        lattices(scoring) {}

  /// Fills `by_cell`, and returns what extracts the other attributes.
  features::Extractor share_out_templates() {
    const Model::State& state = model.state();
    const auto& views = state.templates.views();
    std::vector<features::Template> lines = state.templates.node();
    by_cell = CellScores::take_from(
        lines, {views, state.attributes.node, state.layout, state.weights.data()});
    return {views, {std::move(lines), state.templates.edge()}};
  }

  void check(const Batch& batch) const {
    if (batch.tokens() == 0) return;
    if (batch.columns < columns) {
      throw batch.error_at(0,
                           fmt::format("the model's templates read {} columns, and the data has {}",
                                       columns, batch.columns),
                           "give the columns that it was trained on");
    }
    if (batch.columns > 0 && model.columns() == 0) {
      throw batch.error_at(0, "the model has no templates to read columns with",
                           "give ready-made attributes, as in its training data");
    }
  }

  void look_up(features::Extractor& with, const Batch& batch, std::size_t first, std::size_t last) {
    const Model::State& state = model.state();
    check(batch);
    with.extract(batch, first, last, keys);
    features::look_up(state.attributes.node, keys.node, ids.node);
    features::look_up(state.attributes.edge, keys.edge, ids.edge);
  }

  /// Those of `by_cell` included.
  const features::Ids& all_attributes(const Batch& batch, std::size_t sequence) {
    if (!of_all) of_all.emplace(model.state().templates);
    look_up(*of_all, batch, sequence, sequence + 1);
    return ids;
  }

  /// Makes the lattice of the sequences [first, last) in `made`.
  const chain::Lattice<float>& score(const Batch& batch, std::size_t first, std::size_t last,
                                     Lattices& made) {
    look_up(extractor, batch, first, last);
    entry_maker.make(model.state().layout, ids, {}, entries);
    const std::uint32_t tokens = batch.first_token[last] - batch.first_token[first];
    breaks.clear();
    for (std::size_t k = first + 1; k < last; ++k) {
      const std::uint32_t start = batch.first_token[k] - batch.first_token[first];
      if (start < tokens && batch.first_token[k] > batch.first_token[k - 1])
        breaks.push_back(start);
    }
    const loglinear::Stretch stretch{&entries, 0, tokens, breaks};
    const auto add_cells = [&](Rows<float> node) {
      stretch.for_each_sequence([&](std::size_t begin, std::size_t end) {
        for (CellScores& cells : by_cell)
          cells.add_to(node.slice(begin, end), batch, batch.first_token[first] + begin);
      });
    };
    return made.make(stretch, std::cref(add_cells));
  }

  /// Forbids what the labels of the tokens from `first` on do not allow.
  void keep_given(const Batch& batch, std::size_t first, Rows<float> node) const {
    chain::LabelSet allowed;
    for (std::size_t t = 0; !batch.labels.empty() && t < node.rows(); ++t) {
      allowed.clear();
      for (const std::string_view name : batch.labels_of(first + t)) {
        try {
          allowed.push_back(scoring->rules.label_named(name));
        } catch (const Error& error) {
          throw batch.error_at(first + t, error.what(), "give labels that the model has");
        }
      }
      chain::keep_only<float>(allowed, {node[t], node.columns()});
    }
  }

  const chain::Lattice<float>& lattice(const Batch& batch, std::size_t first, std::size_t last) {
    const auto& scores = score(batch, first, last, lattices);
    if (options.given) keep_given(batch, batch.first_token[first], lattices.node());
    return scores;
  }

  /// Tags several sequences in one lattice, if Viterbi's paths turn out to be legal.
  bool tag_together(const Batch& batch, std::size_t first, std::size_t last, std::span<Label> path,
                    Rows<float> marginals) {
    if (options.decoder != chain::Decoder::viterbi || scoring->rules.once() != 0) return false;
    const auto& scores = lattice(batch, first, last);
    if (!chain::viterbi(scores, path, workspace)) return false;
    if (marginals.rows() > 0) std::ignore = chain::marginals(scores, {marginals}, workspace);
    return true;
  }

  Model model;
  TagOptions options;
  std::shared_ptr<const Scoring> scoring;
  std::size_t columns;
  std::vector<CellScores> by_cell;
  features::Extractor extractor;
  std::optional<features::Extractor> of_all;
  features::Keys keys;
  features::Ids ids;
  loglinear::EntryMaker entry_maker;
  loglinear::Entries entries;
  std::vector<std::uint32_t> breaks;
  Lattices lattices;
  std::optional<Lattices> unconstrained;
  chain::Workspace<float> workspace;
};

Tagger::Tagger(Model model, const TagOptions& options) {
  const Model::State& state = model.state();
  auto scoring = options.constraints.empty()
                     ? state.scoring
                     : state.under(state.constraints.with(options.constraints));
  scratch_ = std::make_unique<Scratch>(std::move(model), options, std::move(scoring));
}

Tagger::Tagger(const Tagger& other)
    : scratch_(std::make_unique<Scratch>(other.model(), other.options(), other.scratch_->scoring)) {
}
Tagger::Tagger(Tagger&&) noexcept = default;
Tagger& Tagger::operator=(Tagger&&) noexcept = default;
Tagger::~Tagger() = default;

const Model& Tagger::model() const { return scratch_->model; }
const TagOptions& Tagger::options() const { return scratch_->options; }

void Tagger::tag(const Batch& batch, Tagging& out, bool with_marginals) {
  const loglinear::Layout& layout = model().state().layout;
  // Enough tokens to overlap cache misses, and few enough for their scores to stay in cache.
  const std::size_t most_tokens = std::clamp<std::size_t>(8192 / layout.stride, 1, 256);
  out.labels.resize(batch.tokens());
  const Rows<float> marginals =
      out.marginals.resize(with_marginals ? batch.tokens() : 0, layout.labels);
  for (std::size_t first = 0, last = 0; first < batch.sequences(); first = last) {
    const std::size_t begin = batch.first_token[first];
    for (++last; last < batch.sequences() && batch.first_token[last + 1] - begin <= most_tokens;)
      ++last;
    const std::size_t end = batch.first_token[last];
    if (scratch_->tag_together(batch, first, last,
                               std::span(out.labels).subspan(begin, end - begin),
                               with_marginals ? marginals.slice(begin, end) : marginals)) {
      continue;
    }
    for (std::size_t s = first; s < last; ++s) {
      at_sequence(batch, s, [&] {
        auto& paths = distribution(batch, s);
        std::ranges::copy(paths.decode(options().decoder).labels,
                          out.labels.data() + batch.first_token[s]);
        if (with_marginals)
          std::ranges::copy(paths.marginals().flat(), marginals[batch.first_token[s]]);
      });
    }
  }
}

chain::Distribution<float>& Tagger::distribution(const Batch& batch, std::size_t sequence) {
  scratch_->lattice(batch, sequence, sequence + 1);
  return scratch_->lattices.distribution();
}

const chain::Lattice<float>& Tagger::lattice(const Batch& batch) {
  return scratch_->lattice(batch, 0, batch.sequences());
}

chain::Chain Tagger::chain(const Batch& batch, std::size_t sequence) {
  const auto& paths = distribution(batch, sequence);
  return {paths.lattice(),
          chain::Rules(model().labels(), model().constraints().with(options().constraints)),
          {},
          paths.folded()};
}

double Tagger::log_joint(const Batch& batch, std::size_t sequence) {
  Scratch& s = *scratch_;
  const Model::State& state = s.model.state();
  if (!is_generative(state.kind)) {
    throw Error(fmt::format("a {} model gives no probability to tokens; naive-bayes and hmm do",
                            name_of(state.kind)));
  }
  if (!s.unconstrained) s.unconstrained.emplace(state.under({}));
  const auto& lattice = s.score(batch, sequence, sequence + 1, *s.unconstrained);
  s.keep_given(batch, batch.first_token[sequence], s.unconstrained->node());
  double total = chain::log_partition(lattice, s.workspace);
  const auto& ids = s.all_attributes(batch, sequence).node;
  for (std::size_t k = 0; k < ids.items.size(); ++k) {
    if (ids.items[k] != text::no_id) total += double{ids.value(k)} * state.offsets[ids.items[k]];
  }
  for (std::size_t t = 0; state.closed_vocabulary && t < ids.tokens(); ++t) {
    const text::Id word = ids.items[ids.first[t] + state.templates.node().size() - 1];
    if (word == text::no_id) return -std::numeric_limits<double>::infinity();
  }
  return total;
}

std::vector<Feature> Tagger::expectations(const Batch& batch, std::size_t sequence) {
  const Model::State& state = model().state();
  const loglinear::Layout& layout = state.layout;
  auto& paths = distribution(batch, sequence);
  const features::Ids& ids = scratch_->all_attributes(batch, sequence);
  std::map<std::tuple<std::optional<std::string_view>, std::optional<Label>, Label>, double> sums;
  const auto targets_of = [](const loglinear::SparseBlock& block, std::size_t a) {
    return block.targets.subspan(block.first[a], block.first[a + 1] - block.first[a]);
  };
  at_sequence(batch, sequence, [&] {
    paths.edge_marginals([&](std::size_t t, Rows<const float> edge) {
      for (const auto [from, to] : layout.moves) sums[{std::nullopt, from, to}] += edge[from][to];
      for (std::size_t k = ids.edge.first[t]; k < ids.edge.first[t + 1]; ++k) {
        const text::Id a = ids.edge.items[k];
        if (a == text::no_id) continue;
        for (const loglinear::Target target : targets_of(layout.edge, a)) {
          const auto [from, to] = loglinear::move_of(target);
          sums[{state.attributes.edge[a], from, to}] += edge[from][to];
        }
      }
    });
  });
  for (std::size_t t = 0; t < paths.length(); ++t) {
    for (std::size_t k = ids.node.first[t]; k < ids.node.first[t + 1]; ++k) {
      const text::Id a = ids.node.items[k];
      if (a == text::no_id) continue;
      const auto add = [&](Label label) {
        sums[{state.attributes.node[a], std::nullopt, label}] +=
            ids.node.value(k) * paths.marginals()[t][label];
      };
      for (Label j = 0; a < layout.dense && j < layout.labels; ++j) {
        if (state.weights[layout.row_start(a) + j] != 0) add(j);
      }
      if (a >= layout.dense) std::ranges::for_each(targets_of(layout.node, a - layout.dense), add);
    }
  }
  std::vector<Feature> features;
  features.reserve(sums.size());
  for (const auto& [key, sum] : sums) {
    features.push_back(
        {std::get<0>(key), std::get<1>(key), std::get<2>(key), static_cast<float>(sum)});
  }
  return features;
}

}  // namespace markova::tagger
