#include "base/ranks.hpp"

#include <algorithm>

#include "markova/base/error.hpp"

namespace markova {
namespace {

/// MPI counts in `int`, and takes a buffer as large as the array that it sums.
template <class T, class Call>
void in_pieces(std::span<T> values, const Call& call) {
  constexpr std::size_t most = (std::size_t{16} << 20) / sizeof(T);
  for (std::size_t at = 0; at < values.size(); at += most)
    call(values.subspan(at, std::min(most, values.size() - at)));
}

}  // namespace

Ranks::Ranks(const Resources& resources) : team_(resources.team.get()) {
  if (team_ == nullptr) return;
  rank_ = team_->rank();
  size_ = team_->size();
}

void Ranks::sum(std::span<float> values) const {
  if (!alone()) in_pieces(values, [&](auto piece) { team_->sum(piece); });
}

void Ranks::sum(std::span<double> values) const {
  if (!alone()) in_pieces(values, [&](auto piece) { team_->sum(piece); });
}

void Ranks::broadcast(std::span<std::byte> bytes, std::size_t root) const {
  if (!alone()) in_pieces(bytes, [&](auto piece) { team_->broadcast(piece, root); });
}

double Ranks::largest(double value) const {
  std::vector<double> all(size_);
  all[rank_] = value;
  sum(all);
  return std::ranges::max(all);
}

void Ranks::agree(const Digest& digest, std::string_view what) const {
  std::vector first{digest.value()};
  share(first, 0);
  if (any(first[0] != digest.value()))
    throw Error("the ranks differ in " + std::string(what) + "; give all the same");
}

}  // namespace markova
