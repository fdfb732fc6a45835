#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <mutex>
#include <string_view>

#include "markova/chain/chain.hpp"
#include "markova/store/file.hpp"

namespace markova::python {

namespace nb = nanobind;
using namespace nb::literals;

void bind_chain(nb::module_& module);
void bind_hmm(nb::module_& module);
void bind_layer(nb::module_& module);
void bind_mrf(nb::module_& module);
void bind_report(nb::module_& module);
void bind_speech(nb::module_& module);
void bind_tagging(nb::module_& module);
void bind_training(nb::module_& module);
void bind_segment(nb::module_& module);

/// Bytes that are not UTF-8, as attributes given as `bytes` may be, become backslash escapes.
inline nb::str str_of(std::string_view text) {
  PyObject* made = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
  if (made == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(made);
}

template <class T>
using Array = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

/// A NumPy array that owns the values.
template <class T>
auto array_of(std::vector<T> values, std::initializer_list<std::size_t> shape) {
  auto* held = new std::vector<T>(std::move(values));
  const nb::capsule owner(held, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  return nb::ndarray<nb::numpy, T>(held->data(), shape, owner);
}

template <class T>
auto array_of(std::vector<T> values) {
  const std::size_t size = values.size();
  return array_of(std::move(values), {size});
}

inline store::Bytes bytes_of(const nb::bytes& bytes) {
  return store::Bytes::copy_of({bytes.c_str(), bytes.size()});
}
inline nb::bytes bytes_of(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

inline void stop_on_ctrl_c() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

/// A chain keeps what it has computed, so threads take turns at it.
class SharedChain {
 public:
  explicit SharedChain(chain::Chain chain) : chain_(std::move(chain)) {}

  template <class Work>
  auto with(const Work& work) {
    return without_gil([&] {
      const std::lock_guard lock(mutex_);
      return work(chain_);
    });
  }
  /// For what never changes.
  const chain::Chain* operator->() const { return &chain_; }

 private:
  chain::Chain chain_;
  std::mutex mutex_;
};

}  // namespace markova::python
