#include <vector>

#include "markova/eval/scorer.hpp"

namespace markova::eval {

Report score_file(corpus::Reader& reader, Mode mode, Review* review) {
  if (reader.format() != corpus::Format::columns) {
    throw Error("only a column file holds both truth and guess; name a model with -m");
  }
  Scorer scorer(mode);
  std::vector<std::string_view> truth;
  std::vector<std::string_view> guess;
  std::vector<std::string_view> tokens;
  std::size_t line = 0;
  const auto end_sequence = [&] {
    scorer.add(truth, guess);
    if (review && !truth.empty()) review->add({truth, guess, tokens, {}, line});
    tokens.clear();
    truth.clear();
    guess.clear();
  };

  corpus::Batch batch;
  while (reader.next(batch)) {
    const std::size_t width = batch.columns + (batch.labels.empty() ? 0 : 1);
    if (batch.tokens() > 0 && width < 2) {
      throw batch.error_at(0, "expected the truth and the guess, found one column",
                           "put them in the last two columns, or name a model with -m");
    }
    for (std::size_t s = 0; s < batch.sequences(); ++s) {
      for (std::size_t t = batch.first_token[s]; t < batch.first_token[s + 1]; ++t) {
        if (batch.column(t, 0) == "-X-") {
          end_sequence();
          continue;
        }
        if (truth.empty()) line = batch.lines[t];
        if (review && width > 2) tokens.push_back(batch.column(t, 0));
        truth.push_back(batch.column(t, width - 2));
        guess.push_back(batch.labels.empty() ? batch.column(t, width - 1)
                                             : batch.view(batch.labels[t]));
      }
      end_sequence();
    }
  }

  Report report = scorer.report();
  if (report.tokens == 0) throw InputError({.file = batch.file, .cause = "no tokens to score"});
  return report;
}

}  // namespace markova::eval
