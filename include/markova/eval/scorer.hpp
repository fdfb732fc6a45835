#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "markova/corpus/reader.hpp"
#include "markova/eval/report.hpp"
#include "markova/eval/review.hpp"

namespace markova::eval {

/// Compares guessed labels with true ones, a sequence at a time. Memory grows only with the
/// number of distinct labels and the longest sequence.
class Scorer {
 public:
  explicit Scorer(Mode mode = Mode::lenient);
  Scorer(Scorer&&) noexcept;
  Scorer& operator=(Scorer&&) noexcept;
  ~Scorer();

  /// Adds one sequence; unequal lengths are an Error, and an empty one is not counted.
  void add(std::span<const std::string_view> truth, std::span<const std::string_view> guess);

  /// The scores so far. The unit and the scheme follow from the labels seen.
  [[nodiscard]] Report report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Scores a column file whose last two columns are truth and guess, whether or not `reader` splits
/// off a label. As in conlleval, a row that starts with -X- is a boundary. `review`, if any, sees
/// each sequence too.
[[nodiscard]] Report score_file(corpus::Reader& reader, Mode mode = Mode::lenient,
                                Review* review = nullptr);

}  // namespace markova::eval
