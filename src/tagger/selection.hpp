#pragma once

#include "tagger/training_data.hpp"

namespace markova::tagger {

/// The data that one run trains on, on this rank. Its labels are those of the earlier model and
/// of all ranks' data, and the counts are for all ranks.
struct Selection {
  Selection(const Trainer::State& data, std::optional<int> holdout);
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;

  /// The tag scheme that nearly all of the labels keep to, if there is one.
  [[nodiscard]] std::optional<labels::Scheme> scheme() const;

  Ranks ranks;
  std::vector<std::string> labels;
  features::LabelSets sets;
  std::vector<loglinear::Sample> samples;
  std::size_t sequences = 0;
  std::size_t tokens = 0;
};

}  // namespace markova::tagger
