#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "markova/chain/edges.hpp"
#include "markova/labels/spans.hpp"

namespace markova::chain {

/// Which labellings are legal, by the labels' names.
struct Constraints {
  std::optional<labels::Scheme> scheme;
  /// Moves [from, to]. An empty name stands for a sequence's start or end.
  std::vector<std::pair<std::string, std::string>> forbidden;
  /// The fields that may occur at most once in a sequence; "*" is all of them.
  std::vector<std::string> once;

  [[nodiscard]] bool empty() const { return !scheme && forbidden.empty() && once.empty(); }
  /// Both; the scheme of `more` replaces this one's.
  [[nodiscard]] Constraints with(const Constraints& more) const;
};

/// The labels that a position may have; none stands for any.
using LabelSet = std::vector<Label>;

/// Some labels with their constraints. A *field* is a type of span: X for B-X and I-X or, where the
/// labels are not all tags, a run of one label other than O.
class Rules {
 public:
  /// A constraint that names no label or field is an Error.
  explicit Rules(std::vector<std::string> names, const Constraints& constraints = {});
  Rules(Rules&&) = default;
  Rules& operator=(Rules&&) = default;
  ~Rules() = default;

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] Label label_named(std::string_view name) const;
  [[nodiscard]] std::span<const labels::Tag> tags() const { return tags_; }
  [[nodiscard]] std::vector<labels::Span> spans_of(std::span<const Label> path) const;

  /// The once-only fields, a bit each: all of them, that of a label, those that a move opens and
  /// those that a path has twice.
  [[nodiscard]] std::uint64_t once() const { return once_; }
  [[nodiscard]] std::uint64_t field_of(Label label) const { return fields_[label]; }
  [[nodiscard]] std::uint64_t opened_by(Move move) const {
    return fields_[move.to] == 0 || labels::joined(tags_[move.from], tags_[move.to])
               ? 0
               : fields_[move.to];
  }
  [[nodiscard]] std::uint64_t repeated_in(std::span<const Label> path) const;

  /// The same scores with the illegal moves forbidden.
  template <std::floating_point Real>
  [[nodiscard]] Edges<Real> restricted(const Edges<Real>& edges) const;
  /// Forbids the illegal first and last labels in the node scores of one sequence.
  template <std::floating_point Real>
  void restrict_ends(Rows<Real> node) const;

 private:
  void forbid_by(labels::Scheme scheme);
  void number_fields(const std::vector<std::string>& once);

  std::vector<std::string> names_;
  std::vector<Label> by_name_;
  std::vector<labels::Tag> tags_;
  std::vector<Move> forbidden_;  ///< Ascending.
  std::vector<Label> never_first_, never_last_;
  std::vector<std::uint64_t> fields_;
  std::uint64_t once_ = 0;
};

/// Forbids all labels but the `allowed` in a row of node scores.
template <std::floating_point Real>
void keep_only(std::span<const Label> allowed, std::span<Real> scores);

}  // namespace markova::chain
