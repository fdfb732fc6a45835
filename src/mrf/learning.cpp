#include "markova/mrf/learning.hpp"

#include <fmt/format.h>

#include <deque>

#include "base/memory.hpp"
#include "markova/base/error.hpp"
#include "mrf/exact.hpp"
#include "mrf/tables.hpp"
#include "optim/lbfgs.hpp"

namespace markova::mrf {
namespace {

using Term = Features::Term;

void check_value(const std::string& name, double value) {
  if (!(std::abs(value) <= 1e12))
    throw Error(fmt::format("the feature {} has the value {}; keep it within 1e12", name, value));
}

std::vector<std::size_t> dimensions_of(const Shape& shape, const Term& term) {
  std::vector<std::size_t> dimensions;
  if (!term.values.empty()) return dimensions;
  for (const Variable v : shape.scope(term.table)) dimensions.push_back(shape.states()[v]);
  return dimensions;
}

std::size_t weights_of(const Shape& shape, const Term& term) {
  return term.values.empty() ? shape.entries(term.table) : 1;
}

void check_tie(const Shape& shape, const Term& term, const WeightTable& weights) {
  const std::vector<std::size_t> dimensions = dimensions_of(shape, term);
  if (dimensions == weights.dimensions && weights.values.size() == weights_of(shape, term)) return;
  throw Error(fmt::format(
      "the feature {} has weights of the shape [{}] in one place and [{}] in another; give the two "
      "different names",
      term.name, fmt::join(weights.dimensions, ", "), fmt::join(dimensions, ", ")));
}

template <class Real>
void add_scores(const Shape& shape, const Term& term, const Real* weights, double* scores) {
  double* table = scores + shape.first_entry(term.table);
  const std::size_t size = shape.entries(term.table);
  if (term.values.empty()) {
    for (std::size_t e = 0; e < size; ++e) table[e] += term.value * weights[e];
  } else {
    for (std::size_t e = 0; e < size; ++e) table[e] += term.values[e] * *weights;
  }
}

/// The transpose of `add_scores`: adds the term's totals under `counts` of the tables' entries.
void add_totals(const Shape& shape, const Term& term, const double* counts, double* totals) {
  const double* table = counts + shape.first_entry(term.table);
  const std::size_t size = shape.entries(term.table);
  if (term.values.empty()) {
    for (std::size_t e = 0; e < size; ++e) totals[e] += term.value * table[e];
  } else {
    *totals += std::inner_product(table, table + size, term.values.begin(), 0.0);
  }
}

/// -log-likelihood = sum over samples of log Z(x) - w . f(x, y), and its gradient is the features'
/// expected totals less the observed ones.
class Likelihood {
 public:
  Likelihood(std::span<const Example> examples, const LearnOptions& options)
      : options_(options), threads_(options.threads), pulse_(options.poll) {
    for (const Example& example : examples) add(example);
    if (cases_.empty()) throw Error("there are no samples to learn from");
    for (std::size_t k = 0; k < std::min(threads_.count(), cases_.size()); ++k)
      workers_.emplace_back(one_thread_, Poll());
    workers_.emplace_back(threads_, options.poll);
  }

  Learned<Weights> minimise() {
    std::vector<float> x(observed_.size());
    std::vector<float> inverse_curvature;
    for (const double spread : spread_) {
      const double curvature = 2 * options_.c2 + 0.1 * spread;
      inverse_curvature.push_back(static_cast<float>(curvature > 1e-30 ? 1 / curvature : 1));
    }
    const auto smooth = [&](std::span<const float> at, std::span<float> gradient) {
      return evaluate(at, gradient);
    };
    const optim::Outcome outcome = optim::minimise(
        {smooth, options_.c1, inverse_curvature}, x,
        {.max_iterations = options_.max_iterations, .memories = 10, .delta = options_.tolerance},
        threads_, {});
    for (auto& [name, table] : weights_)
      std::copy_n(&x[first_weight_[name]], table.values.size(), table.values.begin());
    return {std::move(weights_), outcome};
  }

 private:
  struct Case {
    const Features& features;
    JunctionTree tree;
    double samples;
    std::vector<std::size_t> first_weight;  ///< Per term.
  };

  struct alignas(64) Worker {
    Worker(const Threads& threads, const Poll& poll) : exact(threads, poll) {}
    Exact exact;
    std::vector<double> scores, marginals, expected;
    double log_z = 0;
  };

  static std::vector<double> counts_of(const Example& example) {
    const Shape& shape = example.features.shape();
    std::vector<double> counts(shape.entries());
    for (std::span rest(example.samples); !rest.empty(); rest = rest.subspan(shape.variables())) {
      shape.check(rest.first(std::min(rest.size(), shape.variables())));
      for (std::size_t k = 0; k < shape.tables(); ++k)
        ++counts[shape.first_entry(k) + shape.entry(k, rest)];
    }
    return counts;
  }

  std::size_t first_weight_of(const Shape& shape, const Term& term) {
    const auto [place, is_new] = first_weight_.try_emplace(term.name, observed_.size());
    WeightTable& table = weights_[term.name];
    if (is_new) {
      const std::size_t count = observed_.size() + weights_of(shape, term);
      require_memory((140.0 + 8.0 * threads_.count()) * count, "learning", "use fewer weights");
      table = {dimensions_of(shape, term), std::vector<double>(weights_of(shape, term))};
      observed_.resize(count);
      spread_.resize(count);
    }
    check_tie(shape, term, table);
    return place->second;
  }

  void add(const Example& example) {
    constexpr double usual_passes = 30;
    const Shape& shape = example.features.shape();
    if (shape.variables() == 0 || example.samples.empty()) return;
    const std::size_t samples = example.samples.size() / shape.variables();
    Case& added = cases_.emplace_back(
        Case{example.features, {shape, usual_passes, pulse_}, static_cast<double>(samples)});
    added.tree.require_room(Task::marginals, "learn on a sparser graph");
    require_memory(32.0 * shape.entries(), "learning", "use smaller cliques");
    const std::vector<double> counts = counts_of(example);
    for (const Term& term : example.features.terms()) {
      const std::size_t first = added.first_weight.emplace_back(first_weight_of(shape, term));
      add_totals(shape, term, counts.data(), &observed_[first]);
      if (term.values.empty()) {
        const auto size = static_cast<double>(shape.entries(term.table));
        for (std::size_t e = 0; e < shape.entries(term.table); ++e) {
          spread_[first + e] +=
              term.value * term.value * (counts[shape.first_entry(term.table) + e] + 0.1 / size);
        }
      } else {
        const double range = std::ranges::max(term.values) - std::ranges::min(term.values);
        spread_[first] += added.samples * range * range;
      }
      pulse_.count(64);
    }
  }

  static void visit(const Case& one, std::span<const float> x, Worker& worker) {
    const Shape& shape = one.features.shape();
    const std::vector<Term>& terms = one.features.terms();
    worker.scores.assign(shape.entries(), 0);
    worker.marginals.resize(shape.entries());
    for (std::size_t i = 0; i < terms.size(); ++i)
      add_scores(shape, terms[i], &x[one.first_weight[i]], worker.scores.data());
    worker.log_z +=
        one.samples * worker.exact.marginals(one.tree, worker.scores, {}, worker.marginals);
    for (double& p : worker.marginals) p *= one.samples;
    for (std::size_t i = 0; i < terms.size(); ++i)
      add_totals(shape, terms[i], worker.marginals.data(), &worker.expected[one.first_weight[i]]);
  }

  /// Threads share out a round of small cases. A large case has them all, and the last worker.
  void visit_all(std::span<const float> x) {
    const auto work_of = [&](std::size_t k) {
      return static_cast<std::size_t>(cases_[k].tree.cliques.entries) +
             64 * cases_[k].first_weight.size();
    };
    for (std::size_t first = 0, last = 0; first < cases_.size(); first = last) {
      std::size_t work = work_of(last++);
      while (last < cases_.size() && work + work_of(last) < Pulse::period) work += work_of(last++);
      const std::size_t parts = std::min(workers_.size() - 1, last - first);
      if (last - first == 1) {
        visit(cases_[first], x, workers_.back());
      } else {
        threads_.run(parts, [&](std::size_t k) {
          for (std::size_t i = first + k; i < last; i += parts) visit(cases_[i], x, workers_[k]);
        });
      }
      pulse_.count(work);
    }
  }

  double evaluate(std::span<const float> x, std::span<float> gradient) {
    if (!std::ranges::all_of(x, [](float w) { return std::isfinite(w); })) return infinity;
    for (Worker& worker : workers_) {
      worker.expected.assign(x.size(), 0);
      worker.log_z = 0;
    }
    visit_all(x);
    double value = 0;
    for (const Worker& worker : workers_) value += worker.log_z;
    for (std::size_t i = 0; i < x.size(); ++i) {
      double slope = 2 * options_.c2 * x[i] - observed_[i];
      for (const Worker& worker : workers_) slope += worker.expected[i];
      gradient[i] = static_cast<float>(slope);
      value += (options_.c2 * x[i] - observed_[i]) * x[i];
    }
    return value;
  }

  const LearnOptions& options_;
  const Threads threads_, one_thread_{1};
  Pulse pulse_;
  std::vector<Case> cases_;
  std::deque<Worker> workers_;
  Weights weights_;
  std::map<std::string, std::size_t> first_weight_;
  std::vector<double> observed_;
  std::vector<double> spread_;  ///< A rough sum of each feature's squares, to scale its steps.
};

/// What is left of a shape without some given variables.
struct Split {
  Split(const Shape& shape, const Variables& given) {
    std::vector<bool> is_given(shape.variables());
    for (const Variable v : given) {
      shape.check(v, 0);
      is_given[v] = true;
    }
    Variables numbers(shape.variables());
    for (Variable v = 0; v < shape.variables(); ++v) {
      if (is_given[v]) continue;
      numbers[v] = static_cast<Variable>(free.size());
      free.push_back(v);
      states.push_back(shape.states()[v]);
    }
    if (free.empty()) throw Error("there are no variables to learn; leave some that are not given");
    scopes.resize(shape.tables());
    renumbered.resize(shape.tables());
    for (std::size_t k = 0; k < shape.tables(); ++k) {
      for (const Variable v : shape.scope(k)) {
        if (is_given[v]) continue;
        scopes[k].push_back(v);
        renumbered[k].push_back(numbers[v]);
      }
    }
  }

  Variables free;
  std::vector<std::size_t> states;
  std::vector<Variables> scopes, renumbered;  ///< By the whole's numbers, and by places in `free`.
};

}  // namespace

std::size_t Features::table_over(std::span<const Variable> scope) {
  if (shape_.tables() == 0 || !std::ranges::equal(scope, shape_.scope(shape_.tables() - 1)))
    shape_.add(scope);
  return shape_.tables() - 1;
}

void Features::add(std::span<const Variable> scope, std::string name, double value) {
  check_value(name, value);
  terms_.push_back({std::move(name), table_over(scope), value});
}

void Features::add(std::span<const Variable> scope, std::string name,
                   std::span<const double> values) {
  if (const std::size_t size = shape_.entries_over(scope); values.size() != size) {
    throw Error(fmt::format("the feature {} has {} values, and its variables' states call for {}",
                            name, values.size(), size));
  }
  for (const double value : values) check_value(name, value);
  terms_.push_back({std::move(name), table_over(scope), 1, {values.begin(), values.end()}});
}

Field Features::field(const Weights& weights) const {
  require_memory(8.0 * shape_.entries(), "the field", "use smaller cliques");
  std::vector<double> scores(shape_.entries());
  for (const Term& term : terms_) {
    const auto found = weights.find(term.name);
    if (found == weights.end()) continue;
    check_tie(shape_, term, found->second);
    add_scores(shape_, term, found->second.values.data(), scores.data());
  }
  return {shape_, std::move(scores)};
}

Learned<Weights> learn_conditional(std::span<const Example> examples, const LearnOptions& options) {
  for (const double value : {options.c1, options.c2, options.tolerance}) {
    if (!(value >= 0 && value <= 1e12))
      throw Error("c1, c2 and the tolerance must be from 0 to 1e12");
  }
  if (options.threads > 1024) throw Error("threads must be from 0 to 1024");
  return Likelihood(examples, options).minimise();
}

Learned<Field> learn(const Shape& shape, std::span<const State> samples,
                     const LearnOptions& options) {
  return learn_given(shape, samples, {}, options);
}

// Samples with the same given states are one example. Those states select a slice of each table,
// which is a table of weights, named by where it starts.
Learned<Field> learn_given(const Shape& shape, std::span<const State> samples,
                           const Variables& given, const LearnOptions& options) {
  const Split split(shape, given);
  std::map<Assignment, std::vector<State>> groups;
  Assignment corner(shape.variables());
  for (std::span rest = samples; !rest.empty(); rest = rest.subspan(shape.variables())) {
    shape.check(rest.first(std::min(rest.size(), shape.variables())));
    for (const Variable v : given) corner[v] = rest[v];
    std::vector<State>& group = groups[corner];
    for (const Variable v : split.free) group.push_back(rest[v]);
  }
  std::vector<Example> examples;
  std::map<std::size_t, std::size_t> tables;  // By the first entry of a slice.
  for (auto& [states, group] : groups) {
    Example& example = examples.emplace_back(Example{Features(split.states), std::move(group)});
    for (std::size_t k = 0; k < shape.tables(); ++k) {
      if (split.scopes[k].empty()) continue;
      const std::size_t first = shape.first_entry(k) + shape.entry(k, states);
      example.features.add(split.renumbered[k], std::to_string(first));
      tables.emplace(first, k);
    }
  }
  const auto [weights, outcome] = learn_conditional(examples, options);
  std::vector<double> scores(shape.entries());
  for (const auto& [first, k] : tables) {
    const double* slice = weights.at(std::to_string(first)).values.data();
    for_each_offset(split.scopes[k], shape.scope(k), shape.states(),
                    [out = &scores[first], slice](std::size_t entry, std::size_t offset) {
                      out[offset] = slice[entry];
                    });
  }
  return {{shape, std::move(scores)}, outcome};
}

}  // namespace markova::mrf
