#include "mrf/exact.hpp"

#include <atomic>
#include <cfenv>

#include "markova/base/error.hpp"
#include "mrf/tables.hpp"

namespace markova::mrf {
namespace {

constexpr int range_flags = FE_UNDERFLOW | FE_OVERFLOW;

bool left_range() { return std::fetestexcept(range_flags) != 0; }

void forget_range() {
  if (left_range()) std::feclearexcept(range_flags);  // Clearing costs far more than asking.
}

/// Room for `size` numbers, without the copy that growing would make.
template <class T>
void make_room(Buffer<T>& buffer, double size) {
  buffer.clear();
  buffer.resize(static_cast<std::size_t>(size));
}

/// Cuts the block of the variables `inner` into the longest runs that `strides` allow, and writes
/// their offsets from `offsets` on. Returns the end of those.
std::size_t* cut_into_runs(Operand& operand, std::span<const Variable> inner,
                           const std::size_t* strides, const std::vector<std::size_t>& states,
                           std::size_t* offsets) {
  std::size_t left = inner.size();
  operand.stay = left == 0 || strides[left - 1] == 0;
  while (left > 0 && strides[left - 1] == (operand.stay ? 0 : operand.run))
    operand.run *= states[inner[--left]];
  if (left > 0 && operand.run == 3) {  // Neither a vector nor worth a loop.
    left = inner.size();
    operand.run = 1;
  }
  operand.offsets = offsets;
  offsets[0] = 0;
  std::size_t count = 1;
  while (left-- > 0) {
    const std::size_t grown = count * states[inner[left]];
    const std::size_t stride = strides[left];
    for (std::size_t at = count, shift = stride; at < grown; at += count, shift += stride) {
      for (std::size_t i = 0; i < count; ++i) offsets[at + i] = offsets[i] + shift;
    }
    count = grown;
  }
  return offsets + count;
}

}  // namespace

template <class Work>
void Exact::share(std::size_t count, std::size_t entries, const Work& work) {
  // A huge clique goes in several rounds, so that it can be stopped.
  const std::size_t rounds = std::min(count, entries / (8 * Pulse::period) + 1);
  if (rounds == 1 && (entries < JunctionTree::large_clique || threads_.count() == 1))
    return work(0, 0, count);
  std::atomic<bool> lost = left_range();  // Each thread has flags of its own.
  for (std::size_t round = 0; round < rounds; ++round) {
    const auto range = part(count, rounds, round);
    const std::size_t parts = std::min(range.second - range.first, threads_.count());
    threads_.run(parts, [&](std::size_t k) {
      const auto [first, last] = part(range.second - range.first, parts, k);
      forget_range();
      work(k, range.first + first, range.first + last);
      if (left_range()) lost = true;
    });
    if (rounds > 1) pulse_.count(Pulse::period);
  }
  forget_range();
  if (lost) std::feraiseexcept(FE_UNDERFLOW);
}

std::optional<double> Exact::load(std::span<const double> scores) {
  constexpr double least_scaled = -700;
  const Shape& shape = tree_->shape;
  make_room(tables_, static_cast<double>(scores.size()));
  double log_scale = 0;
  for (std::size_t k = 0; k < shape.tables(); ++k) {
    const std::span table = scores.subspan(shape.first_entry(k), shape.entries(k));
    const double peak = std::ranges::max(table);
    if (peak == -infinity) return peak;
    log_scale += peak;
    double* out = &tables_[shape.first_entry(k)];
    for (const double score : table) {
      if (algebra_ == Algebra::scaled && score - peak < least_scaled && score != -infinity)
        return std::nullopt;
      *out++ = score - peak;
    }
  }
  if (algebra_ == Algebra::scaled) exponentiate(tables_);
  return log_scale;
}

const double* Exact::values_of(JunctionTree::Input input) {
  return input.is_table ? &tables_[tree_->shape.first_entry(input.index)]
                        : message_of(tree_->nodes[input.index]);
}

Clique Exact::clique_of(const Node& node) {
  const std::vector<std::size_t>& states = tree_->shape.states();
  const std::span separator = tree_->separator(node);
  outer_.clear();
  for (const Variable v : separator.first(node.outer)) outer_.push_back(states[v]);
  operands_.clear();
  std::size_t* offsets = offsets_.data();
  for (const JunctionTree::Input input : tree_->inputs_of(node)) {
    Operand operand{.values = values_of(input),
                    .strides = tree_->strides_of(node, operands_.size())};
    offsets = cut_into_runs(operand, separator.subspan(node.outer),
                            operand.strides + 1 + node.outer, states, offsets);
    operands_.push_back(operand);
  }
  return {algebra_, states[node.variable], outer_, node.block, operands_};
}

/// Returns the message's largest entry.
double Exact::send_up(const Node& node) {
  const Clique clique = clique_of(node);
  partial_.assign(threads_.count(), -infinity);
  share(node.size / node.block, node.size * clique.states,
        [&](std::size_t k, std::size_t first, std::size_t last) {
          const double peak = collect(clique, {first, last, scratch(k)}, message_of(node));
          partial_[k] = std::max(partial_[k], peak);
        });
  return std::ranges::max(partial_);
}

std::optional<double> Exact::pass_up(const JunctionTree& tree, std::span<const double> scores,
                                     Algebra algebra, bool keep) {
  tree_ = &tree;
  algebra_ = algebra;
  keep_ = keep;
  std::optional<double> log_z = load(scores);
  if (!log_z || *log_z == -infinity) return log_z;
  make_room(messages_, keep ? tree.kept : tree.passing);
  make_room(offsets_, tree.offsets);
  blocks_.resize(tree.is_large() ? threads_.count() : 1, static_cast<std::size_t>(tree.block));
  const bool scaled = algebra == Algebra::scaled;
  scales_.assign(tree.nodes.size(), scaled ? 1 : 0);
  forget_range();
  for (std::size_t k = 0; k < tree.nodes.size(); ++k) {
    const Node& node = tree.nodes[k];
    const double peak = send_up(node);
    const double log_peak = scaled ? std::log(peak) : peak;
    // Rescaling a long message is another trip through memory, so it waits until it is needed.
    if (std::isfinite(log_peak) && (node.size <= 256 || std::abs(log_peak) > 20)) {
      const double inverse = scaled ? 1 / peak : -peak;
      for (double& value : std::span(message_of(node), node.size))
        value = scaled ? value * inverse : value + inverse;
      scales_[k] = peak;
      *log_z += log_peak;
    }
    if (scaled && left_range()) return std::nullopt;
    if (log_peak == -infinity) return log_peak;
    pulse_.count(node.size * tree.shape.states()[node.variable] + 32);
  }
  return log_z;
}

/// The node's message has become P(separator) / what it sent up. Makes its children's the same.
void Exact::send_down(const Node& node, std::span<double> marginal, std::span<double> of_tables) {
  const Clique clique = clique_of(node);
  const std::span inputs = tree_->inputs_of(node);
  // A slab fixes the variable and the first outer ones. Slabs add to different sums as long as
  // every operand that has sums has those variables.
  std::size_t fixed = std::min<std::size_t>(node.outer, 5);
  double* sums = sums_.data();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Operand& operand = operands_[i];
    if (!inputs[i].is_table) {
      operand.sums = std::exchange(sums, sums + tree_->nodes[inputs[i].index].size);
    } else if (!of_tables.empty()) {
      operand.sums = &of_tables[tree_->shape.first_entry(inputs[i].index)];
    }
    const std::size_t* outer = operand.strides + 1;
    if (operand.sums != nullptr) fixed = std::find(outer, outer + fixed, 0) - outer;
  }
  std::size_t per_state = 1;
  for (const std::size_t states : clique.outer.first(fixed)) per_state *= states;
  const std::size_t blocks = node.size / node.block / per_state;
  partial_.resize(clique.states * per_state);
  share(partial_.size(), node.size * clique.states,
        [&](std::size_t k, std::size_t first, std::size_t last) {
          for (std::size_t slab = first; slab < last; ++slab) {
            const std::size_t at = slab % per_state * blocks;
            partial_[slab] = distribute(clique, slab / per_state, {at, at + blocks, scratch(k)},
                                        message_of(node));
          }
        });
  if (!marginal.empty()) {
    const double total = std::accumulate(partial_.begin(), partial_.end(), 0.0);
    if (algebra_ == Algebra::log_sum && !(std::abs(total - 1) < 1e-6)) {
      throw Error(
          "scores this large cancel beyond the precision of the marginals; scale them down, and "
          "forbid with a potential of 0");
    }
    for (std::size_t state = 0; state < clique.states; ++state) {
      const double* slabs = &partial_[state * per_state];
      marginal[state] = std::accumulate(slabs, slabs + per_state, 0.0) / total;
    }
  }
  for (std::size_t i = 0; i < inputs.size() && !inputs[i].is_table; ++i) {
    const Node& child = tree_->nodes[inputs[i].index];
    share(child.size, child.size, [&](std::size_t, std::size_t first, std::size_t last) {
      turn_down(algebra_, {message_of(child) + first, last - first}, scales_[inputs[i].index],
                operands_[i].sums + first);
    });
  }
}

bool Exact::pass_down(std::span<double> of_variables, std::span<double> of_tables) {
  const Shape& shape = tree_->shape;
  sums_.clear();
  sums_.resize(static_cast<std::size_t>(tree_->received), 0.0);
  std::ranges::fill(of_tables, 0);
  for (const std::size_t k : tree_->constants) {
    if (!of_tables.empty()) of_tables[shape.first_entry(k)] = 1;
  }
  const auto first = of_variables.empty() ? std::vector<std::size_t>() : first_states(shape);
  for (std::size_t k = tree_->nodes.size(); k-- > 0;) {
    const Node& node = tree_->nodes[k];
    const std::size_t states = shape.states()[node.variable];
    if (double certain = 1; node.width == 0)
      turn_down(algebra_, {message_of(node), 1}, scales_[k], &certain);
    send_down(node, first.empty() ? of_variables : of_variables.subspan(first[node.variable]),
              of_tables);
    if (algebra_ == Algebra::scaled && left_range()) return false;
    pulse_.count(2 * node.size * states + 32);
  }
  return true;
}

double Exact::log_partition(const JunctionTree& tree, std::span<const double> scores) {
  const std::optional<double> log_z = pass_up(tree, scores, Algebra::scaled, false);
  return log_z ? *log_z : *pass_up(tree, scores, Algebra::log_sum, false);
}

double Exact::marginals(const JunctionTree& tree, std::span<const double> scores,
                        std::span<double> of_variables, std::span<double> of_tables) {
  for (Algebra algebra = Algebra::scaled;; algebra = Algebra::log_sum) {
    const std::optional<double> log_z = pass_up(tree, scores, algebra, true);
    if (log_z && (*log_z == -infinity || pass_down(of_variables, of_tables))) return *log_z;
  }
}

bool Exact::draw(const JunctionTree& tree, std::span<const double> scores, Random* random,
                 std::span<State> assignments) {
  const Algebra algebra = random != nullptr ? Algebra::log_sum : Algebra::log_max;
  if (pass_up(tree, scores, algebra, true) == -infinity) return false;
  for (std::size_t row = 0; row < assignments.size(); row += tree.nodes.size()) {
    State* const states = &assignments[row];
    for (std::size_t k = tree.nodes.size(); k-- > 0;) {
      const Node& node = tree.nodes[k];
      const std::span separator = tree.separator(node);
      partial_.assign(tree.shape.states()[node.variable], 0);
      for (std::size_t i = 0; i < node.inputs; ++i) {
        const std::size_t* strides = tree.strides_of(node, i);
        const double* values = values_of(tree.inputs_of(node)[i]);
        for (std::size_t j = 0; j < node.width; ++j)
          values += states[separator[j]] * strides[j + 1];
        for (std::size_t x = 0; x < partial_.size(); ++x) partial_[x] += values[x * strides[0]];
      }
      if (random != nullptr) softmax(partial_);
      states[node.variable] = static_cast<State>(
          random != nullptr ? random->choose(partial_)
                            : std::ranges::max_element(partial_) - partial_.begin());
      pulse_.count(8 * partial_.size());
    }
  }
  return true;
}

}  // namespace markova::mrf
