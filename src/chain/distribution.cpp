#include "markova/chain/distribution.hpp"

#include <fmt/core.h>

#include <array>

#include "base/memory.hpp"
#include "chain/log_space.hpp"
#include "chain/trellis.hpp"
#include "chain/viterbi.hpp"
#include "markova/base/random.hpp"

namespace markova::chain {
namespace {

constexpr double none = forbidden<double>;

States states_for(const Rules& rules, std::uint64_t fields, std::size_t length) {
  constexpr int most = 16;
  const int count = std::popcount(fields);
  if (count > most) {
    throw Error(fmt::format(
        "more than {} once-only fields repeat in the best paths; make fewer once-only", most));
  }
  const States states(rules, fields);
  require_memory(18.0 * states.size() * length, fmt::format("following {} once-only fields", count),
                 "make fewer once-only");
  return states;
}

void check_length(std::size_t given, std::size_t length) {
  if (given != length)
    throw Error(fmt::format("{} labels were given for {} tokens", given, length));
}

void check_labels(std::span<const Label> given, std::size_t labels) {
  if (std::ranges::any_of(given, [&](Label label) { return label >= labels; })) {
    throw Error(fmt::format("the labels are numbered below {}", labels));
  }
}

}  // namespace

Decoder decoder_named(std::string_view name) {
  constexpr std::array<std::string_view, 4> names = {"viterbi", "greedy", "posterior",
                                                     "exhaustive"};
  const auto* found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Decoder>(found - names.begin());
  throw Error(
      fmt::format("the decoder must be viterbi, greedy, posterior or exhaustive, not '{}'", name));
}

template <std::floating_point Real>
void Distribution<Real>::reset(const Lattice<Real>& lattice, const Rules& rules,
                               Rows<const Real> folded) {
  lattice_ = lattice;
  rules_ = &rules;
  folded_ = folded;
  log_z_.reset();
  summed_ = false;
}

template <std::floating_point Real>
bool Distribution<Real>::has_probabilities() const {
  return std::popcount(rules_->once()) <= max_summed_fields;
}

template <std::floating_point Real>
Path Distribution<Real>::decode(Decoder decoder) {
  if (length() == 0) return {};
  if (decoder == Decoder::posterior) return scored(posterior_path());
  if (decoder == Decoder::exhaustive) return scored(exhaustive_path(lattice_, *rules_));
  Path best = std::move(n_best(1)[0]);
  return decoder == Decoder::greedy ? scored(greedy_path(lattice_, *rules_, folded_)) : best;
}

// The best paths under fewer constraints are the best under all, if they happen to keep them. So
// only the fields that are found to repeat are followed.
template <std::floating_point Real>
std::vector<Path> Distribution<Real>::n_best(std::size_t n) {
  if (n == 0 || n > max_best_paths) {
    throw Error(
        fmt::format("the number of best paths must be from 1 to {}, not {}", max_best_paths, n));
  }
  std::vector<Path> paths(1, {std::vector<Label>(length())});
  if (length() == 0) return paths;
  paths[0].score =
      (n > 1 ? viterbi_with_table<Real> : viterbi<Real>)(lattice_, paths[0].labels, for_others_)
          .value_or(none);
  if (paths[0].score == none) throw NoLegalPath();
  if (n > 1) {
    const auto best = for_others_.forward.view();
    const auto wide = for_others_.log_forward.resize(best.rows(), best.columns());
    std::ranges::copy(best.flat(), wide.data());
    Trellis<Real> trellis(lattice_, States(best.columns()), wide, for_others_);
    paths = best_paths(trellis, paths[0].score, n);
  }
  for (std::uint64_t followed = 0;;) {
    std::uint64_t repeated = 0;
    for (std::size_t p = 0; repeated == 0 && p < paths.size(); ++p)
      repeated = rules_->repeated_in(paths[p].labels);
    if (repeated == 0) return paths;
    followed |= repeated & -repeated;
    const States states = states_for(*rules_, followed, length());
    const double top = log_space_best(lattice_, states, for_others_);
    if (top == none) throw NoLegalPath();
    Trellis<Real> trellis(lattice_, states, for_others_.log_forward.view(), for_others_);
    paths = best_paths(trellis, top, n);
  }
}

template <std::floating_point Real>
std::vector<Label> Distribution<Real>::posterior_path() {
  const std::size_t labels = lattice_.node.columns();
  const auto legal = [](Real score) { return score == forbidden<Real> ? score : Real{0}; };
  Matrix<Real> gains(length(), labels);
  Matrix<Real> spare(1, labels);
  const Rows<const Real> chances = marginals();
  for (std::size_t t = 0; t < length(); ++t) {
    const Real* node = node_row(lattice_, t, 0, length(), spare[0]);
    for (std::size_t j = 0; j < labels; ++j) gains[t][j] = chances[t][j] + legal(node[j]);
  }
  const auto& tables = lattice_.edges->tables();
  std::vector<Move> moves;
  std::vector<Real> scores;
  for (std::size_t k = 0; k < tables.moves.size(); ++k) {
    if (legal(tables.scores[k]) == legal(tables.rest)) continue;
    moves.push_back(tables.moves[k]);
    scores.push_back(legal(tables.scores[k]));
  }
  Edges<Real> edges(labels, moves, legal(tables.rest));
  edges.assign(scores, Use::best_path);
  Lattice<Real> expected{.node = gains.view(), .edges = &edges};
  if (lattice_.edges_vary()) {
    expected.adjust_edges = [&](std::size_t t, Rows<Real> edge) {
      std::ranges::transform(edges_into(lattice_, t, for_others_.edge).flat(), edge.data(), legal);
    };
  }
  Distribution<Real> search;
  search.reset(expected, *rules_);
  return std::move(search.n_best(1)[0].labels);
}

template <std::floating_point Real>
std::vector<Path> Distribution<Real>::sample(std::size_t n, std::uint64_t seed) {
  require_memory((64.0 + 2.0 * length()) * n, "so many samples", "draw fewer at a time");
  Trellis<Real> trellis(lattice_, States(*rules_, rules_->once()), log_forward(), for_others_);
  Random random(seed);
  std::vector<Path> paths(n, {std::vector<Label>(length())});
  // The paths walk back side by side, since most are in the same few states.
  struct Met {
    std::size_t state, first, last;
  };
  std::vector<std::size_t> states(n);
  std::vector<Met> met;
  std::vector<Chance> chances;
  for (std::size_t t = length(); t > 0; --t, met.clear(), chances.clear()) {
    for (std::size_t p = 0; p < n; ++p) {
      auto own = std::ranges::find(met, states[p], &Met::state);
      if (own == met.end()) {
        const std::size_t first = chances.size();
        trellis.add_chances_before(t, states[p], chances);
        own = met.insert(own, {states[p], first, chances.size()});
      }
      double left = random.uniform();
      for (std::size_t k = own->first; k < own->last && left >= 0; ++k) {
        if (chances[k].probability > 0) states[p] = chances[k].state;
        left -= chances[k].probability;
      }
      paths[p].labels[t - 1] = trellis.states().label(states[p]);
    }
  }
  for (Path& path : paths) path = scored(std::move(path.labels));
  return paths;
}

template <std::floating_point Real>
double Distribution<Real>::sums(const Lattice<Real>& lattice, const Marginals<Real>* out,
                                Workspace<Real>& scratch) const {
  if (rules_->once() == 0)
    return out ? chain::marginals(lattice, *out, scratch) : chain::log_partition(lattice, scratch);
  if (!has_probabilities()) {
    throw Error(
        fmt::format("probabilities allow {} once-only fields, and there are {}; name fewer, or ask "
                    "for paths alone",
                    max_summed_fields, std::popcount(rules_->once())));
  }

  return log_space_sums(lattice, states_for(*rules_, rules_->once(), length()), out, scratch);
}

template <std::floating_point Real>
double Distribution<Real>::log_partition() {
  if (!log_z_) log_z_ = sums(lattice_, nullptr, for_others_);
  return *log_z_;
}

template <std::floating_point Real>
void Distribution<Real>::fill(const Marginals<Real>& out) {
  log_z_ = sums(lattice_, &out, for_sums_);
  if (log_z_ == none) throw NoLegalPath();
  summed_ = true;
}

template <std::floating_point Real>
Rows<const Real> Distribution<Real>::marginals() {
  if (!summed_) fill({marginals_.resize(length(), lattice_.node.columns())});
  return marginals_.view();
}

template <std::floating_point Real>
void Distribution<Real>::edge_marginals(
    const std::function<void(std::size_t, Rows<const Real>)>& visit) {
  fill({.node = marginals_.resize(length(), lattice_.node.columns()), .on_edge = visit});
}

template <std::floating_point Real>
Rows<const double> Distribution<Real>::log_forward() {
  const std::size_t labels = marginals().columns();
  const auto take_logs = [&](const auto& forward) {
    const auto logs = for_sums_.log_forward.resize(length(), labels);
    for (std::size_t t = 0; t < length(); ++t) {
      for (std::size_t j = 0; j < labels; ++j) logs[t][j] = std::log(forward[t][j]);
    }
  };
  if (for_sums_.way == Way::scaled) take_logs(for_sums_.forward);
  if (for_sums_.way == Way::widened) take_logs(for_sums_.wide->forward);
  for_sums_.way = Way::logarithms;
  return for_sums_.log_forward.view();
}

template <std::floating_point Real>
double Distribution<Real>::score(std::span<const Label> path) {
  check_length(path.size(), length());
  check_labels(path, lattice_.node.columns());
  return rules_->repeated_in(path) != 0 ? none : path_score(lattice_, path, for_others_);
}

template <std::floating_point Real>
Path Distribution<Real>::scored(std::vector<Label> labels) {
  if (labels.size() != length()) throw NoLegalPath();
  const double total = score(labels);
  return {std::move(labels), total};
}

template <std::floating_point Real>
double Distribution<Real>::log_probability(std::span<const LabelSet> labels) {
  check_length(labels.size(), length());
  if (log_partition() == none) throw NoLegalPath();
  Matrix<Real> node(length(), lattice_.node.columns());
  std::ranges::copy(lattice_.node.flat(), node.view().data());
  std::vector<Label> path;
  for (std::size_t t = 0; t < length(); ++t) {
    check_labels(labels[t], lattice_.node.columns());
    keep_only<Real>(labels[t], {node[t], lattice_.node.columns()});
    if (labels[t].size() == 1) path.push_back(labels[t][0]);
  }
  Lattice<Real> narrowed = lattice_;
  narrowed.node = node.view();
  const double part = path.size() == length() ? score(path) : sums(narrowed, nullptr, for_others_);
  return std::min(part - log_partition(), 0.0);
}

// Walks back through the span with P(this state, and the span goes on from here to exactly its
// end).
template <std::floating_point Real>
double Distribution<Real>::span_probability(std::size_t begin, std::size_t end,
                                            std::string_view field) {
  if (begin >= end || end > length()) {
    throw Error(fmt::format("[{}, {}) is not a span of {} tokens", begin, end, length()));
  }
  const auto tags = rules_->tags();
  const States states(*rules_, rules_->once());
  Trellis<Real> trellis(lattice_, states, log_forward(), for_others_);
  const auto is_of_field = [&](const labels::Tag& tag) {
    return tag.role != labels::Role::outside && tag.type == field;
  };
  if (std::ranges::none_of(tags, is_of_field))
    throw Error(fmt::format("there is no field '{}'; that of B-X and I-X is X", field));

  const Rows<double> rows = for_others_.state_marginals.resize(2, states.size());
  std::span<double> now(rows[0], states.size());
  std::span<double> other(rows[1], states.size());
  std::vector<Chance> before;
  before.reserve(tags.size());
  const auto in_field = [&](std::size_t t, std::span<double> chances) {
    for (std::size_t s = 0; s < states.size(); ++s) {
      chances[s] = !is_of_field(tags[states.label(s)]) ? 0
                   : states.masks() > 1                ? for_sums_.state_marginals[t][s]
                                                       : marginals_[t][s];
    }
  };
  // Calls `visit(state at t-1, chance)` for the ways into `later` that stay inside one span.
  const auto joined_before = [&](std::size_t t, std::span<const double> later, const auto& visit) {
    for (std::size_t s = 0; s < states.size(); ++s) {
      const labels::Tag& tag = tags[states.label(s)];
      if (!(later[s] > 0) || !joined({labels::Role::inside, field}, tag)) continue;
      before.clear();
      trellis.add_chances_before(t, s, before);
      for (const auto [earlier, probability] : before) {
        if (joined(tags[states.label(earlier)], tag)) visit(earlier, later[s] * probability);
      }
    }
  };
  in_field(end - 1, now);
  if (end < length()) {
    in_field(end, other);
    joined_before(end, other, [&](std::size_t state, double longer) { now[state] -= longer; });
  }
  for (std::size_t t = end - 1; t > begin; --t, std::swap(now, other)) {
    std::ranges::fill(other, 0);
    joined_before(t, now, [&](std::size_t state, double chance) { other[state] += chance; });
  }
  double total = 0;
  for (const double chance : now) total += std::max(chance, 0.0);
  if (begin > 0) joined_before(begin, now, [&](std::size_t, double longer) { total -= longer; });
  return std::clamp(total, 0.0, 1.0);
}

// log Z less the expected score.
template <std::floating_point Real>
double Distribution<Real>::entropy() {
  const std::size_t labels = lattice_.node.columns();
  double expected = 0;
  const auto weigh = [&](const Real* chances, const Real* scores) {
    for (std::size_t j = 0; j < labels; ++j)
      expected += chances[j] > 0 ? double{chances[j]} * scores[j] : 0;
  };
  edge_marginals([&](std::size_t t, Rows<const Real> chances) {
    const auto scores = edges_into(lattice_, t, for_others_.edge);
    for (std::size_t i = 0; i < labels; ++i) weigh(chances[i], scores[i]);
  });
  Matrix<Real> spare(1, labels);
  for (std::size_t t = 0; t < length(); ++t)
    weigh(marginals_[t], node_row(lattice_, t, 0, length(), spare[0]));
  return std::max(*log_z_ - expected, 0.0);
}

template class Distribution<float>;
template class Distribution<double>;

}  // namespace markova::chain
