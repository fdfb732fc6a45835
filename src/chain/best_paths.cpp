// Exact n-best paths. Read from the end, a path follows each state's best predecessor except at a
// few sidetracks, and scores less than the best path by the sum of their losses (Eppstein 1998).
// Each path but the best is an earlier one with one more sidetrack, nearer the start.
#include <queue>

#include "base/memory.hpp"
#include "chain/trellis.hpp"

namespace markova::chain {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

template <class Real>
class BestPaths {
 public:
  explicit BestPaths(Trellis<Real>& trellis) : trellis_(trellis), length_(trellis.length()) {}

  std::vector<Path> run(double top, std::size_t n) {
    steps_.resize(length_ + 1);
    steps_[length_].state = 0;
    complete(0, length_ + 1, nullptr);
    found_.push_back({0, length_ + 1});
    for (offer_sidetrack(0); found_.size() < n && !queue_.empty();) {
      const Sidetrack taken = queue_.top();
      queue_.pop();
      take(taken);
    }
    std::vector<Path> paths(found_.size());
    for (std::size_t p = 0; p < paths.size(); ++p) {
      paths[p].score = top - found_[p].loss;
      paths[p].labels.resize(length_);
      for (std::size_t t = 0; t < length_; ++t)
        paths[p].labels[t] = trellis_.states().label(steps_of(p)[t].state);
    }
    std::ranges::sort(paths, [](const Path& a, const Path& b) {
      if (a.score != b.score) return a.score > b.score;
      return std::lexicographical_compare(a.labels.rbegin(), a.labels.rend(), b.labels.rbegin(),
                                          b.labels.rend());
    });
    return paths;
  }

 private:
  /// A path's state at a position, and the loss of the least sidetrack from it that is still open.
  struct Step {
    std::size_t state;
    double loss;
  };
  struct Found {
    double loss;
    std::size_t open;  ///< Its further sidetracks leave the positions below this.
  };
  /// Leaves path `parent` at position t for the predecessor of this `rank`, counted from 0.
  struct Sidetrack {
    double loss;
    std::size_t parent, t, rank;
    bool operator<(const Sidetrack& other) const { return loss > other.loss; }
  };

  Step* steps_of(std::size_t path) { return steps_.data() + path * (length_ + 1); }

  /// Follows the best predecessors from position `open` - 1, up to where it meets `known`.
  void complete(std::size_t path, std::size_t open, const Step* known) {
    Step* steps = steps_of(path);
    for (std::size_t t = open - 1; t > 0; --t) {
      if (known && known[t].state == steps[t].state) {
        std::copy_n(known, t + 1, steps);
        return;
      }
      double best = -never;
      double second = -never;
      std::size_t winner = 0;
      trellis_.for_each_before(t, steps[t].state, [&](std::size_t earlier, double value) {
        second = std::max(second, std::min(best, value));
        winner = value > best ? earlier : winner;
        best = std::max(best, value);
      });
      steps[t - 1].state = winner;
      steps[t].loss = best - second;
    }
  }

  /// Queues the least of a path's second-best predecessors that comes after the one at `last`.
  void offer_sidetrack(std::size_t path, std::size_t last = 0) {
    const Step* steps = steps_of(path);
    const auto passed = std::pair(last > 0 ? steps[last].loss : -1, last);
    auto least = std::pair(never, std::size_t{0});
    for (std::size_t t = 1; t < found_[path].open; ++t) {
      if (const auto next = std::pair(steps[t].loss, t); next < least && next > passed)
        least = next;
    }
    if (least.second > 0) queue_.push({found_[path].loss + least.first, path, least.second, 1});
  }

  void take(const Sidetrack& taken) {
    const std::size_t path = found_.size();
    if (steps_.size() == steps_.capacity()) {
      require_memory(4.0 * sizeof(Step) * steps_.size(), "listing the best paths", "ask for fewer");
    }
    steps_.resize(steps_.size() + length_ + 1);
    const Step* parent = steps_of(taken.parent);
    std::copy(parent + taken.t, parent + length_ + 1, steps_of(path) + taken.t);

    ranked_.clear();
    trellis_.for_each_before(taken.t, parent[taken.t].state,
                             [&](std::size_t earlier, double value) {
                               if (value > -never) ranked_.emplace_back(-value, earlier);
                             });
    const std::size_t wanted = std::min(taken.rank + 2, ranked_.size());
    std::partial_sort(ranked_.begin(), ranked_.begin() + wanted, ranked_.end());
    if (taken.rank + 1 < ranked_.size()) {
      const double loss =
          found_[taken.parent].loss + (ranked_[taken.rank + 1].first - ranked_[0].first);
      queue_.push({loss, taken.parent, taken.t, taken.rank + 1});
    }
    steps_of(path)[taken.t - 1].state = ranked_[taken.rank].second;
    complete(path, taken.t, parent);
    found_.push_back({taken.loss, taken.t});
    offer_sidetrack(path);
    if (taken.rank == 1) offer_sidetrack(taken.parent, taken.t);
  }

  Trellis<Real>& trellis_;
  std::size_t length_;
  std::vector<Step> steps_;  ///< [paths, length + 1]; the last of each stands for the end.
  std::vector<Found> found_;
  std::priority_queue<Sidetrack> queue_;
  std::vector<std::pair<double, std::size_t>> ranked_;
};

}  // namespace

template <class Real>
std::vector<Path> best_paths(Trellis<Real>& trellis, double top, std::size_t n) {
  return BestPaths<Real>(trellis).run(top, n);
}

template std::vector<Path> best_paths(Trellis<float>&, double, std::size_t);
template std::vector<Path> best_paths(Trellis<double>&, double, std::size_t);

}  // namespace markova::chain
