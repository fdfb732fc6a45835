// The trainers that decode each sequence and learn from their mistakes: the averaged perceptron
// (Collins 2002), passive-aggressive (Crammer et al. 2006) and AROW (Crammer, Kulesza and Dredze
// 2009), and MIRA as CRF++ has it. Each moves the weights along the true labels' feature counts
// less the guessed labels'.
#include <cmath>
#include <numeric>

#include "loglinear/likelihood.hpp"
#include "loglinear/trainers.hpp"
#include "markova/base/random.hpp"

namespace markova::loglinear {
namespace {

/// The feature counts of the true labels less those of a guess.
class Difference {
 public:
  struct Term {
    std::uint32_t index;
    float count;
  };

  explicit Difference(const Problem& problem)
      : problem_(problem), sums_(problem.padded_size(), 0) {}

  /// Each feature comes once. Valid until the next call.
  std::span<const Term> between(const Bundle& bundle, std::span<const Label> guess) {
    const Layout& layout = problem_.layout;
    terms_.clear();
    for (std::size_t t = 0; t < bundle.tokens(); ++t) {
      if (guess[t] != bundle.labels[t]) count_node(bundle, t, guess[t]);
      if (t == 0 || (guess[t] == bundle.labels[t] && guess[t - 1] == bundle.labels[t - 1]))
        continue;
      if (bundle.true_moves[t] != no_id) count(bundle.true_moves[t], 1);
      const Move move{guess[t - 1], guess[t]};
      const auto listed = std::ranges::lower_bound(layout.moves, move);
      if (listed != layout.moves.end() && *listed == move) count(listed - layout.moves.begin(), -1);
    }
    bundle.for_each_edge_link([&](auto t, auto, Link link, bool is_true) {
      const bool is_guessed = link.slot == target_of({guess[t - 1], guess[t]});
      if (is_true != is_guessed) count(link.weight, is_true ? 1 : -1);
    });
    for (Term& term : terms_) term.count = std::exchange(sums_[term.index], 0);
    std::erase_if(terms_, [](Term term) { return term.count == 0; });
    return terms_;
  }

 private:
  void count(std::size_t index, float amount) {
    sums_[index] += amount;
    terms_.push_back({static_cast<std::uint32_t>(index), 0});
  }

  void count_node(const Bundle& bundle, std::size_t t, Label guess) {
    const Layout& layout = problem_.layout;
    const auto& [rows, links, edge_links] = *bundle.entries;
    const std::size_t token = bundle.first + t;
    for (const auto& [label, sign] : {std::pair(bundle.labels[t], 1.0F), std::pair(guess, -1.0F)}) {
      for (std::size_t k = rows.first[token]; k < rows.first[token + 1]; ++k) {
        const std::size_t place = rows.items[k] * layout.stride + label;
        if ((problem_.masks[place / 8] >> place % 8 & 1) == 0) continue;
        count(layout.dense_start + place, sign * rows.value(k));
      }
      const auto slot = static_cast<std::uint32_t>(token * layout.stride + label);
      for (std::size_t k = links.first[token]; k < links.first[token + 1]; ++k) {
        if (links.items[k].slot == slot) count(links.items[k].weight, sign * links.value(k));
      }
    }
  }

  const Problem& problem_;
  Buffer<float> sums_;  ///< Zeros between calls.
  std::vector<Term> terms_;
};

class MistakeDriven {
 public:
  explicit MistakeDriven(const Job& job)
      : job_(job),
        options_(job.options),
        averages_(options_.algorithm == Algorithm::ap ||
                  (options_.algorithm == Algorithm::pa && options_.averaging)),
        current_(job.weights.size()),
        delays_(averages_ ? job.weights.size() : 0, 0),
        variances_(options_.algorithm == Algorithm::arow ? job.weights.size() : 0,
                   static_cast<float>(options_.variance)),
        records_(options_.algorithm == Algorithm::mira ? job.problem.bundles.size() : 0),
        inference_(job.problem),
        difference_(job.problem) {
    std::ranges::copy(job.weights, current_.begin());
  }

  optim::Outcome run() {
    const auto& bundles = job_.problem.bundles;
    std::vector<std::uint32_t> order(bundles.size());
    std::iota(order.begin(), order.end(), 0);
    Random random(options_.seed);
    optim::Iteration iteration;
    const auto kept = job_.checkpoint.keep([&](Archive& archive) {
      archive(current_, delays_, variances_, visits_, records_, calm_passes_, order, random,
              iteration);
    });
    inference_.use({current_.data()}, chain::Use::best_path);
    for (;; job_.checkpoint.offer()) {
      random.shuffle(std::span(order));
      job_.problem.sort_by_window(order, iteration.number);
      iteration.objective = 0;
      for (const std::uint32_t b : order)
        iteration.objective += records_.empty() ? visit(bundles[b]) : visit_within_budget(b);
      publish();
      iteration.done = static_cast<double>(++iteration.number) / *options_.max_iterations;
      Norms({job_.weights.data()}, current_.size(), job_.threads).report(iteration);
      if (!std::isfinite(iteration.weight_norm)) {
        throw Error("the weights have overflowed; scale the attributes' values down");
      }

      const auto stopped = [&](optim::Stop stop) {
        return optim::Outcome{iteration.objective, iteration.number, stop};
      };
      if (!job_.observe(iteration, {job_.weights.data()})) return stopped(optim::Stop::callback);
      const double mean_loss = iteration.objective / static_cast<double>(bundles.size());
      if (mean_loss < *options_.epsilon ||
          (!variances_.empty() && mean_loss == *options_.epsilon) ||
          (!records_.empty() && has_settled())) {
        return stopped(optim::Stop::converged);
      }
      if (iteration.done >= 1) return stopped(optim::Stop::iteration_limit);
    }
  }

 private:
  using Terms = std::span<const Difference::Term>;

  /// By how much the best path outscores the true one, and how many of its labels are wrong.
  std::pair<double, std::size_t> guess(const Bundle& bundle) {
    const double lead = inference_.decode(bundle);
    std::size_t wrong = 0;
    for (std::size_t t = 0; t < bundle.tokens(); ++t)
      wrong += inference_.path[t] != bundle.labels[t];
    return {lead, wrong};
  }

  /// Returns the sequence's weighted loss.
  double visit(const Bundle& bundle) {
    const auto [lead, wrong] = guess(bundle);
    double loss = 0;
    if (wrong > 0) {
      const Terms terms = difference_.between(bundle, inference_.path);
      if (options_.algorithm == Algorithm::ap) {
        loss = static_cast<double>(wrong) / static_cast<double>(bundle.tokens());
        move(terms, bundle.weight);
      } else if (options_.algorithm == Algorithm::pa) {
        loss = lead + (options_.error_sensitive ? std::sqrt(wrong) : 1);
        if (!terms.empty()) move(terms, bundle.weight * passive_aggressive_step(terms, loss));
      } else {
        loss = lead + static_cast<double>(wrong);
        adapt(terms, loss, bundle.weight);
      }
      inference_.use({current_.data()}, chain::Use::best_path);
    }
    visits_ += 1;
    return bundle.weight * loss;
  }

  /// MIRA: the steps for one sequence add up to c at most.
  double visit_within_budget(std::size_t number) {
    const Bundle& bundle = job_.problem.bundles[number];
    auto& [spent, times_right] = records_[number];
    if (times_right >= options_.shrinking_size) return 0;
    const auto [lead, wrong] = guess(bundle);
    times_right = wrong == 0 ? times_right + 1 : 0;
    if (wrong == 0) return 0;
    const Terms terms = difference_.between(bundle, inference_.path);
    const double loss = lead + static_cast<double>(wrong);
    const double left = bundle.weight * options_.c - spent;
    const double step = std::min(left, loss / squared_norm_of(terms));
    if (step < left) calm_passes_ = 0;
    spent += step;
    move(terms, step);
    inference_.use({current_.data()}, chain::Use::best_path);
    return bundle.weight * loss;
  }

  /// After a pass in which no step had room, one more looks at the skipped sequences too.
  bool has_settled() {
    if (calm_passes_ > 0) {
      for (Record& record : records_) record.times_right = 0;
    }
    return calm_passes_++ == 2;
  }

  static double squared_norm_of(Terms terms) {
    double norm = 0;
    for (const auto term : terms) norm += double{term.count} * term.count;
    return norm;
  }

  [[nodiscard]] double passive_aggressive_step(Terms terms, double loss) const {
    const double norm = squared_norm_of(terms);
    if (options_.pa_type == 2) return loss / (norm + 1 / (2 * options_.c));
    return options_.pa_type == 1 ? std::min(options_.c, loss / norm) : loss / norm;
  }

  void move(Terms terms, double step) {
    for (const auto [index, count] : terms) {
      current_[index] += static_cast<float>(step * count);
      if (averages_) delays_[index] += visits_ * step * count;
    }
  }

  void adapt(Terms terms, double loss, double weight) {
    double spread = options_.gamma;
    for (const auto [index, count] : terms)
      spread += variances_[index] * std::pow(weight * count, 2);
    for (const auto [index, count] : terms) {
      float& variance = variances_[index];
      current_[index] += static_cast<float>(loss / spread * variance * weight * count);
      variance =
          static_cast<float>(1 / (1 / variance + std::pow(weight * count, 2) / options_.gamma));
    }
  }

  void publish() {
    std::ranges::copy(current_, job_.weights.begin());
    const double share = 1 / visits_;
    for (std::size_t i = 0; i < delays_.size(); ++i) {
      job_.weights[i] -= static_cast<float>(delays_[i] * share);
    }
  }

  const Job& job_;
  const Options& options_;
  bool averages_;
  double visits_ = 0;
  Buffer<float> current_;
  /// Each change times the visits before it. The mean over visits is current - delays / visits.
  Buffer<double> delays_;
  Buffer<float> variances_;
  struct Record {
    double spent = 0;
    std::int64_t times_right = 0;
  };
  std::vector<Record> records_;  ///< For MIRA, per sequence.
  int calm_passes_ = 0;
  Inference inference_;
  Difference difference_;
};

}  // namespace

optim::Outcome train_on_mistakes(const Job& job) { return MistakeDriven(job).run(); }

}  // namespace markova::loglinear
