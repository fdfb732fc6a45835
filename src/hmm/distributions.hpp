#pragma once

#include "markova/hmm/emission.hpp"

// Tables whose rows are discrete distributions, and what the families share.

namespace markova::hmm {

/// Throws unless each row of `width` numbers is a distribution.
void check_distributions(const std::string& name, std::span<const double> table, std::size_t width);

/// The mode of each row's Dirichlet posterior. A row without counts stays as it is in `old`; with
/// `keep_zeros`, so does every zero.
[[nodiscard]] std::vector<double> estimate_distributions(const std::string& name,
                                                         std::span<const double> counts,
                                                         std::span<const double> old,
                                                         std::size_t width, const Beliefs& beliefs,
                                                         bool keep_zeros = false);

[[nodiscard]] double log_dirichlet(const std::string& name, std::span<const double> table,
                                   const Beliefs& beliefs);

/// `own` with the `changed` arrays, which must be finite and of the same names and sizes.
[[nodiscard]] Parameters merged(Parameters own, const Parameters& changed);

/// For each row, the nearest of `count` centres found by k-means, with every column scaled to unit
/// variance. `centres`, if given, receives those.
std::vector<std::int64_t> cluster(Frames frames, std::size_t count, Random& random,
                                  std::vector<double>* centres = nullptr);

[[nodiscard]] std::shared_ptr<const Emission> counts_emission(const Family& family);
[[nodiscard]] std::shared_ptr<const Emission> gaussian_emission(const Family& family);

/// What markova's own families share.
template <class Self>
class BuiltIn : public Emission {
 public:
  BuiltIn(Family family, Parameters values)
      : family_(std::move(family)), values_(std::move(values)) {}

  [[nodiscard]] std::size_t states() const override { return family_.states; }
  [[nodiscard]] std::size_t columns() const override { return family_.width; }
  [[nodiscard]] const Parameters& parameters() const override { return values_; }
  [[nodiscard]] std::shared_ptr<const Emission> with(const Parameters& changed) const override {
    return std::make_shared<Self>(family_, merged(values_, changed));
  }

 protected:
  Family family_;
  Parameters values_;
};

}  // namespace markova::hmm
