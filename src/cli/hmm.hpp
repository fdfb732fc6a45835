#pragma once

#include "cli/arguments.hpp"
#include "markova/hmm/series.hpp"
#include "store/container.hpp"

// What the subcommands of `markova hmm` share.

namespace markova::cli {

/// A job that reads observations.
struct SeriesJob {
  std::string file = "-";
  std::string model;
  corpus::SeriesOptions reading{.without_numbers = "fit with --emission categorical for symbols"};
  OptionFlags flags;

  void declare(const Arguments& arguments);
  /// Prepares to read the model's columns.
  [[nodiscard]] hmm::Alphabet adopt(const hmm::Saved& saved);
  [[nodiscard]] corpus::Series read_for(const hmm::Saved& saved);
};

/// Those of the model's file, or else their numbers.
[[nodiscard]] std::vector<std::string> state_names(const hmm::Saved& saved);

[[nodiscard]] store::Json scores_of(const hmm::Model& model, double score, std::size_t rows,
                                    std::size_t sequences);
[[nodiscard]] std::string text_of_scores(const store::Json& scores);

void add_hmm_fit(CLI::App& hmm);

}  // namespace markova::cli
