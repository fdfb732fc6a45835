#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "markova/base/matrix.hpp"
#include "markova/base/random.hpp"

namespace markova::hmm {

/// Borrowed observations, a row each, without padding. NaN is a missing value.
struct Frames {
  const double* values = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;

  [[nodiscard]] std::span<const double> operator[](std::size_t row) const {
    return {values + row * columns, columns};
  }
  [[nodiscard]] Frames slice(std::size_t first, std::size_t last) const {
    return {values + first * columns, last - first, columns};
  }
};

/// Flat arrays by name (docs/hmm.md). The first axis of each is the state.
using Parameters = std::map<std::string, std::vector<double>>;

/// What an update takes into account beside the data.
struct Beliefs {
  Parameters priors;  ///< Each has one value, or one for every place of its parameter.
  std::set<std::string> frozen;

  /// Gives the prior at an index, or `usual` if there is none.
  [[nodiscard]] auto prior(const std::string& name, double usual) const {
    const auto found = priors.find(name);
    const auto values = found == priors.end() ? std::span<const double>() : found->second;
    return [values, usual](std::size_t i) {
      return values.empty() ? usual : values[values.size() == 1 ? 0 : i % values.size()];
    };
  }
};

/// A distribution of observations for each state. It never changes, and threads share it. Derive
/// from it for a family of your own.
class Emission {
 public:
  virtual ~Emission() = default;

  [[nodiscard]] virtual std::size_t states() const = 0;
  [[nodiscard]] virtual std::size_t columns() const = 0;
  [[nodiscard]] virtual const Parameters& parameters() const = 0;
  /// A copy with these parameters in place of its own. Invalid ones are an Error.
  [[nodiscard]] virtual std::shared_ptr<const Emission> with(const Parameters& changed) const = 0;

  /// out[t][k] = log p(frame t | state k)
  virtual void log_densities(Frames frames, Rows<double> out) const = 0;
  /// Adds to statistics that start empty, and that can be summed with others place by place.
  virtual void accumulate(Frames frames, Rows<const double> weights,
                          std::vector<double>& statistics) const = 0;
  /// The most probable parameters. A state without weight keeps its own.
  [[nodiscard]] virtual Parameters estimate(std::span<const double> statistics,
                                            const Beliefs& beliefs) const = 0;
  virtual void sample(std::size_t state, Random& random, std::span<double> frame) const = 0;

  /// Why a frame without infinities is no observation of this family; empty if it is one.
  [[nodiscard]] virtual std::string fault_of(std::span<const double> /*frame*/) const { return {}; }
  [[nodiscard]] virtual double log_prior(const Beliefs& /*beliefs*/) const { return 0; }
  [[nodiscard]] virtual std::size_t free_parameters() const;
  /// The expected frame, by which states are ordered and forecasts are made.
  [[nodiscard]] virtual std::vector<double> mean(std::size_t state) const;
  /// Whether frames that are close in value are alike, so that clustering them is a good start.
  [[nodiscard]] virtual bool has_distances() const { return true; }
  /// Adds the priors that follow from the data's scale.
  virtual void adapt(Frames /*frames*/, Beliefs& /*beliefs*/) const {}
  /// Whether some state is held up by such a prior alone.
  [[nodiscard]] virtual bool is_degenerate(const Beliefs& /*beliefs*/) const { return false; }
  /// Parameters to start from, given a guess at each frame's state or -1.
  [[nodiscard]] virtual Parameters initial(Frames frames, std::span<const std::int64_t> guess,
                                           const Beliefs& beliefs, Random& random) const;

 protected:
  /// The statistics of a guess, with the share `leak` of each frame spread over all states.
  [[nodiscard]] std::vector<double> statistics_of(Frames frames,
                                                  std::span<const std::int64_t> guess,
                                                  double leak) const;
};

/// One of markova's families.
struct Family {
  std::string name = "gaussian";  ///< Or categorical, multinomial or poisson.
  std::size_t states = 1;
  std::size_t width = 1;  ///< The columns of a frame or, for categorical, the number of symbols.
  std::size_t mixtures = 1;
  std::string covariance = "diag";  ///< Or spherical, full or tied.
  bool tied_across_states = true;   ///< Otherwise tied covariances are shared within each state.
  std::size_t trials = 0;           ///< For multinomial samples.

  /// With uniform or unit parameters.
  [[nodiscard]] std::shared_ptr<const Emission> emission() const;
};

}  // namespace markova::hmm
