#pragma once

#include <deque>
#include <limits>

#include "base/threads.hpp"
#include "markova/chain/inference.hpp"
#include "markova/hmm/model.hpp"

namespace markova::hmm {

inline constexpr double impossible = -std::numeric_limits<double>::infinity();

/// Where each sequence starts, and the end. Lengths that do not add up are an Error.
[[nodiscard]] std::vector<std::size_t> bounds_of(std::span<const std::size_t> lengths,
                                                 std::size_t frames);
void check_states(std::span<const std::int64_t> path, std::size_t states, bool may_be_unknown);
/// Adds one sequence's first state and its moves [from, to].
void count_path(std::span<const std::int64_t> path, std::span<double> first,
                std::span<double> moves);

/// Checked data, cut into blocks of whole sequences and shared out among threads.
class Passes {
 public:
  Passes(const Data& data, const Emission& emission, std::size_t threads);

  struct Block {
    std::size_t first = 0, last = 0;    ///< Frames.
    std::vector<std::uint32_t> breaks;  ///< Counted from `first`.
  };
  /// One thread's scratch.
  struct Worker {
    std::size_t number = 0;
    Matrix<double> node;  ///< The block's log-densities, which may be overwritten.
    chain::Lattice<double> lattice;
    chain::Workspace<double> scratch;
    std::vector<chain::Label> path;
  };
  using Visit = std::function<double(const Block&, Worker&)>;

  [[nodiscard]] const Data& data() const { return data_; }
  [[nodiscard]] const std::vector<std::size_t>& bounds() const { return bounds_; }
  [[nodiscard]] std::size_t workers() const { return workers_.size(); }

  /// Visits each block with its lattice, and adds up the results in a fixed order.
  double sum(const Model& model, const Visit& visit);
  /// The same, but a result of -inf is an Error that names the frame at fault.
  double possible_sum(const Model& model, const Visit& visit);
  /// Unlike a `sum`, it takes no more memory for a longer sequence.
  double log_likelihood(const Model& model);
  /// Takes the frames [first, last) of one sequence into a state, a few at a time. Its chances
  /// are exact as far as the likelihood can tell, which is -inf after an impossible frame.
  void follow(const Model& model, std::size_t first, std::size_t last, Worker& worker,
              Filter::State& state) const;
  /// Leaves the best states in `worker.path`, and returns their log-probability.
  static double decode(Worker& worker);

  /// Writes the log-densities of some frames, with known states taken into account.
  void score(const Model& model, std::size_t first, Rows<double> node) const;
  [[noreturn]] void refuse(std::size_t frame, const std::string& cause) const;
  [[noreturn]] void refuse_as_impossible(std::size_t frame) const;

 private:
  double sum_blocks(const Model& model, const Visit& visit);
  void make_lattice(const Model& model, const Block& block, Worker& worker) const;

  const Data& data_;
  std::vector<std::size_t> bounds_;
  Threads threads_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> cuts_{0};  ///< The first block of each worker, and the end.
  std::deque<Worker> workers_;
};

/// Calls `visit(frame, the filter after it)` along each sequence.
void for_each_filtered(const Model& model, const Passes& passes,
                       const std::function<void(std::size_t, const Filter::State&)>& visit);

/// Takes in one frame's log-densities. If it is impossible, returns false and changes nothing.
bool absorb(const MarkovChain& chain, const double* log_densities, Filter::State& state);

}  // namespace markova::hmm
