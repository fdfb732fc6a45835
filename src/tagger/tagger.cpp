#include "markova/tagger/tagger.hpp"

#include <fmt/core.h>

#include "loglinear/lattice_maker.hpp"
#include "tagger/state.hpp"

namespace markova::tagger {

struct Tagger::Scratch {
  explicit Scratch(Model tagged_with)
      : model(std::move(tagged_with)),
        columns(model.state().templates.columns()),
        extractor(model.state().templates) {}

  void check(const corpus::Batch& batch) const {
    if (batch.tokens() == 0) return;
    if (batch.columns < columns) {
      throw batch.error_at(0,
                           fmt::format("the model's templates read {} columns, and the data has {}",
                                       columns, batch.columns),
                           "give the columns that it was trained on");
    }
    if (batch.columns > 0 && model.templates().empty()) {
      throw batch.error_at(0, "the model has no templates to read columns with",
                           "give ready-made attributes, as in its training data");
    }
  }

  Model model;
  std::size_t columns;
  features::Extractor extractor;
  features::Keys keys;
  features::Ids ids;
  loglinear::EntryMaker entry_maker;
  loglinear::Entries entries;
  std::vector<std::uint32_t> breaks;
  loglinear::LatticeMaker lattice_maker;
  chain::Workspace<float> workspace;
};

Tagger::Tagger(Model model) : scratch_(std::make_unique<Scratch>(std::move(model))) {}
Tagger::Tagger(Tagger&&) noexcept = default;
Tagger& Tagger::operator=(Tagger&&) noexcept = default;
Tagger::~Tagger() = default;

const Model& Tagger::model() const { return scratch_->model; }

const chain::Lattice<float>& Tagger::lattice(const corpus::Batch& batch, std::size_t first,
                                             std::size_t last) {
  Scratch& s = *scratch_;
  const Model::State& model = s.model.state();
  s.check(batch);
  s.extractor.extract(batch, first, last, s.keys);
  features::look_up(model.attributes.node, s.keys.node, s.ids.node);
  features::look_up(model.attributes.edge, s.keys.edge, s.ids.edge);
  s.entry_maker.make(model.layout, s.ids, {}, s.entries);

  const std::uint32_t tokens = batch.first_token[last] - batch.first_token[first];
  s.breaks.clear();
  for (std::size_t k = first + 1; k < last; ++k) {
    const std::uint32_t start = batch.first_token[k] - batch.first_token[first];
    if (start < tokens && batch.first_token[k] > batch.first_token[k - 1])
      s.breaks.push_back(start);
  }
  return s.lattice_maker.make(model.layout, {&s.entries, 0, tokens, s.breaks},
                              {model.weights.data()}, *model.edges);
}

void Tagger::tag(const corpus::Batch& batch, Tagging& out, bool with_marginals) {
  const loglinear::Layout& layout = model().state().layout;
  // Enough tokens to overlap cache misses, and few enough for their scores to stay in cache.
  const std::size_t most_tokens = std::clamp<std::size_t>(8192 / layout.stride, 1, 256);
  out.labels.resize(batch.tokens());
  out.marginals.resize(with_marginals ? batch.tokens() : 0, layout.labels);
  for (std::size_t first = 0, last = 0; first < batch.sequences(); first = last) {
    const std::size_t begin = batch.first_token[first];
    for (++last; last < batch.sequences() && batch.first_token[last + 1] - begin <= most_tokens;)
      ++last;
    const std::size_t end = batch.first_token[last];
    const auto& scores = lattice(batch, first, last);
    // All scores are finite, so there is always a path.
    std::ignore = chain::viterbi(scores, std::span(out.labels).subspan(begin, end - begin),
                                 scratch_->workspace);
    if (with_marginals) {
      std::ignore =
          chain::marginals(scores, {out.marginals.view().slice(begin, end)}, scratch_->workspace);
    }
  }
}

double Tagger::log_probability(const corpus::Batch& batch, std::size_t sequence,
                               std::span<const Label> labels) {
  const auto& scores = lattice(batch, sequence, sequence + 1);
  if (labels.size() != scores.node.rows()) {
    throw Error(
        fmt::format("{} labels were given for {} tokens", labels.size(), scores.node.rows()));
  }
  if (std::ranges::any_of(labels, [&](Label label) { return label >= scores.node.columns(); })) {
    throw Error(fmt::format("the model's labels are numbered below {}", scores.node.columns()));
  }
  const double score = chain::path_score(scores, labels, scratch_->workspace);
  return std::min(score - chain::log_partition(scores, scratch_->workspace), 0.0);
}

}  // namespace markova::tagger
