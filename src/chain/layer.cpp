// Makes a lattice of each row of a padded batch, and puts the core's answers back in place.
#include "markova/chain/layer.hpp"

#include <fmt/core.h>

#include <cstring>
#include <exception>
#include <optional>
#include <utility>

#include "base/threads.hpp"
#include "chain/tables.hpp"
#include "markova/base/error.hpp"

namespace markova::chain {
namespace {

/// One pass without branches, which the compiler turns into vectors.
template <class Real>
bool are_scores(std::span<const Real> values) {
  int faults = 0;
  for (const Real x : values) faults |= x < -forbidden<Real> ? 0 : 1;
  return faults == 0;
}

template <class Real>
void copy_row(const Real* from, std::ptrdiff_t stride, std::ptrdiff_t count, Real* to) {
  constexpr std::ptrdiff_t piece = 4;  // Rows are too short for a call to memcpy to pay.
  if (stride != 1 || count < piece) {
    for (std::ptrdiff_t j = 0; j < count; ++j) to[j] = from[j * stride];
    return;
  }
  for (std::ptrdiff_t j = 0; j < count; j += piece) {
    const std::ptrdiff_t first = std::min(j, count - piece);
    std::memcpy(to + first, from + first, piece * sizeof(Real));
  }
}

/// Networks often bar a move with a score such as -10000, which would send every sum to log space.
/// If any move is barred so, returns edges with those scores raised into the range of scaled sums.
template <class Real>
std::optional<Edges<Real>> raised(const Edges<Real>& edges) {
  const auto& tables = edges.tables();
  const Real least = tables.high - static_cast<Real>(Scaling<double>::widest_range - 1);
  if (tables.low >= least) return std::nullopt;
  std::vector<Real> scores(tables.scores.data(), tables.scores.data() + tables.moves.size());
  for (Real& score : scores) score = score == forbidden<Real> ? score : std::max(score, least);
  std::optional<Edges<Real>> made(std::in_place, tables.labels, tables.moves, Real{0});
  made->assign(scores, Use::sums);
  return made;
}

/// One thread's lattice, which holds one row of the batch at a time.
template <class Real>
class Row {
 public:
  Row(const PaddedBatch<Real>& batch, const Edges<Real>& edges, std::span<const Real> ends)
      : batch_(batch),
        labels_(edges.labels()),
        lattice_{.edges = &edges, .start = ends.first(labels_), .end = ends.last(labels_)},
        node_(batch.length, labels_) {
    if (!batch.edge) return;
    lattice_.adjust_edges = [this](std::size_t k, Rows<Real> edge) {
      const std::ptrdiff_t stride = batch_.edge.strides[3], labels = labels_;
      for (std::ptrdiff_t i = 0; i < labels; ++i) {
        const Real* extra = &batch_.edge(row_, positions_[k], i);
        for (std::ptrdiff_t j = 0; j < labels; ++j) edge[i][j] += extra[j * stride];
      }
    };
  }
  Row(const Row&) = delete;
  Row& operator=(const Row&) = delete;

  /// Returns whether any position of the row counts.
  bool load(std::size_t row) {
    row_ = row;
    const PaddedBatch<Real> batch = batch_;  // A copy stays in registers.
    const Rows<Real> node = node_.view();
    positions_.clear();
    for (std::size_t t = 0; t < batch.length; ++t) {
      if (batch.mask && !batch.mask(row, t)) continue;
      if (batch.tags && batch.tags(row, t) == ignored_label) continue;
      copy_row(&batch.node(row, t), batch.node.strides[2], node.columns(), node[positions_.size()]);
      positions_.push_back(t);
    }
    lattice_.node = node.slice(0, positions_.size());
    if (batch.edge || !are_scores(lattice_.node.flat())) check_each_position();
    return !positions_.empty();
  }

  /// `stand_in` is null, or the raised edges.
  void sums(const LayerSums<Real>& out, const Edges<Real>* stand_in) {
    stand_in_ = batch_.edge ? nullptr : stand_in;
    const bool labelled = batch_.tags || batch_.allowed;
    const double log_z = add_all_paths(labelled ? -1 : 1, out);
    if (log_z == forbidden<double>) fail_at_dead_end("no labelling is legal");
    out.value[row_] = labelled ? std::min(add_true_paths(out) - log_z, 0.0) : log_z;
  }

  void decode(std::int64_t* path) {
    path_.resize(positions_.size());
    if (!viterbi<Real>(lattice_, path_, scratch_)) fail_at_dead_end("no labelling is legal");
    for (std::size_t k = 0; k < path_.size(); ++k) path[positions_[k]] = path_[k];
  }

 private:
  void check_each_position() {
    for (std::size_t k = 0; k < positions_.size(); ++k) {
      if (!are_scores<Real>({node_[k], labels_})) {
        fail(positions_[k],
             "an emission is NaN or +inf; mask the position, or look for an overflow before it");
      }
      if (batch_.edge && k > 0 && !are_scores<Real>(edges_into(lattice_, k, scratch_.edge).flat()))
        fail(positions_[k], "a transition is NaN or +inf; scores are finite, or -inf to forbid");
    }
  }

  /// This row's part of the derivatives.
  struct Derivatives {
    Real *node, *moves, *start, *end, *edge;
  };
  [[nodiscard]] Derivatives part_of(const LayerSums<Real>& out) const {
    const std::size_t square = labels_ * labels_;
    Real* table = &out.table[row_ * (square + 2 * labels_)];
    return {&out.node[row_ * batch_.length * labels_], table, table + square,
            table + square + labels_,
            batch_.edge ? &out.edge[row_ * batch_.length * square] : nullptr};
  }

  /// Returns the lattice's log Z, and adds `sign` times its derivatives, which are the marginals.
  double add_all_paths(Real sign, const LayerSums<Real>& out) {
    if (out.node.empty() && !stand_in_) return log_partition(lattice_, scratch_);
    const std::size_t labels = labels_;
    totals_.resize(labels * labels);
    Marginals<Real> found{marginals_.resize(positions_.size(), labels), totals_};
    if (out.node.empty()) return fill(found);
    const Derivatives to = part_of(out);
    const auto add = [=](const Real* __restrict values, Real* __restrict sums) {
      for (std::size_t j = 0; j < labels; ++j) sums[j] += sign * values[j];
    };
    if (batch_.edge) {
      found.on_edge = [&](std::size_t k, Rows<const Real> edge) {
        for (std::size_t i = 0; i < labels; ++i)
          add(edge[i], to.edge + (positions_[k] * labels + i) * labels);
      };
    }
    const double log_z = fill(found);
    for (std::size_t k = 0; k < positions_.size(); ++k)
      add(found.node[k], to.node + positions_[k] * labels);
    for (std::size_t k = 0; k < totals_.size(); ++k) to.moves[k] += sign * totals_[k];
    add(found.node[0], to.start);
    add(found.node[positions_.size() - 1], to.end);
    return log_z;
  }

  // If raised moves are all but never taken, then with their true scores they are taken still less,
  // and the sums stand.
  double fill(const Marginals<Real>& found) {
    constexpr double negligible = 1e-18;
    if (stand_in_) {
      Lattice<Real> lattice = lattice_;
      lattice.edges = stand_in_;
      const double log_z = marginals(lattice, found, scratch_);
      double taken = 0;
      for (std::size_t k = 0; k < totals_.size(); ++k) {
        if (stand_in_->tables().scores[k] != lattice_.edges->tables().scores[k])
          taken += std::exchange(totals_[k], 0);
      }
      if (taken < negligible) return log_z;
    }
    return marginals(lattice_, found, scratch_);
  }

  /// As `add_all_paths`, over those that agree with the labels, which are mostly just one.
  double add_true_paths(const LayerSums<Real>& out) {
    if (read_path()) {
      const double score = path_score<Real>(lattice_, path_, scratch_);
      if (!out.node.empty()) count_path(part_of(out));
      if (score != forbidden<double>) return score;
    }
    keep_true_labels();
    const double log_z = add_all_paths(1, out);
    if (log_z == forbidden<double>) fail_at_dead_end("the tags are forbidden");
    return log_z;
  }

  /// Returns whether every position has one known label.
  bool read_path() {
    if (!batch_.tags) return false;
    path_.resize(positions_.size());
    bool whole = true;
    for (std::size_t k = 0; k < path_.size(); ++k) {
      const std::int64_t tag = batch_.tags(row_, positions_[k]);
      if (tag < unknown_label || tag >= static_cast<std::int64_t>(labels_)) {
        fail(positions_[k],
             fmt::format("the tag is {}; tags are from 0 to {}, or {} for an unknown "
                         "one, or {} to leave the position out",
                         tag, labels_ - 1, unknown_label, ignored_label));
      }
      whole &= tag != unknown_label;
      path_[k] = static_cast<Label>(tag);
    }
    return whole;
  }

  void count_path(const Derivatives& to) const {
    to.start[path_.front()] += 1;
    to.end[path_.back()] += 1;
    for (std::size_t k = 0; k < path_.size(); ++k) {
      to.node[positions_[k] * labels_ + path_[k]] += 1;
      if (k == 0) continue;
      const std::size_t move = path_[k - 1] * labels_ + path_[k];
      to.moves[move] += 1;
      if (to.edge) to.edge[positions_[k] * labels_ * labels_ + move] += 1;
    }
  }

  void keep_true_labels() {
    for (std::size_t k = 0; k < positions_.size(); ++k) {
      const std::size_t t = positions_[k];
      const std::int64_t tag = batch_.tags ? batch_.tags(row_, t) : unknown_label;
      if (tag != unknown_label) keep_only<Real>({&path_[k], 1}, {node_[k], labels_});
      for (std::size_t j = 0; batch_.allowed && j < labels_; ++j) {
        if (!batch_.allowed(row_, t, j)) node_[k][j] = forbidden<Real>;
      }
    }
  }

  /// Blames the first position that no path reaches or, failing that, the row's end.
  [[noreturn]] void fail_at_dead_end(std::string_view what) {
    Lattice<Real> prefix = lattice_;
    prefix.end = {};
    const auto dead = std::ranges::partition_point(positions_, [&](const std::size_t& position) {
      prefix.node = lattice_.node.slice(0, &position - positions_.data() + 1);
      return log_partition(prefix, scratch_) != forbidden<double>;
    });
    const bool at_end = dead == positions_.end();
    fail(at_end ? positions_.back() : *dead,
         fmt::format("{}: a constraint or a score of -inf rules out {} here; check the tags and "
                     "the mask against the layer's scheme",
                     what,
                     at_end                       ? "ending"
                     : dead == positions_.begin() ? "starting"
                                                  : "the move to"));
  }

  [[noreturn]] void fail(std::size_t t, std::string_view cause) const {
    throw Error(fmt::format("row {}, position {}: {}", row_, t, cause));
  }

  const PaddedBatch<Real>& batch_;
  std::size_t labels_;
  Lattice<Real> lattice_;
  const Edges<Real>* stand_in_ = nullptr;
  std::size_t row_ = 0;
  std::vector<std::size_t> positions_;  ///< Of the lattice's positions, in the row.
  std::vector<Label> path_;
  std::vector<double> totals_;
  Matrix<Real> node_, marginals_;
  Workspace<Real> scratch_;
};

/// Calls `work(row, its number)` for each row that is not empty. The first faulty row is the one
/// reported, whichever thread meets it.
template <class Real, class Work>
void for_each_row(const PaddedBatch<Real>& batch, const Edges<Real>& edges,
                  std::span<const Real> ends, std::size_t threads, const Work& work) {
  constexpr std::size_t worth_a_thread = 500'000;  // Multiply-adds; about 100 microseconds.
  const std::size_t cost = batch.rows * batch.length * (edges.moves().size() + 200);
  const std::size_t parts =
      std::max<std::size_t>(std::min({threads, batch.rows, cost / worth_a_thread}), 1);
  std::vector<std::exception_ptr> faults(parts);
  Threads(parts).run(parts, [&](std::size_t k) {
    try {
      Row<Real> row(batch, edges, ends);
      const auto [begin, end] = part(batch.rows, parts, k);
      for (std::size_t b = begin; b < end; ++b) {
        if (row.load(b)) work(row, b);
      }
    } catch (...) {
      faults[k] = std::current_exception();
    }
  });
  for (const auto& fault : faults) {
    if (fault) std::rethrow_exception(fault);
  }
}

template <class Real>
Edges<Real> checked_edges(std::size_t labels, std::span<const Real> table) {
  if (table.size() != (labels + 2) * labels) {
    throw Error(fmt::format("a table for {} labels has {} scores, not {}", labels,
                            (labels + 2) * labels, table.size()));
  }
  if (!are_scores(table)) {
    throw Error(
        "the layer's own scores hold NaN or +inf; call reset_parameters() if they were never set, "
        "or lower the learning rate if training has diverged");
  }
  return Edges<Real>(Matrix<Real>::from(table.data(), labels, labels).view());
}

}  // namespace

template <std::floating_point Real>
Layer<Real>::Layer(std::size_t labels, std::span<const Real> table)
    : edges_(checked_edges(labels, table)), ends_(table.end() - 2 * labels, table.end()) {}

template <std::floating_point Real>
void Layer<Real>::sums(const PaddedBatch<Real>& batch, const LayerSums<Real>& out,
                       std::size_t threads) const {
  const auto stand_in = raised(edges_);
  for_each_row<Real>(batch, edges_, ends_, threads, [&](Row<Real>& row, std::size_t /*b*/) {
    row.sums(out, stand_in ? &*stand_in : nullptr);
  });
}

template <std::floating_point Real>
std::vector<std::int64_t> Layer<Real>::decode(const PaddedBatch<Real>& batch,
                                              std::size_t threads) const {
  std::vector<std::int64_t> paths(batch.rows * batch.length, ignored_label);
  for_each_row<Real>(batch, edges_, ends_, threads,
                     [&](Row<Real>& row, std::size_t b) { row.decode(&paths[b * batch.length]); });
  return paths;
}

template <std::floating_point Real>
std::vector<std::int64_t> Layer<Real>::decode(std::span<const Real> node) const {
  const std::size_t labels = edges_.labels();
  if (node.size() % labels != 0)
    throw Error(fmt::format("{} scores do not make rows of {} labels", node.size(), labels));
  return decode({.rows = 1,
                 .length = node.size() / labels,
                 .node = {node.data(), {0, static_cast<std::ptrdiff_t>(labels), 1}}});
}

template class Layer<float>;
template class Layer<double>;

std::vector<float> table_of(const Rules& rules) {
  const std::size_t labels = rules.names().size();
  const Edges<float> legal = rules.restricted(Edges<float>(labels, {}, 0));
  std::vector<float> table(labels * labels);
  for (const Move move : legal.moves()) table[move.from * labels + move.to] = legal.score(move);
  Matrix<float> ends(2, labels);
  rules.restrict_ends(ends.view());
  for (const float* row : {ends[0], ends[1]}) table.insert(table.end(), row, row + labels);
  return table;
}

}  // namespace markova::chain
