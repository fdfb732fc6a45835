#pragma once

#include "base/ranks.hpp"
#include "hmm/passes.hpp"

namespace markova::hmm {

/// An even sample of all ranks' data, the same on each, from which they start alike.
class Pooled {
 public:
  Pooled(const Passes& passes, const Ranks& ranks, bool whole_sequences);
  Pooled(const Pooled&) = delete;
  Pooled& operator=(const Pooled&) = delete;

  Data data;

 private:
  std::vector<double> values_;
  StatePath states_;
};

/// Where fits start.
class Starts {
 public:
  Starts(std::shared_ptr<const Emission> family, Parameters given, bool left_to_right);

  /// Whether nothing says what each state stands for, apart from the data's known states.
  [[nodiscard]] bool are_guesses() const;
  /// Restarts differ in the kind of guess as well as in its random numbers.
  [[nodiscard]] Model make(const Passes& passes, const Beliefs& beliefs, std::size_t restart,
                           Random& random) const;

 private:
  std::shared_ptr<const Emission> family_;
  Parameters of_emission_, of_chain_;  ///< Those given.
  bool left_to_right_;
};

/// The same model with its states in ascending order of their means; `order` receives the old
/// numbers.
[[nodiscard]] Model in_order(const Model& model, std::vector<std::size_t>& order);

}  // namespace markova::hmm
