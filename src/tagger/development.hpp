#pragma once

#include "loglinear/problem.hpp"
#include "markova/eval/report.hpp"

namespace markova::tagger {

/// Held-out data, on which weights are scored while they are trained.
class Development {
 public:
  /// `labels` are the model's; the data may have others. All arguments must outlive this.
  Development(const features::Examples& examples, int group,
              const loglinear::Arrangement& arrangement, const std::vector<std::string>& labels,
              const Threads& threads);

  [[nodiscard]] eval::Report score(const float* weights) const;

 private:
  text::StringIndex true_labels_;
  const std::vector<std::string>& labels_;
  const Threads& threads_;
  std::vector<loglinear::Sample> samples_;
  loglinear::Problem problem_;
};

}  // namespace markova::tagger
