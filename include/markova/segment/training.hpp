#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "markova/eval/report.hpp"
#include "markova/tagger/trainer.hpp"

namespace markova::segment {

/// Which tenth of the lines is scored, and not trained on: the last, or every tenth line.
enum class HoldOut { none, last, spread };

struct Recipe {
  std::string encoding = "UTF-8";
  HoldOut hold_out = HoldOut::none;
  std::size_t threads = 0;
  /// Told which model is being trained, and how far it is.
  std::function<void(std::string_view, const tagger::Progress&)> observe;
};

struct HeldOutScores {
  eval::Counts words;                            ///< From raw text.
  double pos_accuracy = 0;                       ///< Given the true words.
  std::map<std::string, eval::Counts> entities;  ///< From raw text, by type.
};

/// Trains all three models on `word/tag` text with the tags of the People's Daily corpus, and saves
/// them in `folder`. Entities are nr, ns and nt, as words or as bracketed compounds.
std::optional<HeldOutScores> train_models(const std::string& corpus, const std::string& folder,
                                          const Recipe& recipe);

}  // namespace markova::segment
