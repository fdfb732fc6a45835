#pragma once

#include "hmm/parameters.hpp"

namespace markova::hmm {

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
