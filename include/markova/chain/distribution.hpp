#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "markova/base/error.hpp"
#include "markova/chain/inference.hpp"
#include "markova/chain/rules.hpp"

namespace markova::chain {

inline constexpr std::size_t max_best_paths = 100'000;
inline constexpr double max_exhaustive_paths = 1e8;
/// With more once-only fields than this there are paths, but no probabilities.
inline constexpr int max_summed_fields = 12;

/// Every path is forbidden.
class NoLegalPath : public Error {
 public:
  NoLegalPath() : Error("no labelling satisfies the constraints") {}
};

struct Path {
  std::vector<Label> labels;
  double score = 0;  ///< Less `log_partition()`, it is the log-probability.
};

enum class Decoder {
  viterbi,     ///< The most probable path.
  greedy,      ///< From the left, the best label that leaves a legal way on.
  posterior,   ///< The legal path with the most correct labels to be expected.
  exhaustive,  ///< The most probable path, by trying all.
};
[[nodiscard]] Decoder decoder_named(std::string_view name);

/// The probabilities of the legal labellings of one sequence. It keeps what it has computed, and so
/// serves one thread at a time. Where there is no legal path, all but `log_partition` throw.
template <std::floating_point Real>
class Distribution {
 public:
  /// The lattice has no breaks, and `rules` have already restricted its scores; both are borrowed.
  /// `folded` [T, L] is what a model that normalises each step has taken off the node scores for
  /// the step after, which a greedy decoder has yet to see.
  void reset(const Lattice<Real>& lattice, const Rules& rules, Rows<const Real> folded = {});

  [[nodiscard]] const Lattice<Real>& lattice() const { return lattice_; }
  [[nodiscard]] const Rules& rules() const { return *rules_; }
  [[nodiscard]] Rows<const Real> folded() const { return folded_; }
  [[nodiscard]] std::size_t length() const { return lattice_.node.rows(); }
  [[nodiscard]] bool has_probabilities() const;

  [[nodiscard]] Path decode(Decoder decoder = Decoder::viterbi);
  /// Up to n distinct paths, best first. Equal scores go by the lower label, from the end
  /// backwards.
  [[nodiscard]] std::vector<Path> n_best(std::size_t n);
  [[nodiscard]] std::vector<Path> sample(std::size_t n, std::uint64_t seed);

  [[nodiscard]] double log_partition();
  /// Of a whole path, or -inf for an illegal one.
  [[nodiscard]] double score(std::span<const Label> path);
  /// log P(each position has one of its labels).
  [[nodiscard]] double log_probability(std::span<const LabelSet> labels);
  /// P(the tokens [begin, end) are a span of this field: no shorter, and no longer).
  [[nodiscard]] double span_probability(std::size_t begin, std::size_t end, std::string_view field);
  /// [T, L]
  [[nodiscard]] Rows<const Real> marginals();
  /// Calls `visit(t, P(y_t-1 = from, y_t = to))` for each t from 1, in no set order.
  void edge_marginals(const std::function<void(std::size_t, Rows<const Real>)>& visit);
  /// In nats.
  [[nodiscard]] double entropy();

 private:
  double sums(const Lattice<Real>& lattice, const Marginals<Real>* out,
              Workspace<Real>& scratch) const;
  void fill(const Marginals<Real>& out);
  [[nodiscard]] Rows<const double> log_forward();
  [[nodiscard]] Path scored(std::vector<Label> labels);
  [[nodiscard]] std::vector<Label> posterior_path();

  Lattice<Real> lattice_;
  const Rules* rules_ = nullptr;
  Rows<const Real> folded_;
  std::optional<double> log_z_;
  Matrix<Real> marginals_;
  bool summed_ = false;  ///< Whether `marginals_` and `for_sums_` are this lattice's.
  Workspace<Real> for_sums_, for_others_;
};

}  // namespace markova::chain
