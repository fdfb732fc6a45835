#include "markova/tagger/stream.hpp"

#include <fmt/core.h>

#include "base/threads.hpp"
#include "markova/eval/scorer.hpp"
#include "tagger/printer.hpp"

namespace markova::tagger {
namespace {

/// Gives each slot a copy of `worker`. Parses and calls `work(copy, batch)` in parallel, and then
/// calls `consume(copy, batch)` in the order of the file.
template <class Worker, class Work, class Consume>
void for_each_batch(const Worker& worker, corpus::Reader& reader, std::size_t thread_count,
                    const Work& work, const Consume& consume) {
  const Threads threads(thread_count);
  std::vector<Worker> workers(threads.slots(), worker);
  std::vector<corpus::Batch> batches(threads.slots());
  threads.pipeline([&](std::size_t slot) { return reader.read(batches[slot]); },
                   [&](std::size_t slot) {
                     reader.parse(batches[slot]);
                     work(workers[slot], batches[slot]);
                   },
                   [&](std::size_t slot) { consume(workers[slot], batches[slot]); });
}

void review_sequence(const corpus::Batch& batch, std::size_t first, const Tagging& tagging,
                     eval::Guessed sequence, eval::Review& review) {
  if (sequence.truth.empty()) return;
  std::vector<std::string_view> tokens;
  std::vector<float> confidence;
  for (std::size_t t = first; t < first + sequence.truth.size(); ++t) {
    if (batch.columns > 0) tokens.push_back(batch.column(t, 0));
    if (tagging.marginals.rows() > 0) confidence.push_back(tagging.marginals[t][tagging.labels[t]]);
  }
  review.add({sequence.truth, sequence.guess, tokens, confidence, batch.lines[first]});
}

}  // namespace

void tag_file(const Tagger& tagger, corpus::Reader& reader, const OutputOptions& options,
              std::size_t threads, const std::function<void(std::string_view)>& write) {
  // Text that is yet to be segmented has no true labels, though it reads as if it had.
  const bool with_truth = reader.format() != corpus::Format::segmented;
  for_each_batch(
      Printer(tagger, options, with_truth), reader, threads,
      [](Printer& printer, const corpus::Batch& batch) { printer.print(batch); },
      [&](const Printer& printer, const corpus::Batch&) { write(printer.text()); });
}

eval::Report evaluate(const Tagger& tagger, corpus::Reader& reader, eval::Mode mode,
                      std::size_t threads, eval::Review* review) {
  struct Item {
    Tagger tagger;
    Tagging tagging;
  };
  const Model& model = tagger.model();
  const std::size_t columns = model.columns();
  const auto work = [&](Item& item, const corpus::Batch& batch) {
    if (batch.labels.size() != batch.tokens() || (batch.tokens() > 0 && batch.columns != columns)) {
      throw batch.error_at(
          0,
          fmt::format("the model was trained on {} columns and a label, and the data has {} and {}",
                      columns, batch.columns, batch.labels.empty() ? "none" : "a label"),
          "give data like the training data, with its true labels");
    }
    item.tagger.tag(
        batch, item.tagging,
        review && batch.tokens() > 0 && item.tagger.distribution(batch, 0).has_probabilities());
  };
  eval::Scorer scorer(mode);
  std::vector<std::string_view> truth;
  std::vector<std::string_view> guess;
  for_each_batch(
      Item{tagger}, reader, threads, work, [&](const Item& item, const corpus::Batch& batch) {
        for (std::size_t s = 0; s < batch.sequences(); ++s) {
          truth.clear();
          guess.clear();
          for (std::size_t t = batch.first_token[s]; t < batch.first_token[s + 1]; ++t) {
            truth.push_back(batch.view(batch.labels[t]));
            guess.push_back(model.labels()[item.tagging.labels[t]]);
          }
          scorer.add(truth, guess);
          if (review)
            review_sequence(batch, batch.first_token[s], item.tagging, {truth, guess}, *review);
        }
      });
  return scorer.report();
}

}  // namespace markova::tagger
