#pragma once

#include "loglinear/problem.hpp"
#include "markova/loglinear/options.hpp"

namespace markova::tagger {

/// The cost model of docs/scale.md: what must stay in memory while the data lies in a file.
class Budget {
 public:
  /// `limit` is in bytes.
  Budget(std::size_t limit, const features::Examples& examples);

  /// Refuses to read on if the vocabulary so far, and `more` bytes, are too much.
  void check_reading(std::size_t more = 0) const;

  struct Run {
    const loglinear::Problem& problem;
    std::size_t features;
    std::size_t threads;
    std::size_t spare_weights;  ///< Copies beside the algorithm's own.
    std::size_t mapped;         ///< The bytes of `problem`.
  };
  struct Plan {
    loglinear::Options options;  ///< Resolved.
    std::size_t windows;         ///< As in a `Problem`.
  };
  /// `usual` is the algorithm that would run without a limit. If it was not asked for by name, one
  /// that needs less may take its place. A need that cannot be met is an Error with the estimate.
  [[nodiscard]] Plan plan(const Run& run, const loglinear::Options& asked,
                          loglinear::Algorithm usual) const;

 private:
  [[nodiscard]] double to_optimise(const Run& run, const loglinear::Options& options) const;
  [[noreturn]] void refuse(std::string_view what, double need) const;

  double limit_;
  double attributes_, text_;
};

}  // namespace markova::tagger
