#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "markova/mrf/field.hpp"

// Finding one's way about tables of several dimensions.

namespace markova::mrf {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

[[nodiscard]] inline Variables first_variables(std::size_t count) {
  Variables all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// How far a step of `variable` moves in a table over `scope`: 0 if it is not there.
[[nodiscard]] inline std::size_t stride_of(Variable variable, std::span<const Variable> scope,
                                           std::span<const std::size_t> states) {
  std::size_t stride = 1;
  for (std::size_t i = scope.size(); i-- > 0; stride *= states[scope[i]]) {
    if (scope[i] == variable) return stride;
  }
  return 0;
}

/// For each entry of a table over `walked`, calls `visit(entry, offset)` with the offset of those
/// states in a table over `scope`, whose other variables are at state 0.
template <class Visit>
void for_each_offset(std::span<const Variable> walked, std::span<const Variable> scope,
                     std::span<const std::size_t> states, const Visit& visit) {
  std::array<std::size_t, Shape::longest_scope> strides;
  std::array<std::size_t, Shape::longest_scope> digits;
  for (std::size_t i = 0; i < walked.size(); ++i) {
    strides[i] = stride_of(walked[i], scope, states);
    digits[i] = 0;
  }
  for (std::size_t entry = 0, offset = 0;; ++entry) {
    visit(entry, offset);
    std::size_t i = walked.size();
    for (; i > 0 && ++digits[i - 1] == states[walked[i - 1]]; --i) {
      offset -= (digits[i - 1] - 1) * strides[i - 1];
      digits[i - 1] = 0;
    }
    if (i == 0) return;
    offset += strides[i - 1];
  }
}

/// Turns scores, not all -inf, into probabilities.
inline void softmax(std::span<double> scores) {
  const double peak = *std::max_element(scores.begin(), scores.end());
  double total = 0;
  for (double& score : scores) total += score = score == peak ? 1 : std::exp(score - peak);
  for (double& score : scores) score /= total;
}

/// Where each variable's states start in an array of them all, and that array's size.
[[nodiscard]] inline std::vector<std::size_t> first_states(const Shape& shape) {
  std::vector<std::size_t> first(shape.variables() + 1);
  std::partial_sum(shape.states().begin(), shape.states().end(), first.begin() + 1);
  return first;
}

/// For each variable, the tables that it is in.
class Memberships {
 public:
  struct Member {
    std::size_t table, stride;
  };

  explicit Memberships(const Shape& shape) : first_(shape.variables() + 2) {
    for (std::size_t k = 0; k < shape.tables(); ++k) {
      for (const Variable v : shape.scope(k)) ++first_[v + 2];
    }
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    members_.resize(first_.back());
    for (std::size_t k = 0; k < shape.tables(); ++k) {
      for (const Variable v : shape.scope(k))
        members_[first_[v + 1]++] = {k, stride_of(v, shape.scope(k), shape.states())};
    }
  }

  [[nodiscard]] std::span<const Member> of(Variable v) const {
    return {members_.data() + first_[v], members_.data() + first_[v + 1]};
  }

 private:
  std::vector<std::size_t> first_;
  std::vector<Member> members_;
};

}  // namespace markova::mrf
