// Emissions of whole numbers: a symbol, counts of symbols, or independent counts.
#include <fmt/core.h>

#include <cmath>

#include "base/os.hpp"
#include "hmm/distributions.hpp"
#include "hmm/families.hpp"
#include "hmm/symbol_kernel.hpp"
#include "markova/base/error.hpp"

namespace markova::hmm {
namespace {

double log_factorial(double count) { return os::log_gamma(count + 1); }

/// The logarithms of a table [states, width], raised to the counts of a frame.
class Powers {
 public:
  Powers(std::span<const double> table, std::size_t states) : states_(states), logs_(table.size()) {
    const std::size_t width = table.size() / states;
    for (std::size_t i = 0; i < table.size(); ++i)
      logs_[i % width * states + i / width] = std::log(table[i]);
  }

  /// Adds the sum over columns of x * log(table) - log(x!).
  void add(std::span<const double> frame, double* out) const {
    for (std::size_t d = 0; d < frame.size(); ++d) {
      if (!(frame[d] > 0)) continue;
      const double orders = log_factorial(frame[d]);
      for (std::size_t k = 0; k < states_; ++k)
        out[k] += frame[d] * logs_[d * states_ + k] - orders;
    }
  }

 private:
  std::size_t states_;
  std::vector<double> logs_;  ///< [width, states]
};

/// A family with one table [states, width]. Its statistics are [width, states].
template <class Self>
class Tabled : public BuiltIn<Self> {
 public:
  Tabled(const Family& family, Parameters values)
      : BuiltIn<Self>(family, std::move(values)),
        table_(this->values_.begin()->second),
        states_(family.states),
        width_(family.width) {}

  [[nodiscard]] std::string fault_of(std::span<const double> frame) const override {
    for (const double x : frame) {
      if (x < 0 || x > std::floor(x)) return fmt::format("{} is not a whole number from 0", x);
    }
    return {};
  }

 protected:
  [[nodiscard]] std::span<const double> row(std::size_t state) const {
    return std::span(table_).subspan(state * width_, width_);
  }

  void add(std::size_t column, double amount, const double* weights,
           std::vector<double>& statistics) const {
    double* sums = statistics.data() + column * states_;
    for (std::size_t k = 0; k < states_; ++k) sums[k] += amount * weights[k];
  }

  const std::vector<double>& table_;
  std::size_t states_, width_;
};

template <class Self>
class OfSymbols : public Tabled<Self> {
 public:
  OfSymbols(const Family& family, Parameters values) : Tabled<Self>(family, std::move(values)) {
    check_distributions("probabilities", this->table_, this->width_);
  }

  [[nodiscard]] Parameters estimate(std::span<const double> statistics,
                                    const Beliefs& beliefs) const override {
    std::vector<double> counts(statistics.size());
    for (std::size_t d = 0, i = 0; d < this->width_; ++d) {
      for (std::size_t k = 0; k < this->states_; ++k)
        counts[k * this->width_ + d] = statistics[i++];
    }
    return named("probabilities",
                 estimate_distributions("probabilities", std::move(counts), this->table_,
                                        this->width_, beliefs, true));
  }
  [[nodiscard]] double log_prior(const Beliefs& beliefs) const override {
    return log_dirichlet("probabilities", this->table_, beliefs);
  }
  [[nodiscard]] std::size_t free_parameters() const override {
    return this->states_ * (this->width_ - 1);
  }
  [[nodiscard]] Parameters initial(Frames frames, std::span<const std::int64_t> guess,
                                   const Beliefs& /*beliefs*/, Random& random) const override {
    std::vector<double> statistics = this->statistics_of(frames, guess, 0.3);
    // Noise tells apart states that the guess does not, and leaves no zero to be kept.
    for (double& count : statistics) count = (count + 1e-3) * (0.75 + random.uniform() / 2);
    return estimate(statistics, {});
  }
};

class Categorical : public OfSymbols<Categorical> {
 public:
  using OfSymbols::OfSymbols;

  [[nodiscard]] std::size_t columns() const override { return 1; }
  [[nodiscard]] bool has_distances() const override { return false; }
  [[nodiscard]] std::string fault_of(std::span<const double> frame) const override {
    if (frame[0] >= static_cast<double>(width_))
      return fmt::format("the symbol {} is not one of the model's {}", frame[0], width_);
    return OfSymbols::fault_of(frame);
  }

  void log_densities(Frames frames, Rows<double> out) const override {
    symbol_densities(table_, frames, out);
  }
  void accumulate(Frames frames, Rows<const double> weights,
                  std::vector<double>& statistics) const override {
    statistics.resize(table_.size());
    for (std::size_t t = 0; t < frames.rows; ++t) {
      if (!std::isnan(frames.values[t]))
        add(static_cast<std::size_t>(frames.values[t]), 1, weights[t], statistics);
    }
  }
  void sample(std::size_t state, Random& random, std::span<double> frame) const override {
    frame[0] = static_cast<double>(random.choose(row(state)));
  }
  [[nodiscard]] std::vector<double> mean(std::size_t state) const override {
    double total = 0;
    for (double symbol = 0; const double chance : row(state)) total += chance * symbol++;
    return {total};
  }
};

/// With some counts missing, the others are multinomial among themselves.
class Multinomial : public OfSymbols<Multinomial> {
 public:
  using OfSymbols::OfSymbols;

  void log_densities(Frames frames, Rows<double> out) const override {
    for (std::size_t t = 0; t < frames.rows; ++t) {
      const auto [total, whole] = total_of(frames[t]);
      std::fill_n(out[t], states_, log_factorial(total));
      powers_.add(frames[t], out[t]);
      for (std::size_t k = 0; !whole && total > 0 && k < states_; ++k) {
        if (std::isfinite(out[t][k])) out[t][k] -= total * std::log(seen_share(frames[t], k));
      }
    }
  }
  void accumulate(Frames frames, Rows<const double> weights,
                  std::vector<double>& statistics) const override {
    statistics.resize(table_.size());
    for (std::size_t t = 0; t < frames.rows; ++t) {
      const double total = total_of(frames[t]).first;
      for (std::size_t d = 0; total > 0 && d < width_; ++d) {
        if (frames[t][d] > 0) add(d, frames[t][d], weights[t], statistics);
        for (std::size_t k = 0; std::isnan(frames[t][d]) && k < states_; ++k) {
          if (weights[t][k] > 0)
            statistics[d * states_ + k] +=
                weights[t][k] * total * row(k)[d] / seen_share(frames[t], k);
        }
      }
    }
  }
  void sample(std::size_t state, Random& random, std::span<double> frame) const override {
    if (family_.trials == 0)
      throw Error(
          "sampling needs one number of trials for all frames; set n_trials, or fit with --trials");
    std::ranges::fill(frame, 0);
    for (std::size_t i = 0; i < family_.trials; ++i) frame[random.choose(row(state))] += 1;
  }
  [[nodiscard]] std::vector<double> mean(std::size_t state) const override {
    std::vector<double> counts;
    for (const double chance : row(state))
      counts.push_back(chance * static_cast<double>(std::max<std::size_t>(family_.trials, 1)));
    return counts;
  }

 private:
  static std::pair<double, bool> total_of(std::span<const double> frame) {
    std::pair total(0.0, true);
    for (const double x : frame)
      total =
          std::isnan(x) ? std::pair(total.first, false) : std::pair(total.first + x, total.second);
    return total;
  }
  [[nodiscard]] double seen_share(std::span<const double> frame, std::size_t state) const {
    double share = 0;
    for (std::size_t d = 0; d < width_; ++d) share += std::isnan(frame[d]) ? 0 : row(state)[d];
    return share;
  }

  Powers powers_{table_, states_};
};

/// Its statistics go on with the weight of the frames that have each column.
class Poisson : public Tabled<Poisson> {
 public:
  Poisson(const Family& family, Parameters values) : Tabled(family, std::move(values)) {
    if (std::ranges::min(table_) < 0) throw Error("rates must not be negative");
  }

  void log_densities(Frames frames, Rows<double> out) const override {
    for (std::size_t t = 0; t < frames.rows; ++t) {
      std::fill_n(out[t], states_, 0);
      for (std::size_t d = 0; d < width_; ++d) {
        for (std::size_t k = 0; !std::isnan(frames[t][d]) && k < states_; ++k)
          out[t][k] -= table_[k * width_ + d];
      }
      powers_.add(frames[t], out[t]);
    }
  }
  void accumulate(Frames frames, Rows<const double> weights,
                  std::vector<double>& statistics) const override {
    statistics.resize(2 * table_.size());
    for (std::size_t t = 0; t < frames.rows; ++t) {
      for (std::size_t d = 0; d < width_; ++d) {
        if (std::isnan(frames[t][d])) continue;
        add(d, frames[t][d], weights[t], statistics);
        add(width_ + d, 1, weights[t], statistics);
      }
    }
  }
  [[nodiscard]] Parameters estimate(std::span<const double> statistics,
                                    const Beliefs& beliefs) const override {
    const auto prior = beliefs.prior("rates", 0);
    const auto weight = beliefs.prior("rates_weight", 0);
    std::vector<double> rates = table_;
    for (std::size_t i = 0; !beliefs.frozen.contains("rates") && i < rates.size(); ++i) {
      const std::size_t at = i % width_ * states_ + i / width_;
      if (const double frames = weight(i) + statistics[rates.size() + at]; frames > 1e-290)
        rates[i] = (prior(i) + statistics[at]) / frames;
    }
    return named("rates", std::move(rates));
  }
  [[nodiscard]] double log_prior(const Beliefs& beliefs) const override {
    const auto prior = beliefs.prior("rates", 0);
    const auto weight = beliefs.prior("rates_weight", 0);
    double sum = 0;
    for (std::size_t i = 0; i < table_.size(); ++i)
      sum += table_[i] > 0 ? prior(i) * std::log(table_[i]) - weight(i) * table_[i] : 0;
    return sum;
  }
  void sample(std::size_t state, Random& random, std::span<double> frame) const override {
    for (std::size_t d = 0; const double rate : row(state)) {
      frame[d++] =
          rate > 0
              ? static_cast<double>(std::poisson_distribution<std::int64_t>(rate)(random.engine()))
              : 0;
    }
  }
  [[nodiscard]] std::vector<double> mean(std::size_t state) const override {
    return {row(state).begin(), row(state).end()};
  }

 private:
  Powers powers_{table_, states_};
};

}  // namespace

std::shared_ptr<const Emission> counts_emission(const Family& family) {
  const auto table = [&](const char* name) {
    return named(name,
                 std::vector(family.states * family.width, 1 / static_cast<double>(family.width)));
  };
  if (family.name == "categorical")
    return std::make_shared<Categorical>(family, table("probabilities"));
  if (family.name == "multinomial")
    return std::make_shared<Multinomial>(family, table("probabilities"));
  if (family.name == "poisson") return std::make_shared<Poisson>(family, table("rates"));
  throw Error(fmt::format(
      "the emission must be gaussian, categorical, multinomial or poisson, not '{}'", family.name));
}

}  // namespace markova::hmm
