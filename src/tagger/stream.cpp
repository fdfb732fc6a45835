#include "markova/tagger/stream.hpp"

#include <fmt/core.h>

#include "base/threads.hpp"
#include "markova/eval/scorer.hpp"
#include "tagger/printer.hpp"
#include "tagger/state.hpp"

namespace markova::tagger {
namespace {

struct Item {
  Tagger tagger;
  corpus::Batch batch;
  Tagging tagging;
  Buffer<char> text;
};

/// Parses and calls `work` in parallel, and then calls `consume` in the order of the file.
template <class Work, class Consume>
void for_each_batch(const Model& model, corpus::Reader& reader, std::size_t thread_count,
                    const Work& work, const Consume& consume) {
  const Threads threads(thread_count);
  std::vector<Item> items;
  while (items.size() < threads.slots()) items.push_back({Tagger(model)});
  threads.pipeline([&](std::size_t slot) { return reader.read(items[slot].batch); },
                   [&](std::size_t slot) {
                     reader.parse(items[slot].batch);
                     work(items[slot]);
                   },
                   [&](std::size_t slot) { consume(items[slot]); });
}

}  // namespace

void tag_file(const Model& model, corpus::Reader& reader, const OutputOptions& options,
              std::size_t threads, const std::function<void(std::string_view)>& write) {
  // Text that is yet to be segmented has no true labels, though it reads as if it had.
  const Printer printer(model, options, reader.format() != corpus::Format::segmented);
  const auto work = [&](Item& item) {
    item.tagger.tag(item.batch, item.tagging, options.probabilities != Probabilities::none);
    printer.print(item.batch, item.tagging, item.text);
  };
  for_each_batch(model, reader, threads, work, [&](const Item& item) {
    write({item.text.data(), item.text.size()});
  });
}

eval::Report evaluate(const Model& model, corpus::Reader& reader, eval::Mode mode,
                      std::size_t threads) {
  const std::size_t columns = model.state().input.columns;
  const auto work = [&](Item& item) {
    const corpus::Batch& batch = item.batch;
    if (batch.labels.size() != batch.tokens() || (batch.tokens() > 0 && batch.columns != columns)) {
      throw batch.error_at(
          0,
          fmt::format("the model was trained on {} columns and a label, and the data has {} and {}",
                      columns, batch.columns, batch.labels.empty() ? "none" : "a label"),
          "give data like the training data, with its true labels");
    }
    item.tagger.tag(batch, item.tagging);
  };
  eval::Scorer scorer(mode);
  std::vector<std::string_view> truth;
  std::vector<std::string_view> guess;
  for_each_batch(model, reader, threads, work, [&](const Item& item) {
    const corpus::Batch& batch = item.batch;
    for (std::size_t s = 0; s < batch.sequences(); ++s) {
      truth.clear();
      guess.clear();
      for (std::size_t t = batch.first_token[s]; t < batch.first_token[s + 1]; ++t) {
        truth.push_back(batch.view(batch.labels[t]));
        guess.push_back(model.labels()[item.tagging.labels[t]]);
      }
      scorer.add(truth, guess);
    }
  });
  return scorer.report();
}

}  // namespace markova::tagger
