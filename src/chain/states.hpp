#pragma once

#include <bit>

#include "markova/chain/rules.hpp"

namespace markova::chain {

/// A label together with which of some once-only fields have occurred, as label * masks() + mask.
/// With no such fields, a state is a label.
class States {
 public:
  explicit States(std::size_t labels) : labels_(labels) {}
  /// `fields` are some of `rules.once()`.
  States(const Rules& rules, std::uint64_t fields)
      : labels_(rules.names().size()),
        rules_(&rules),
        fields_(fields),
        bits_(std::popcount(fields)) {}

  [[nodiscard]] std::size_t masks() const { return std::size_t{1} << bits_; }
  [[nodiscard]] std::size_t size() const { return labels_ << bits_; }
  [[nodiscard]] Label label(std::size_t state) const { return static_cast<Label>(state >> bits_); }
  [[nodiscard]] std::size_t mask(std::size_t state) const { return state & (masks() - 1); }
  [[nodiscard]] std::size_t state(std::size_t label, std::size_t mask) const {
    return label << bits_ | mask;
  }

  /// The mask of a label's own field, and that of the field that a move opens.
  [[nodiscard]] std::size_t own(Label label) const {
    return bits_ == 0 ? 0 : packed(rules_->field_of(label));
  }
  [[nodiscard]] std::size_t opened(Move move) const {
    return bits_ == 0 ? 0 : packed(rules_->opened_by(move));
  }

 private:
  [[nodiscard]] std::size_t packed(std::uint64_t field) const {
    return (field & fields_) == 0 ? 0 : std::size_t{1} << std::popcount(fields_ & (field - 1));
  }

  std::size_t labels_;
  const Rules* rules_ = nullptr;
  std::uint64_t fields_ = 0;
  int bits_ = 0;
};

}  // namespace markova::chain
