#include "tagger/training_data.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "tagger/budget.hpp"
#include "tagger/counting.hpp"
#include "text/characters.hpp"

namespace markova::tagger {
namespace {

void copy_strings(const text::StringIndex& from, text::StringTable& to) {
  for (text::Id id = 0; id < from.size(); ++id) to.intern(from[id]);
}

std::string given_words(const Trainer::Setup& setup) {
  std::string words;
  const auto take = [&](const std::map<std::string, std::string>& lists) {
    const auto found = lists.find(std::string(segment_list));
    if (found != lists.end()) words.append(found->second).push_back('\n');
  };
  take(setup.word_lists);
  if (setup.init) take(setup.init->state().templates.lists().texts);
  return words;
}

bool is_of_han_characters(const corpus::Batch& batch) {
  std::size_t count = 0;
  for (std::size_t t = 0; t < batch.tokens(); ++t) {
    const std::u32string codes = text::decoded(batch.column(t, 0));
    if (codes.size() > 1 && text::is_han(codes[0])) return false;
    count += codes.size() == 1 && text::is_han(codes[0]) ? 1 : 0;
  }
  return 2 * count > batch.tokens();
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
  state_->resources = setup.resources;
  state_->ranks = Ranks(setup.resources);
  if (is_generative(state_->kind) && (!state_->ranks.alone() || setup.resources.memory > 0)) {
    throw Error(
        fmt::format("{} is counted in one pass in memory; leave out the ranks and the limit",
                    name_of(state_->kind)));
  }
  if (setup.resources.memory > 0) {
    state_->check_memory();
    state_->spill = std::make_unique<Spill>(setup.resources.memory);
    state_->examples.spill = state_->spill.get();
  }
  state_->task = setup.task;
  state_->constraints = setup.constraints;
  if (setup.templates) {
    state_->templates = {*setup.templates, setup.templates_name, {setup.word_lists, setup.folder}};
  }
  if (setup.init && !setup.templates && setup.init->task() == Task::segment)
    state_->task = Task::segment;
  if (state_->task == Task::segment) state_->words.emplace(given_words(setup));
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
  check_unspent();
  if (batch.labels.size() != batch.tokens()) {
    throw batch.error_at(0, "there are tokens without labels", "training needs a label for each");
  }
  if (input && !words && batch.columns != input->columns) {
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
  const std::size_t columns = words ? 1 : batch.columns;
  if (!templates && columns > 0) {
    templates = {templates_for(task, columns, is_of_han_characters(batch)),
                 "the task's templates",
                 {{{std::string(segment_list), ""}}}};
  }
  if (!templates) templates.emplace();
  templates->check_columns(batch.columns);
  if (batch.columns > 0 && earlier && templates->columns() == 0) {
    throw batch.error_at(0, "the model to go on from has no templates to read columns with",
                         "give templates, or ready-made attributes");
  }
  if (is_generative(kind)) {
    std::string text = generative_templates(kind, batch.columns > 0, templates->text());
    if (words && kind == Kind::hmm) RE2::GlobalReplace(&text, R"(%x\[0,0)", "\\0|mask");
    templates = features::Templates(text, "the templates", templates->lists());
  }
  extractor.emplace(*templates);
  input = {batch.columns > 0 ? corpus::Format::columns : corpus::Format::crfsuite, columns};
}

void Trainer::add(const corpus::Batch& batch, int group) {
  if (batch.tokens() == 0) return;
  State& state = *state_;
  state.admit(batch);
  state.settled = false;
  state.check_memory();
  if (state.words) return state.words->add(batch, group);
  state.extractor->extract(batch, 0, batch.sequences(), state.keys);
  state.examples.add(batch, state.keys, *state.extractor, group);
}

void Trainer::add_file(const std::string& path, const corpus::ReadOptions& options,
                       std::size_t thread_count, int group, bool whole) {
  State& state = *state_;
  const bool is_first = !state.input;
  corpus::ReadOptions reading = options;
  reading.characters |= state.words.has_value();
  corpus::Reader reader(path, reading);
  // The first tokens settle the templates, before any thread reads those.
  corpus::Batch first;
  while (first.tokens() == 0) {
    if (reader.next(first)) continue;
    throw InputError(
        {.file = first.file, .cause = "there are no sequences", .remedy = "give labelled data"});
  }
  // The batches are dealt to the ranks in turn, and each parses only its own.
  const auto is_own = [&] {
    return whole || state.batches_dealt++ % state.ranks.size() == state.ranks.rank();
  };
  const auto read_own = [&](corpus::Batch& batch) {
    while (reader.read(batch)) {
      if (is_own()) return true;
    }
    return false;
  };
  state.admit(first);
  state.settled = false;
  if (is_own()) add(first, group);
  if (is_first) {
    state.input->format = reader.format();
    if (reader.format() == corpus::Format::conllu) state.input->fields = options.fields;
  }

  if (state.words) {
    for (corpus::Batch batch; read_own(batch); add(batch, group)) reader.parse(batch);
    return;
  }
  state.add_all(
      [&](corpus::Batch& batch) { return read_own(batch) ? std::optional(group) : std::nullopt; },
      [&](corpus::Batch& batch) {
        reader.parse(batch);
        if (batch.tokens() > 0) state.admit(batch);
      },
      Threads(thread_count));
}

void Trainer::State::add_all(const WordCorpus::Next& next,
                             const std::function<void(corpus::Batch&)>& prepare,
                             const Threads& threads) {
  struct Item {
    features::Extractor extractor;
    corpus::Batch batch;
    features::Keys keys;
    std::optional<int> group;
  };
  std::vector<Item> items(threads.slots(), {*extractor});
  threads.pipeline(
      [&](std::size_t slot) { return (items[slot].group = next(items[slot].batch)).has_value(); },
      [&](std::size_t slot) {
        Item& item = items[slot];
        prepare(item.batch);
        item.extractor.extract(item.batch, 0, item.batch.sequences(), item.keys);
      },
      [&](std::size_t slot) {
        Item& item = items[slot];
        check_memory();
        examples.add(item.batch, item.keys, item.extractor, *item.group);
      });
}

void Trainer::State::add_held_words(std::optional<int> holdout, const Threads& threads) {
  if (!ranks.any(!words->empty())) return;
  words->drain(holdout, ranks, [&](const std::string& list, const WordCorpus::Next& next) {
    features::WordLists lists = templates->lists();
    lists.texts[std::string(segment_list)] = list;
    templates = features::Templates(templates->text(), "the task's templates", lists);
    extractor.emplace(*templates);
    add_all(
        next, [](corpus::Batch&) {}, threads);
  });
}

void Trainer::State::check_unspent() const {
  if (spent) throw Error("a trainer with a team trains once; make another");
}

void Trainer::State::check_memory() const {
  if (resources.memory > 0)
    Budget(resources.memory, examples).check_reading(words ? words->bytes() : 0);
}

void Trainer::State::settle(std::optional<int> holdout, const Threads& threads) {
  const std::lock_guard lock(mutex);
  if (!ranks.any(!settled)) return;
  if (!ranks.alone()) {
    if (ranks.any(!input)) throw Error("a rank has no sequences; give each some");
    ranks.agree(Digest()(kind, task, templates->text(), input->columns, earlier.has_value()),
                "their models, templates or columns");
  }
  if (words) add_held_words(holdout, threads);
  if (!ranks.alone()) examples.unite(ranks);
  check_memory();
  if (spill) {
    examples.attributes.node.shelve(spill.get());
    examples.attributes.edge.shelve(spill.get());
  }
  settled = true;
}

}  // namespace markova::tagger
