#include "tagger/training_data.hpp"

#include <fmt/core.h>

#include "tagger/counting.hpp"

namespace markova::tagger {
namespace {

void copy_strings(const text::StringIndex& from, text::StringTable& to) {
  for (text::Id id = 0; id < from.size(); ++id) to.intern(from[id]);
}

Kind kind_after(Kind earlier, std::optional<Kind> asked) {
  const Kind kind = asked.value_or(is_generative(earlier) ? Kind::crf : earlier);
  if (is_generative(kind)) {
    throw Error(fmt::format(
        "{} is counted afresh and cannot go on from a model; give it all the data", name_of(kind)));
  }
  if (has_transitions(earlier) &&
      (kind == Kind::maxent || (kind == Kind::memm) != (earlier == Kind::memm))) {
    throw Error(fmt::format("{} cannot go on from the weights of {}; train it afresh",
                            name_of(kind), name_of(earlier)));
  }
  return kind;
}

}  // namespace

Trainer::Trainer() : Trainer(Setup{}) {}

Trainer::Trainer(const Setup& setup) : state_(std::make_unique<State>()) {
  if (setup.templates && setup.task != Task::none)
    throw Error("a task brings its own templates; give one or the other");
  state_->kind = setup.kind.value_or(Kind::crf);
  state_->task = setup.task;
  state_->constraints = setup.constraints;
  if (setup.templates) {
    state_->templates = {*setup.templates, setup.templates_name, {setup.word_lists, setup.folder}};
  }
  if (!setup.init) return;
  const Model::State& init = setup.init->state();
  if (!setup.templates) state_->templates = init.templates;
  state_->kind = kind_after(init.kind, setup.kind);
  state_->constraints = init.constraints.with(setup.constraints);
  features::Examples& examples = state_->examples;
  for (const std::string& label : init.labels) examples.labels.intern(label);
  copy_strings(init.attributes.node, examples.attributes.node);
  copy_strings(init.attributes.edge, examples.attributes.edge);
  init.file.require(examples.labels.size() == init.labels.size() &&
                        examples.attributes.node.size() == init.attributes.node.size() &&
                        examples.attributes.edge.size() == init.attributes.edge.size(),
                    "names");
  state_->earlier = features_of(init.layout, init.weights);
}

Trainer::Trainer(Trainer&&) noexcept = default;
Trainer& Trainer::operator=(Trainer&&) noexcept = default;
Trainer::~Trainer() = default;

void Trainer::State::admit(const corpus::Batch& batch) {
  if (batch.labels.size() != batch.tokens()) {
    throw batch.error_at(0, "there are tokens without labels", "training needs a label for each");
  }
  if (input && batch.columns != input->columns) {
    throw batch.error_at(
        0,
        fmt::format("expected {} columns before the label, as in the earlier data, found {}",
                    input->columns, batch.columns),
        "give all data the same columns");
  }
  if (input) return;
  if (task != Task::none && batch.columns == 0) {
    throw batch.error_at(0, "a task reads tokens, and the data has ready-made attributes",
                         "give tokens, or no task");
  }
  if (!templates && batch.columns > 0)
    templates = {templates_for(task, batch.columns), "the task's templates"};
  if (!templates) templates.emplace();
  templates->check_columns(batch.columns);
  if (batch.columns > 0 && earlier && templates->columns() == 0) {
    throw batch.error_at(0, "the model to go on from has no templates to read columns with",
                         "give templates, or ready-made attributes");
  }
  if (is_generative(kind)) {
    templates =
        features::Templates(generative_templates(kind, batch.columns > 0, templates->text()),
                            "the templates", templates->lists());
  }
  extractor.emplace(*templates);
  input = {batch.columns > 0 ? corpus::Format::columns : corpus::Format::crfsuite, batch.columns};
}

void Trainer::add(const corpus::Batch& batch, int group) {
  if (batch.tokens() == 0) return;
  State& state = *state_;
  state.admit(batch);
  state.extractor->extract(batch, 0, batch.sequences(), state.keys);
  state.examples.add(batch, state.keys, *state.extractor, group);
}

void Trainer::add_file(const std::string& path, const corpus::ReadOptions& options,
                       std::size_t thread_count, int group) {
  State& state = *state_;
  const bool is_first = !state.input;
  corpus::Reader reader(path, options);
  // The first tokens settle the templates, before any thread reads those.
  for (corpus::Batch batch; batch.tokens() == 0; add(batch, group)) {
    if (reader.next(batch)) continue;
    throw InputError(
        {.file = batch.file, .cause = "there are no sequences", .remedy = "give labelled data"});
  }
  if (is_first) {
    state.input->format = reader.format();
    if (reader.format() == corpus::Format::conllu) state.input->fields = options.fields;
  }

  struct Item {
    features::Extractor extractor;
    corpus::Batch batch;
    features::Keys keys;
  };
  const Threads threads(thread_count);
  std::vector<Item> items(threads.slots(), {*state.extractor});
  threads.pipeline([&](std::size_t slot) { return reader.read(items[slot].batch); },
                   [&](std::size_t slot) {
                     auto& [extractor, batch, keys] = items[slot];
                     reader.parse(batch);
                     if (batch.tokens() > 0) state.admit(batch);
                     extractor.extract(batch, 0, batch.sequences(), keys);
                   },
                   [&](std::size_t slot) {
                     auto& [extractor, batch, keys] = items[slot];
                     state.examples.add(batch, keys, extractor, group);
                   });
}

}  // namespace markova::tagger
