#include "cli/mpi/world.hpp"

#include <mpi.h>

namespace markova::cli {
namespace {

// MPI's own handler of errors ends the job with its message, so results need no checking.
class MpiWorld : public World {
 public:
  MpiWorld() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  [[nodiscard]] std::size_t rank() const override { return rank_; }
  [[nodiscard]] std::size_t size() const override { return size_; }
  void sum(std::span<float> values) const override { sum(values, MPI_FLOAT); }
  void sum(std::span<double> values) const override { sum(values, MPI_DOUBLE); }
  void broadcast(std::span<std::byte> bytes, std::size_t root) const override {
    MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(root),
              MPI_COMM_WORLD);
  }
  void finish() const override { MPI_Finalize(); }
  void abort() const override { MPI_Abort(MPI_COMM_WORLD, 1); }

 private:
  template <class T>
  static void sum(std::span<T> values, MPI_Datatype type) {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), type, MPI_SUM,
                  MPI_COMM_WORLD);
  }

  int rank_ = 0;
  int size_ = 1;
};

}  // namespace
}  // namespace markova::cli

const markova::cli::World* markova_mpi_world() {
  static const markova::cli::MpiWorld world;
  return &world;
}
