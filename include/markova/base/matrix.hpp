#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace markova {

/// Memory aligned to a cache line. Large blocks ask for huge pages, which spares most of their
/// page faults and TLB misses.
[[nodiscard]] void* allocate_aligned(std::size_t bytes);
void free_aligned(void* block, std::size_t bytes) noexcept;

template <class T>
struct BufferAllocator {
  using value_type = T;
  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}
  T* allocate(std::size_t n) { return static_cast<T*>(allocate_aligned(n * sizeof(T))); }
  void deallocate(T* block, std::size_t n) noexcept { free_aligned(block, n * sizeof(T)); }
  template <class U>
  void construct(U* place) noexcept {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

/// An aligned vector whose `resize(n)` leaves new numbers uninitialised.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

/// Appends by `memmove`; with an allocator of one's own, `insert` goes element by element.
template <class T>
void append(Buffer<T>& buffer, std::type_identity_t<std::span<const T>> more) {
  const std::size_t size = buffer.size();
  buffer.resize(size + more.size());
  std::copy(more.begin(), more.end(), buffer.data() + size);
}

template <class T>
void copy_into(Buffer<T>& buffer, std::type_identity_t<std::span<const T>> values) {
  buffer.clear();
  append(buffer, values);
}

/// The stride of a row of `columns` numbers: whole SIMD vectors on every CPU.
[[nodiscard]] constexpr std::size_t padded(std::size_t columns) {
  if (columns <= 4) return 4;
  return columns <= 8 ? 8 : (columns + 15) / 16 * 16;
}

/// A view of aligned rows, `padded(columns)` apart. Padding may be read but has no meaning.
template <class T>
class Rows {
 public:
  Rows() = default;
  Rows(T* data, std::size_t rows, std::size_t columns)
      : data_(data), rows_(rows), columns_(columns), stride_(padded(columns)) {}
  // NOLINTNEXTLINE(google-explicit-constructor): adding const is always safe.
  operator Rows<const T>() const { return {data_, rows_, columns_}; }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] T* operator[](std::size_t row) const { return data_ + row * stride_; }
  [[nodiscard]] std::span<T> flat() const { return {data_, rows_ * stride_}; }
  [[nodiscard]] Rows slice(std::size_t first, std::size_t last) const {
    return {(*this)[first], last - first, columns_};
  }

 private:
  T* data_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t stride_ = 0;
};

/// The owner of some `Rows`.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns, T value = {}) { assign(rows, columns, value); }

  /// Copies `rows` * `columns` numbers that lie row after row without padding.
  template <class U>
  static Matrix from(const U* values, std::size_t rows, std::size_t columns) {
    Matrix matrix(rows, columns);
    for (std::size_t i = 0; i < rows; ++i) std::copy_n(values + i * columns, columns, matrix[i]);
    return matrix;
  }

  /// Changes the shape and loses the contents. Allocates only to grow.
  Rows<T> resize(std::size_t rows, std::size_t columns) {
    if (data_.size() < rows * padded(columns)) data_ = Buffer<T>(rows * padded(columns) * 9 / 8);
    rows_ = rows;
    columns_ = columns;
    return view();
  }
  Rows<T> assign(std::size_t rows, std::size_t columns, T value) {
    std::ranges::fill(resize(rows, columns).flat(), value);
    return view();
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] Rows<T> view() { return {data_.data(), rows_, columns_}; }
  [[nodiscard]] Rows<const T> view() const { return {data_.data(), rows_, columns_}; }
  [[nodiscard]] T* operator[](std::size_t row) { return view()[row]; }
  [[nodiscard]] const T* operator[](std::size_t row) const { return view()[row]; }

 private:
  Buffer<T> data_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};

}  // namespace markova
