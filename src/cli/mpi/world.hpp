#pragma once

#include "markova/base/resources.hpp"

namespace markova::cli {

/// All the ranks of an MPI job.
class World : public Team {
 public:
  /// All ranks call it when they have succeeded.
  virtual void finish() const = 0;
  /// Ends all ranks.
  virtual void abort() const = 0;
};

}  // namespace markova::cli

/// Starts MPI. It lies in a library of its own, so that the program runs without MPI and starts
/// without loading it.
extern "C" [[gnu::visibility("default")]] const markova::cli::World* markova_mpi_world();
