#pragma once

#include "markova/hmm/model.hpp"

namespace markova::hmm {

/// Adds up the log-likelihood of data that arrives in pieces, in constant memory.
class Scorer {
 public:
  explicit Scorer(Model model, std::size_t threads = 0)
      : model_(std::move(model)), threads_(threads) {}

  /// With `open`, the last sequence of the piece goes on as the first of the next.
  void add(const Data& piece, bool open);
  [[nodiscard]] double log_likelihood() const { return ended_ + open_.log_likelihood; }

 private:
  Model model_;
  std::size_t threads_;
  double ended_ = 0;
  Filter::State open_;
  bool is_open_ = false;
};

}  // namespace markova::hmm
