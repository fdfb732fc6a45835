#include "mrf/approximate.hpp"
#include "mrf/pulse.hpp"
#include "mrf/tables.hpp"

namespace markova::mrf {
namespace {

/// Each table sends each of its variables a message, in logarithms; a variable's belief is their
/// sum. A state that any message forbids is truly impossible, and stays forbidden.
class Propagation {
 public:
  Propagation(const Field& field, const InferOptions& options, bool maximise)
      : field_(field),
        shape_(field.shape()),
        options_(options),
        maximise_(maximise),
        pulse_(options.poll),
        first_state_(first_states(shape_)),
        beliefs_(first_state_.back()) {
    for (std::size_t k = 0; k < shape_.tables(); ++k) {
      std::size_t end = first_message_.back();
      for (const Variable v : shape_.scope(k)) end += shape_.states()[v];
      first_message_.push_back(end);
    }
    messages_.resize(first_message_.back());
  }

  bool run(Answer& answer) {
    // Around a loop of hard constraints, messages can grow without end.
    constexpr double runaway = 1e200;
    answer.converged = false;
    while (!*answer.converged && answer.iterations < options_.max_iterations && depth_ < runaway) {
      // Sweeps go to and fro, so news crosses a chain in one of them.
      const bool backwards = answer.iterations++ % 2 == 1;
      change_ = 0;
      for (std::size_t i = 0; i < shape_.tables(); ++i) {
        const std::size_t k = backwards ? shape_.tables() - 1 - i : i;
        if ((answer.iterations == 1 || shape_.scope(k).size() > 1) && !update(k)) return false;
      }
      add_up_beliefs();
      answer.converged = change_ <= options_.tolerance;
    }
    for (std::size_t k = 0; k < shape_.tables(); ++k) {
      if (combine(k) == -infinity) return false;
    }
    return true;
  }

  /// Returns Bethe's log Z: the tables' expected scores and entropies, less the entropy of each
  /// variable for every time but one that it was counted.
  double marginals(std::span<double> out) {
    const auto plogp = [](double p) { return p > 0 ? p * std::log(p) : 0; };
    double log_z = 0;
    std::vector<double> counted(shape_.variables());
    for (std::size_t k = 0; k < shape_.tables(); ++k) {
      combine(k);
      softmax(joint_);
      for (std::size_t e = 0; e < joint_.size(); ++e) {
        if (joint_[e] > 0) log_z += joint_[e] * field_.scores(k)[e] - plogp(joint_[e]);
      }
      for (const Variable v : shape_.scope(k)) ++counted[v];
    }
    for (Variable v = 0; v < shape_.variables(); ++v) {
      const std::span marginal = out.subspan(first_state_[v], shape_.states()[v]);
      std::copy_n(belief(v), marginal.size(), marginal.begin());
      softmax(marginal);
      for (const double p : marginal) log_z += (counted[v] - 1) * plogp(p);
    }
    return log_z;
  }

  /// Fixes variables breadth first, each given those before, so that ties are broken consistently.
  Assignment decode() {
    const Memberships memberships(shape_);
    Assignment chosen(shape_.variables());
    std::vector<bool> seen(shape_.variables());
    Variables queue;
    std::vector<double> total;
    for (Variable root = 0, next = 0; root < shape_.variables(); ++root) {
      if (!seen[root]) queue.push_back(root);
      for (seen[root] = true; next < queue.size(); ++next) {
        const Variable v = queue[next];
        const std::size_t states = shape_.states()[v];
        total.assign(belief(v), belief(v) + states);
        for (const auto& [k, stride] : memberships.of(v)) {
          if (combine(k) > -infinity) add_news(v, stride, total);
          for (const Variable u : shape_.scope(k)) {
            if (!seen[u]) queue.push_back(u);
            seen[u] = true;
          }
        }
        chosen[v] = static_cast<State>(std::ranges::max_element(total) - total.begin());
        for (State x = 0; x < states; ++x) belief(v)[x] = x == chosen[v] ? 0 : -infinity;
      }
    }
    return chosen;
  }

 private:
  double* belief(Variable v) { return &beliefs_[first_state_[v]]; }

  /// Calls `visit(entry, state)` for the variable that has this stride in `joint_`.
  template <class Visit>
  void for_each_entry(std::size_t stride, std::size_t states, const Visit& visit) const {
    for (std::size_t e = 0; e < joint_.size();) {
      for (std::size_t x = 0; x < states; ++x) {
        for (const std::size_t end = e + stride; e < end; ++e) visit(e, x);
      }
    }
  }

  /// Calls `visit(variable, its stride, the message to it)` along a table's scope.
  template <class Visit>
  void for_each_message(std::size_t k, const Visit& visit) {
    double* message = messages_.data() + first_message_[k];
    std::size_t stride = shape_.entries(k);
    for (const Variable v : shape_.scope(k)) {
      const std::size_t states = shape_.states()[v];
      visit(v, stride /= states, std::span(message, states));
      message += states;
    }
  }

  /// joint = the table + what its variables believe apart from it. Returns the largest entry.
  double combine(std::size_t k) {
    joint_.assign(field_.scores(k).begin(), field_.scores(k).end());
    for_each_message(k, [&](Variable v, std::size_t stride, std::span<const double> message) {
      const double* believed = belief(v);
      for_each_entry(stride, message.size(), [&](std::size_t e, std::size_t x) {
        joint_[e] += believed[x] == -infinity ? -infinity : believed[x] - message[x];
      });
    });
    pulse_.count(4 * joint_.size() * shape_.scope(k).size() + 8);
    return std::ranges::max(joint_);
  }

  /// peaks[x] = the largest entry of `joint_` that has state x.
  void find_peaks(std::size_t stride, std::size_t states) {
    peaks_.assign(states, -infinity);
    for_each_entry(stride, states, [&](std::size_t e, std::size_t x) {
      peaks_[x] = std::max(peaks_[x], joint_[e]);
    });
  }

  /// Turns `peaks_` into the logarithms of sums, given weights = exp(joint - peak).
  void sum_up(std::size_t stride, double peak) {
    const auto is_faint = [&](std::size_t x) { return peaks_[x] < peak - 600; };
    sums_.assign(peaks_.size(), 0);
    for_each_entry(stride, peaks_.size(), [&](std::size_t e, std::size_t x) {
      if (joint_[e] > -infinity)
        sums_[x] += is_faint(x) ? std::exp(joint_[e] - peaks_[x]) : weights_[e];
    });
    for (std::size_t x = 0; x < peaks_.size(); ++x)
      peaks_[x] = (is_faint(x) ? peaks_[x] : peak) + std::log(sums_[x]);
  }

  bool update(std::size_t k) {
    const double peak = combine(k);
    if (peak == -infinity) return false;
    weights_.resize(maximise_ ? 0 : joint_.size());
    for (std::size_t e = 0; e < weights_.size(); ++e) weights_[e] = std::exp(joint_[e] - peak);
    const double step = shape_.scope(k).size() > 1 ? 1 - options_.damping : 1;
    for_each_message(k, [&](Variable v, std::size_t stride, std::span<double> message) {
      find_peaks(stride, message.size());
      if (!maximise_) sum_up(stride, peak);
      double* believed = belief(v);
      for (std::size_t x = 0; x < message.size(); ++x) {
        if (peaks_[x] > -infinity) peaks_[x] -= believed[x] - message[x];
      }
      const double top = std::ranges::max(peaks_);
      for (std::size_t x = 0; x < message.size(); ++x) {
        if (peaks_[x] == -infinity) {
          if (believed[x] > -infinity) change_ = infinity;
          believed[x] = message[x] = -infinity;
          continue;
        }
        const double move = peaks_[x] - top - message[x];
        message[x] += step * move;
        believed[x] += step * move;
        change_ = std::max(change_, std::abs(move));
        depth_ = std::max(depth_, -message[x]);
      }
    });
    return true;
  }

  /// Afresh, so that rounding does not pile up.
  void add_up_beliefs() {
    std::ranges::fill(beliefs_, 0);
    const double* message = messages_.data();
    for (std::size_t k = 0; k < shape_.tables(); ++k) {
      for (const Variable v : shape_.scope(k)) {
        for (double& value : std::span(belief(v), shape_.states()[v])) value += *message++;
      }
    }
  }

  /// Adds to `total` how a table's message to `v` has changed, now that others are fixed.
  void add_news(Variable v, std::size_t stride, std::span<double> total) {
    find_peaks(stride, total.size());
    for (std::size_t x = 0; x < total.size(); ++x) {
      if (total[x] > -infinity) total[x] += peaks_[x] - belief(v)[x];
    }
  }

  const Field& field_;
  const Shape& shape_;
  const InferOptions& options_;
  bool maximise_;
  Pulse pulse_;
  std::vector<std::size_t> first_state_, first_message_{0};
  std::vector<double> beliefs_, messages_;
  std::vector<double> joint_, weights_, peaks_, sums_;
  double change_ = 0, depth_ = 0;
};

}  // namespace

bool propagate_beliefs(const Field& field, const InferOptions& options, Answer& answer,
                       std::span<double> marginals) {
  Propagation propagation(field, options, answer.task == Task::best);
  if (!propagation.run(answer)) return false;
  if (answer.task == Task::best) {
    answer.assignment = propagation.decode();
  } else {
    answer.log_z = propagation.marginals(marginals);
  }
  return true;
}

}  // namespace markova::mrf
