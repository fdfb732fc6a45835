#pragma once

#include "loglinear/problem.hpp"
#include "markova/eval/report.hpp"
#include "tagger/scoring.hpp"

namespace markova::tagger {

/// Held-out data, on which weights are scored while they are trained.
class Development {
 public:
  /// The data may have labels that the model lacks. All arguments must outlive this.
  Development(const features::Examples& examples, int group,
              const loglinear::Arrangement& arrangement, const Threads& threads);

  [[nodiscard]] eval::Report score(const std::shared_ptr<const Scoring>& scoring) const;

 private:
  text::StringIndex true_labels_;

  const Threads& threads_;
  std::vector<loglinear::Sample> samples_;
  loglinear::Problem problem_;
};

}  // namespace markova::tagger
