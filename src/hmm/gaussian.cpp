// Gaussian emissions and their mixtures. Component c is mixture c % M of state c / M.
#include <fmt/core.h>

#include <numbers>

#include "hmm/cluster.hpp"
#include "hmm/distributions.hpp"
#include "hmm/families.hpp"
#include "hmm/gaussian_kernels.hpp"
#include "hmm/normal.hpp"
#include "markova/base/error.hpp"

namespace markova::hmm {
namespace {

using Eigen::Index;

bool is_diagonal(const Family& family) {
  return family.covariance == "diag" || family.covariance == "spherical";
}

std::size_t missing_in(std::span<const double> frame) {
  return std::ranges::count_if(frame, [](double x) { return std::isnan(x); });
}

/// Calls `whole(first, last)` for short runs of complete frames, and `partial(t)` for each other.
template <class Whole, class Partial>
void for_each_run(Frames frames, const Whole& whole, const Partial& partial) {
  constexpr std::size_t longest = 128;
  for (std::size_t first = 0; first < frames.rows;) {
    const auto next = frames.slice(first, std::min(first + longest, frames.rows));
    const double* gap = std::find_if(next.values, next.values + next.rows * next.columns,
                                     [](double x) { return std::isnan(x); });
    const std::size_t last = first + (gap - next.values) / next.columns;
    last > first ? whole(first, last) : partial(first);
    first = std::max(last, first + 1);
  }
}

class Gaussian : public BuiltIn<Gaussian> {
 public:
  Gaussian(const Family& family, Parameters values)
      : BuiltIn(family, std::move(values)),
        mixtures_(family.mixtures),
        size_(static_cast<Index>(family.width)),
        depth_(is_diagonal(family) ? 1 : size_) {
    check_distributions("weights", values_["weights"], mixtures_);
    const std::size_t factors = depth_ == 1 ? size_ : size_ * (size_ + 1) / 2;
    lanes_.assign(mixtures_,
                  {depth_ == 1, {columns(), states()}, {factors, states()}, {1, states()}});
    for (std::size_t c = 0; c < components(); ++c) {
      const std::size_t k = c / mixtures_;
      const auto root = root_of(covariance_of(c));
      if (!root)
        throw Error(
            fmt::format("the covariance of state {} must be symmetric and positive definite", k));
      roots_.push_back(*root);
      GaussianLanes& lanes = lanes_[c % mixtures_];
      const MatrixXd inverse = inverse_of_root(*root);
      for (Index d = 0; d < size_; ++d) lanes.means[d][k] = mean_of(c)[d];
      for_each_factor([&](std::size_t place, Index r, Index column) {
        lanes.whitening[place][k] = inverse(r, column);
      });
      lanes.constants[0][k] = std::log(weight_of(c)) - log_determinant_of_root(*root) -
                              static_cast<double>(size_) / 2 * std::log(2 * std::numbers::pi);
    }
  }

  void log_densities(Frames frames, Rows<double> out) const override {
    Matrix<double> parts;
    for_each_run(
        frames,
        [&](std::size_t first, std::size_t last) {
          if (mixtures_ == 1)
            return gaussian_densities(lanes_[0], frames.slice(first, last), out.slice(first, last));
          mix(densities_of_parts(frames.slice(first, last), parts), out.slice(first, last));
        },
        [&](std::size_t t) {
          std::fill_n(out[t], states(), 0);
          if (missing_in(frames[t]) < columns())
            mix(completed(frames[t], parts).second, out.slice(t, t + 1));
        });
  }

  void accumulate(Frames frames, Rows<const double> weights,
                  std::vector<double>& statistics) const override {
    const std::size_t count = lanes_[0].moments();
    Matrix<double> moments(mixtures_ * count, states());
    Matrix<double> parts;
    Matrix<double> total;
    for_each_run(
        frames,
        [&](std::size_t first, std::size_t last) {
          const Frames run = frames.slice(first, last);
          if (mixtures_ > 1)
            mix(densities_of_parts(run, parts), total.resize(run.rows, states()),
                weights.slice(first, last));
          for (std::size_t m = 0; m < mixtures_; ++m) {
            const auto shares = mixtures_ == 1 ? weights.slice(first, last)
                                               : std::as_const(parts).view().slice(
                                                     m * run.rows, (m + 1) * run.rows);
            add_moments(lanes_[m], run, shares, moments.view().slice(m * count, (m + 1) * count));
          }
        },
        [&](std::size_t t) {
          if (missing_in(frames[t]) == columns()) return;
          const auto [completions, shares] = completed(frames[t], parts);
          mix(shares, total.resize(1, states()), weights.slice(t, t + 1));
          for (std::size_t c = 0; c < components(); ++c) {
            const auto add = [&, share = shares[c % mixtures_][c / mixtures_]](std::size_t place,
                                                                               double value) {
              moments[c % mixtures_ * count + place][c / mixtures_] += share * value;
            };
            const Completion& completion = completions[c];
            add(0, 1);
            for (Index d = 0; d < size_; ++d) add(1 + d, completion.first[d]);
            for_each_factor([&](std::size_t place, Index r, Index column) {
              add(1 + size_ + place, completion.second(r, column));
            });
          }
        });
    statistics.resize(components() * count);
    for (std::size_t c = 0; c < components(); ++c) {
      for (std::size_t place = 0; place < count; ++place)
        statistics[c * count + place] += moments[c % mixtures_ * count + place][c / mixtures_];
    }
  }

  // mean       = (weighted sum + means_weight * prior mean) / (weight + means_weight)
  // covariance = (scatter about that, the prior mean's included, + prior) / (weight +
  // covariances_weight)
  [[nodiscard]] Parameters estimate(std::span<const double> statistics,
                                    const Beliefs& beliefs) const override {
    Parameters result = values_;
    std::vector<double> counts(components());
    std::vector<MatrixXd> scatters;
    for (std::size_t c = 0; c < components(); ++c) {
      const double* moments = statistics.data() + c * lanes_[0].moments();
      const double count = counts[c] = moments[0];
      const VectorXd sum = Eigen::Map<const VectorXd>(moments + 1, size_);
      MatrixXd scatter(size_, depth_);
      for_each_factor([&](std::size_t place, Index r, Index column) {
        scatter(r, column) = moments[1 + size_ + place];
      });
      if (depth_ > 1) scatter = MatrixXd(scatter.selfadjointView<Eigen::Lower>());
      const double pull = beliefs.prior("means_weight", 0)(c);
      const VectorXd to_prior = prior_of("means", c, 1, beliefs) - mean_of(c);
      VectorXd shift = VectorXd::Zero(size_);
      if (!beliefs.frozen.contains("means") && count + pull > least_weight)
        shift = (sum + pull * to_prior) / (count + pull);
      Eigen::Map<VectorXd>(&result["means"][c * size_], size_) += shift;
      scatters.emplace_back(scatter - outer(sum, shift, scatter) - outer(shift, sum, scatter) +
                            count * outer(shift, shift, scatter) +
                            pull * outer(to_prior - shift, to_prior - shift, scatter));
    }
    result["weights"] =
        estimate_distributions("weights", counts, values_.at("weights"), mixtures_, beliefs, true);
    for (std::size_t first = 0; !beliefs.frozen.contains("covariances") && first < components();
         first += sharers()) {
      MatrixXd scatter = prior_of("covariances", first, depth_, beliefs);
      double count = 0;
      for (std::size_t c = first; c < first + sharers(); ++c) {
        scatter += scatters[c];
        count += counts[c];
      }
      const double divisor = count + beliefs.prior("covariances_weight", 0)(first);
      if (count <= least_weight || divisor <= least_weight) continue;
      if (family_.covariance == "spherical") scatter.setConstant(scatter.mean());
      const MatrixXd covariance = floored(scatter / divisor, floor_of(beliefs));
      for (std::size_t c = first; c < first + sharers(); ++c)
        std::copy_n(covariance.data(), covariance.size(),
                    &result["covariances"][c * covariance.size()]);
    }
    return result;
  }

  [[nodiscard]] double log_prior(const Beliefs& beliefs) const override {
    double sum = log_dirichlet("weights", values_.at("weights"), beliefs);
    for (std::size_t c = 0; c < components(); ++c) {
      const MatrixXd inverse = inverse_of_root(roots_[c]);
      const MatrixXd precision =
          depth_ == 1 ? MatrixXd(inverse.cwiseAbs2()) : MatrixXd(inverse.transpose() * inverse);
      const VectorXd off = prior_of("means", c, 1, beliefs) - mean_of(c);
      if (const double pull = beliefs.prior("means_weight", 0)(c); pull > 0)
        sum -= pull * outer(off, off, precision).cwiseProduct(precision).sum() / 2;
      if (c % sharers() != 0) continue;
      sum -= prior_of("covariances", c, depth_, beliefs).cwiseProduct(precision).sum() / 2 +
             beliefs.prior("covariances_weight", 0)(c) * log_determinant_of_root(roots_[c]);
    }
    return sum;
  }

  // The floor is a ten-thousandth of the variance that the smaller steps from frame to frame
  // suggest. Unlike the data's variance, that does not grow with the distance between states.
  void adapt(Frames frames, Beliefs& beliefs) const override {
    if (beliefs.priors.contains("floor")) return;
    for (std::size_t d = 0; d < columns(); ++d) {
      std::vector<double> steps;
      double before = std::numeric_limits<double>::quiet_NaN();
      for (std::size_t t = 0; t < frames.rows && steps.size() < 10'000; ++t) {
        if (std::isnan(frames[t][d])) continue;
        if (const double step = std::abs(frames[t][d] - std::exchange(before, frames[t][d]));
            step > 0)
          steps.push_back(step);
      }
      if (steps.empty()) steps.push_back(std::abs(before) > 0 ? std::abs(before) : 1);
      std::ranges::nth_element(steps, steps.begin() + std::ssize(steps) / 4);
      constexpr double of_unit_noise = 0.45;
      beliefs.priors["floor"].push_back(
          std::max(1e-4 * std::pow(steps[steps.size() / 4] / of_unit_noise, 2), 1e-300));
    }
  }

  [[nodiscard]] bool is_degenerate(const Beliefs& beliefs) const override {
    for (std::size_t c = 0; c < components(); ++c) {
      if (floored(covariance_of(c), 1.01 * floor_of(beliefs)) != covariance_of(c)) return true;
    }
    return false;
  }

  [[nodiscard]] Parameters initial(Frames frames, std::span<const std::int64_t> guess,
                                   const Beliefs& beliefs, Random& random) const override {
    Family single = family_;
    single.mixtures = 1;
    const Beliefs scale{{{"floor", beliefs.priors.at("floor")}}};
    std::shared_ptr<const Emission> fitted = single.emission();
    for (int round = 0; round < 2;
         ++round) {  // The first scatter is about a mean that may be far off.
      fitted = fitted->with(fitted->estimate(
          static_cast<const Gaussian&>(*fitted).statistics_of(frames, guess, 1e-6), scale));
    }
    const auto& whole = static_cast<const Gaussian&>(*fitted);
    Parameters result{{"weights", values_.at("weights")}};
    const double widening = beliefs.prior("initial_variance", 0)(0);
    for (std::size_t k = 0; k < states(); ++k) {
      std::vector<double> centres = whole.mean(k);
      std::vector<double> own;
      for (std::size_t t = 0; mixtures_ > 1 && t < frames.rows; ++t) {
        if (std::cmp_equal(guess[t], k)) own.insert(own.end(), frames[t].begin(), frames[t].end());
      }
      if (mixtures_ > 1)
        cluster(own.empty() ? frames : Frames{own.data(), own.size() / columns(), columns()},
                mixtures_, random, &centres);
      result["means"].insert(result["means"].end(), centres.begin(), centres.end());
      const MatrixXd covariance =
          whole.covariance_of(k) + widening * (depth_ == 1
                                                   ? MatrixXd(VectorXd::Ones(size_))
                                                   : MatrixXd(MatrixXd::Identity(size_, size_)));
      for (std::size_t m = 0; m < mixtures_; ++m)
        result["covariances"].insert(result["covariances"].end(), covariance.data(),
                                     covariance.data() + covariance.size());
    }
    return result;
  }

  void sample(std::size_t state, Random& random, std::span<double> frame) const override {
    const std::size_t c =
        state * mixtures_ +
        random.choose(std::span(values_.at("weights")).subspan(state * mixtures_, mixtures_));
    VectorXd noise(size_);
    for (double& x : noise) x = random.normal();
    Eigen::Map<VectorXd>(frame.data(), size_) =
        mean_of(c) +
        (depth_ == 1 ? VectorXd(roots_[c].cwiseProduct(noise)) : VectorXd(roots_[c] * noise));
  }

  [[nodiscard]] std::vector<double> mean(std::size_t state) const override {
    VectorXd sum = VectorXd::Zero(size_);
    for (std::size_t c = state * mixtures_; c < (state + 1) * mixtures_; ++c)
      sum += weight_of(c) * mean_of(c);
    return {sum.begin(), sum.end()};
  }

  [[nodiscard]] std::size_t free_parameters() const override {
    const std::size_t each = family_.covariance == "spherical" ? 1 : lanes_[0].whitening.rows();
    return components() * (columns() + 1) - states() + components() / sharers() * each;
  }

 private:
  static constexpr double least_weight = 1e-100;

  [[nodiscard]] std::size_t components() const { return states() * mixtures_; }
  /// How many neighbouring components have one covariance.
  [[nodiscard]] std::size_t sharers() const {
    return family_.covariance != "tied" ? 1 : family_.tied_across_states ? components() : mixtures_;
  }
  [[nodiscard]] double weight_of(std::size_t c) const { return values_.at("weights")[c]; }
  [[nodiscard]] VectorXd mean_of(std::size_t c) const {
    return Eigen::Map<const VectorXd>(&values_.at("means")[c * size_], size_);
  }
  [[nodiscard]] MatrixXd covariance_of(std::size_t c) const {
    return Eigen::Map<const MatrixXd>(&values_.at("covariances")[c * size_ * depth_], size_,
                                      depth_);
  }

  [[nodiscard]] MatrixXd prior_of(const std::string& name, std::size_t c, Index depth,
                                  const Beliefs& beliefs) const {
    const auto prior = beliefs.prior(name, 0);
    return MatrixXd::NullaryExpr(size_, depth, [&](Index r, Index column) {
      return prior((c * depth + column) * size_ + r);
    });
  }
  [[nodiscard]] VectorXd floor_of(const Beliefs& beliefs) const {
    VectorXd floor = prior_of("floor", 0, 1, beliefs).cwiseMax(1e-300);
    if (family_.covariance == "spherical") floor.setConstant(floor.mean());
    return floor;
  }

  /// Calls `visit(place, row, column)` for the lower triangle by rows, or for the one column.
  template <class Visit>
  void for_each_factor(const Visit& visit) const {
    std::size_t place = 0;
    for (Index r = 0; r < size_; ++r) {
      for (Index column = 0; column <= std::min(r, depth_ - 1); ++column) visit(place++, r, column);
    }
  }

  Rows<double> densities_of_parts(Frames frames, Matrix<double>& parts) const {
    const Rows<double> all = parts.resize(mixtures_ * frames.rows, states());
    for (std::size_t m = 0; m < mixtures_; ++m)
      gaussian_densities(lanes_[m], frames, all.slice(m * frames.rows, (m + 1) * frames.rows));
    return all;
  }

  std::pair<std::vector<Completion>, Rows<double>> completed(std::span<const double> frame,
                                                             Matrix<double>& parts) const {
    std::vector<Completion> completions;
    const Rows<double> densities = parts.assign(mixtures_, states(), 0);
    for (std::size_t c = 0; c < components(); ++c) {
      completions.emplace_back(Eigen::Map<const VectorXd>(frame.data(), size_) - mean_of(c),
                               covariance_of(c));
      densities[c % mixtures_][c / mixtures_] =
          completions.back().log_density + std::log(weight_of(c));
    }
    return {std::move(completions), densities};
  }

  std::size_t mixtures_;
  Index size_, depth_;  ///< The rows and columns of a covariance.
  std::vector<MatrixXd> roots_;
  std::vector<GaussianLanes> lanes_;  ///< Per mixture.
};

}  // namespace

std::shared_ptr<const Emission> gaussian_emission(const Family& family) {
  if (!is_diagonal(family) && family.covariance != "full" && family.covariance != "tied") {
    throw Error(fmt::format("the covariance type must be spherical, diag, full or tied, not '{}'",
                            family.covariance));
  }
  const std::size_t components = family.states * family.mixtures;
  const std::size_t size = family.width;
  std::vector<double> covariances(components * size * (is_diagonal(family) ? 1 : size));
  for (std::size_t i = 0; i < covariances.size(); ++i)
    covariances[i] = is_diagonal(family) || i % size == i / size % size ? 1 : 0;
  return std::make_shared<Gaussian>(
      family,
      Parameters{{"weights", std::vector(components, 1 / static_cast<double>(family.mixtures))},
                 {"means", std::vector(components * size, 0.0)},
                 {"covariances", covariances}});
}

}  // namespace markova::hmm
