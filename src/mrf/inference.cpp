#include "markova/mrf/inference.hpp"

#include <fmt/core.h>

#include "base/memory.hpp"
#include "corpus/choice.hpp"
#include "markova/base/error.hpp"
#include "mrf/approximate.hpp"
#include "mrf/exact.hpp"
#include "mrf/tables.hpp"

namespace markova::mrf {
namespace {

const std::vector<std::string> task_names = {"pr", "mar", "map"};
const std::vector<std::string> method_names = {"exact", "loopy", "gibbs"};

void check(const InferOptions& options) {
  if (!(options.damping >= 0 && options.damping < 1))
    throw Error("damping must be at least 0 and below 1");
  if (!(options.tolerance >= 0)) throw Error("the tolerance must be at least 0");
  if (options.max_iterations == 0 || options.chains == 0 || options.sweeps == 0)
    throw Error("the numbers of iterations, chains and sweeps must be at least 1");
  if (options.threads > 1024) throw Error("threads must be from 0 to 1024");
}

[[noreturn]] void refuse_impossible(const Evidence& evidence) {
  throw Error(evidence.empty()
                  ? "the field forbids every assignment; check the zeros in its tables"
                  : "the evidence has probability 0; check it against the zeros in the tables");
}

/// A field under evidence, and the way back to all of its variables.
class Conditioned {
 public:
  Conditioned(const Field& field, const Evidence& evidence) : whole_(field), evidence_(evidence) {
    if (!evidence.empty()) rest_ = field.given(evidence);
  }

  [[nodiscard]] const Field& field() const { return rest_ ? *rest_ : whole_; }

  /// Calls `observed(variable, state)` or `free(variable)` for each variable in turn.
  template <class Observed, class Free>
  void for_each_variable(const Observed& observed, const Free& free) const {
    auto next = evidence_.begin();
    for (Variable v = 0; v < whole_.shape().variables(); ++v) {
      if (next != evidence_.end() && next->first == v) {
        observed(v, (next++)->second);
      } else {
        free(v);
      }
    }
  }

  /// Puts the evidence into each of `count` assignments of the other variables.
  [[nodiscard]] std::vector<State> completed(std::vector<State> rows, std::size_t count) const {
    if (evidence_.empty()) return rows;
    std::vector<State> all;
    all.reserve(count * whole_.shape().variables());
    for (auto from = rows.begin(); count > 0; --count) {
      for_each_variable([&](Variable, State state) { all.push_back(state); },
                        [&](Variable) { all.push_back(*from++); });
    }
    return all;
  }

  [[nodiscard]] std::vector<std::vector<double>> completed(const double* marginals) const {
    std::vector<std::vector<double>> all;
    for (const std::size_t states : whole_.shape().states()) all.emplace_back(states);
    for_each_variable([&](Variable v, State state) { all[v][state] = 1; },
                      [&](Variable v) {
                        for (double& p : all[v]) p = *marginals++;
                      });
    return all;
  }

 private:
  const Field& whole_;
  const Evidence& evidence_;
  std::optional<Field> rest_;
};

/// Returns `work(exact, tree)`, once it is known that there is room for it.
template <class Work>
auto exactly(const Field& field, Task task, const InferOptions& options, const Work& work) {
  Pulse pulse(options.poll);
  const JunctionTree tree(field.shape(), 1, pulse);
  tree.require_room(task,
                    "use an approximate method: loopy (belief propagation) or gibbs (sampling)");
  const Threads threads(tree.is_large() ? options.threads : 1);
  Exact exact(threads, options.poll);
  return work(exact, tree);
}

/// Returns false if every assignment is forbidden.
bool solve(const Field& field, const InferOptions& options, Answer& answer,
           std::span<double> marginals) {
  if (options.method == Method::loopy) return propagate_beliefs(field, options, answer, marginals);
  if (options.method == Method::gibbs) {
    estimate_by_gibbs(field, options, answer, marginals);
    return true;
  }
  return exactly(field, answer.task, options, [&](Exact& exact, const JunctionTree& tree) {
    if (answer.task == Task::best) {
      answer.assignment.resize(field.shape().variables());
      return exact.draw(tree, field.scores(), nullptr, answer.assignment);
    }
    answer.log_z = answer.task == Task::partition
                       ? exact.log_partition(tree, field.scores())
                       : exact.marginals(tree, field.scores(), marginals, {});
    return *answer.log_z > -infinity;
  });
}

}  // namespace

Task task_named(const std::string& name) {
  return static_cast<Task>(corpus::index_of_choice("task", name, task_names));
}

Method method_named(const std::string& name) {
  return static_cast<Method>(corpus::index_of_choice("method", name, method_names));
}

const std::string& name_of(Task task) { return task_names[static_cast<std::size_t>(task)]; }
const std::string& name_of(Method method) { return method_names[static_cast<std::size_t>(method)]; }

std::string Answer::caveat() const {
  if (method == Method::exact) return {};
  if (method == Method::loopy) {
    return fmt::format("approximate: loopy belief propagation {} in {} iterations",
                       converged == true ? "converged" : "did NOT converge", iterations);
  }
  return fmt::format("approximate: Gibbs sampling, {} sweeps a chain{}", iterations,
                     spread ? fmt::format("; the chains differ by up to {:.2g}", *spread) : "");
}

Cost cost(const Field& field, const Evidence& evidence, Task task, const Poll& poll) {
  Pulse pulse(poll);
  return JunctionTree(Conditioned(field, evidence).field().shape(), 1, pulse).cost(task);
}

Answer infer(const Field& field, const Evidence& evidence, Task task, const InferOptions& options) {
  check(options);
  if (options.method == Method::gibbs && task == Task::partition)
    throw Error("Gibbs sampling does not estimate Z; use the method exact or loopy");
  const Conditioned conditioned(field, evidence);
  std::vector<double> marginals;
  if (task == Task::marginals || options.method != Method::exact) {
    require_memory(24.0 * first_states(field.shape()).back(), "a marginal for every state",
                   "use fewer states");
    marginals.resize(first_states(conditioned.field().shape()).back());
  }
  Answer answer{{.task = task, .approximate = options.method != Method::exact}, options.method};
  if (!solve(conditioned.field(), options, answer, marginals)) {
    if (task != Task::partition) refuse_impossible(evidence);
    answer.log_z = -infinity;
  }
  if (task == Task::marginals) answer.marginals = conditioned.completed(marginals.data());
  if (task == Task::best) {
    answer.assignment = conditioned.completed(std::move(answer.assignment), 1);
    answer.score = field.score(answer.assignment);
    if (*answer.score == -infinity) {
      throw Error(
          "loopy belief propagation found no assignment that is possible under the evidence; use "
          "the method exact or gibbs");
    }
  }
  return answer;
}

double log_probability(const Field& field, const Evidence& event, const InferOptions& options) {
  if (options.method != Method::exact) throw Error("probabilities need the method exact");
  const double part = *infer(field, event, Task::partition, options).log_z;
  const double whole = *infer(field, {}, Task::partition, options).log_z;
  if (whole == -infinity) refuse_impossible({});
  return std::min(part - whole, 0.0);
}

std::vector<State> sample(const Field& field, const Evidence& evidence, std::size_t count,
                          const InferOptions& options) {
  check(options);
  if (options.method == Method::loopy)
    throw Error("belief propagation draws no samples; use the method exact or gibbs");
  require_memory(8.0 * count * field.shape().variables(), "sampling", "ask for fewer samples");
  const Conditioned conditioned(field, evidence);
  const Field& rest = conditioned.field();
  std::vector<State> samples(count * rest.shape().variables());
  if (options.method == Method::gibbs) {
    sample_by_gibbs(rest, options, samples);
  } else {
    Random random(options.seed);
    exactly(rest, Task::best, options, [&](Exact& exact, const JunctionTree& tree) {
      if (!exact.draw(tree, rest.scores(), &random, samples)) refuse_impossible(evidence);
    });
  }
  return conditioned.completed(std::move(samples), count);
}

}  // namespace markova::mrf
