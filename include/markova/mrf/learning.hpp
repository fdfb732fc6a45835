#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "markova/mrf/field.hpp"
#include "markova/optim/progress.hpp"

namespace markova::mrf {

/// A table of weights. With no dimensions it is one weight.
struct WeightTable {
  std::vector<std::size_t> dimensions;
  std::vector<double> values;
};
using Weights = std::map<std::string, WeightTable>;

/// What one input x says about its variables y. Terms that have the same name share their weights,
/// here and in other inputs.
class Features {
 public:
  struct Term {
    std::string name;
    std::size_t table = 0;
    double value = 1;
    std::vector<double> values;  ///< Empty if the term has a weight for each entry.
  };

  explicit Features(std::vector<std::size_t> states) : shape_(std::move(states)) {}

  /// Scores value * weights[name][y of the scope].
  void add(std::span<const Variable> scope, std::string name, double value = 1);
  /// Scores values[y of the scope] * weights[name].
  void add(std::span<const Variable> scope, std::string name, std::span<const double> values);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }
  /// P(y | x). A name without weights scores 0.
  [[nodiscard]] Field field(const Weights& weights) const;

 private:
  std::size_t table_over(std::span<const Variable> scope);

  Shape shape_;
  std::vector<Term> terms_;
};

struct Example {
  Features features;
  std::vector<State> samples;  ///< [sample, variable]: usually one y.
};

/// The objective is -log-likelihood + c1 * sum |w| + c2 * sum w^2, as for `markova train`.
struct LearnOptions {
  double c1 = 0;
  double c2 = 0;
  std::size_t max_iterations = 1000;
  double tolerance = 1e-7;  ///< Stops when ten iterations gain less than this share.
  std::size_t threads = 0;
  Poll poll;
};

template <class Model>
struct Learned {
  Model model;
  optim::Outcome outcome;
};

/// Maximises the likelihood of P(y | x) by L-BFGS, with exact inference on each example.
[[nodiscard]] Learned<Weights> learn_conditional(std::span<const Example> examples,
                                                 const LearnOptions& options = {});

/// The field of a shape under which `samples` [sample, variable] are most likely.
[[nodiscard]] Learned<Field> learn(const Shape& shape, std::span<const State> samples,
                                   const LearnOptions& options = {});
/// The same for P(the other variables | those `given`). Entries that this leaves open score 0.
[[nodiscard]] Learned<Field> learn_given(const Shape& shape, std::span<const State> samples,
                                         const Variables& given, const LearnOptions& options = {});

}  // namespace markova::mrf
