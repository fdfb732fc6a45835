#pragma once

#include <vector>

#include "base/digest.hpp"
#include "markova/base/resources.hpp"

namespace markova {

/// The collective operations that trainers use. Without a team there is one rank, and each
/// operation leaves its argument as it is.
class Ranks {
 public:
  Ranks() = default;
  /// The team must outlive this.
  explicit Ranks(const Resources& resources);

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool alone() const { return size_ == 1; }

  void sum(std::span<float> values) const;
  void sum(std::span<double> values) const;
  /// Whole numbers are exact up to 2^53.
  template <class T>
  [[nodiscard]] T total(T value) const {
    auto all = static_cast<double>(value);
    sum({&all, 1});
    return static_cast<T>(all);
  }
  [[nodiscard]] bool any(bool value) const { return total(value ? 1 : 0) > 0; }
  [[nodiscard]] double largest(double value) const;

  /// Gives every rank the vector or string that `root` has.
  template <class Array>
  void share(Array& array, std::size_t root) const {
    std::uint64_t count = array.size();
    broadcast(std::as_writable_bytes(std::span(&count, 1)), root);
    array.resize(count);
    broadcast(std::as_writable_bytes(std::span(array)), root);
  }

  /// Throws on every rank unless all have the same digest: "the ranks differ in <what>".
  void agree(const Digest& digest, std::string_view what) const;

 private:
  void broadcast(std::span<std::byte> bytes, std::size_t root) const;

  const Team* team_ = nullptr;
  std::size_t rank_ = 0;
  std::size_t size_ = 1;
};

}  // namespace markova
