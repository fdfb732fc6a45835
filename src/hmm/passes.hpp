#pragma once

#include <deque>

#include "base/threads.hpp"
#include "hmm/joint.hpp"
#include "hmm/paths.hpp"
#include "markova/chain/inference.hpp"
#include "markova/hmm/model.hpp"

namespace markova::hmm {

/// One thread's scratch, and the piece of the data that it is at: some whole sequences, or a part
/// of one.
struct Worker {
  std::size_t number = 0;
  std::size_t first = 0, last = 0;  ///< The piece's frames.
  /// 1 if the piece goes on from another, whose last frame then leads its lattice; otherwise 0.
  std::size_t lead = 0;
  Matrix<double> node;  ///< The lattice's, which may be overwritten.
  chain::Lattice<double> lattice;
  chain::Workspace<double> scratch;
  std::vector<chain::Label> path;  ///< Along the lattice.

  /// The rows of `node` that belong to the piece's frames.
  [[nodiscard]] Rows<double> own() { return node.view().slice(lead, node.rows()); }
  /// Leaves the states' chances in `node`, and returns the log-likelihood.
  double smooth(std::span<double> totals = {}) {
    return chain::marginals(lattice, {node.view(), totals}, scratch);
  }
  /// Leaves the best states in `path`, and returns their log-probability.
  double decode() {
    path.resize(node.rows());
    return chain::viterbi<double>(lattice, path, scratch).value_or(impossible);
  }
};

/// Checked data, cut into pieces that fit in a cache and shared out among threads.
class Passes {
 public:
  Passes(const Data& data, const Emission& emission, std::size_t threads);

  using Visit = std::function<double(Worker&)>;

  [[nodiscard]] const Data& data() const { return data_; }
  [[nodiscard]] const std::vector<std::size_t>& bounds() const { return bounds_; }
  [[nodiscard]] std::size_t workers() const { return workers_.size(); }

  /// Visits each piece with its lattice, and adds up the results in a fixed order. A result of
  /// -inf is an Error that names the frame at fault.
  double sum(const Model& model, Paths paths, const Visit& visit);
  /// Unlike a `sum`, it never takes more memory for a longer sequence.
  double log_likelihood(const Model& model);
  /// Takes the frames [first, last) of one sequence into a state, a few at a time. Its chances
  /// are exact as far as the likelihood can tell, which is -inf after an impossible frame.
  void follow(const Model& model, std::size_t first, std::size_t last, Worker& worker,
              Filter::State& state) const;
  /// Calls `visit(frame, the filter after it)` along each sequence.
  void for_each_filtered(const Model& model,
                         const std::function<void(std::size_t, const Filter::State&)>& visit) const;

  /// Writes the log-densities of some frames, with known states taken into account.
  void score(const Model& model, std::size_t first, Rows<double> node) const;
  /// Takes one frame into a filter's state. An impossible one is an Error that changes nothing.
  void step(const Model& model, std::size_t frame, const double* log_densities,
            Filter::State& state) const;

  /// Throws an Error that names the first frame that the model cannot produce.
  [[noreturn]] void refuse_as_impossible(const Model& model) const;

 private:
  /// A piece as planned. One that `continues` a sequence joins the one before, unless there is a
  /// joint between them.
  struct Block {
    std::size_t first = 0, last = 0;    ///< Frames.
    std::vector<std::uint32_t> breaks;  ///< Counted from `first`.
    bool continues = false;
  };
  struct Piece {
    std::size_t first = 0, last = 0;
    std::span<const std::uint32_t> breaks;
    const Joint *before = nullptr, *after = nullptr;
  };

  void plan(std::size_t states);
  void check(const Emission& emission) const;
  /// For each block, the joint before it.
  std::vector<std::optional<Joint>> find_joints(const Model& model, Paths paths);
  double sum_pieces(const Model& model, Paths paths,
                    const std::function<double(const Piece&, Worker&)>& visit);
  void make_lattice(const Model& model, const Piece& piece, Worker& worker) const;
  [[noreturn]] void refuse(std::size_t frame, const std::string& cause) const;

  const Data& data_;
  std::vector<std::size_t> bounds_;
  Threads threads_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> cuts_{0};  ///< The first block of each worker, and the end.
  std::deque<Worker> workers_;
};

}  // namespace markova::hmm
