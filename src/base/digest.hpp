#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

namespace markova {

/// A hash of a series of numbers and of arrays of them, to tell whether two are the same.
class Digest {
 public:
  template <class... T>
  Digest& operator()(const T&... values) {
    (add(values), ...);
    return *this;
  }
  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  template <class T>
  void add(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      add_bytes(std::as_bytes(std::span(&value, 1)));
    } else {
      add_bytes(std::as_bytes(std::span(value.data(), value.size())));
    }
  }
  void add_bytes(std::span<const std::byte> bytes);

  std::uint64_t value_ = 0;
};

}  // namespace markova
