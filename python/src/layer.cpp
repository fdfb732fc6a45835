#include "markova/chain/layer.hpp"

#include <nanobind/stl/tuple.h>

#include "bindings.hpp"

namespace markova::python {
namespace {

/// A NumPy view of a tensor, with any strides; not valid if None was given.
template <class T>
using View = nb::ndarray<const T, nb::device::cpu>;

template <class T>
chain::Strided<T> strided(const View<T>& view, std::initializer_list<std::size_t> shape) {
  if (!view.is_valid()) return {};
  if (!std::equal(shape.begin(), shape.end(), view.shape_ptr(), view.shape_ptr() + view.ndim(),
                  [](std::size_t a, std::int64_t b) { return std::cmp_equal(a, b); })) {
    throw Error("the shapes of the layer's tensors do not fit together");
  }
  chain::Strided<T> made{view.data()};
  std::copy_n(view.stride_ptr(), view.ndim(), made.strides.begin());
  return made;
}

template <class Real>
chain::PaddedBatch<Real> batch_of(const View<Real>& node, const View<bool>& mask,
                                  const View<Real>& edge) {
  if (node.ndim() != 3) throw Error("emissions must have 3 dimensions");
  const std::size_t rows = node.shape(0), length = node.shape(1), labels = node.shape(2);
  return {rows, length, strided(node, {rows, length, labels}), strided(mask, {rows, length}),
          strided(edge, {rows, length, labels, labels})};
}

template <class Real>
auto sums(const View<Real>& node, const Array<Real>& table, const View<bool>& mask,
          const View<Real>& edge, const View<std::int64_t>& tags, const View<bool>& allowed,
          bool derivatives, std::size_t threads) {
  auto batch = batch_of(node, mask, edge);
  const std::size_t length = batch.length, labels = node.shape(2);
  batch.tags = strided(tags, {batch.rows, length});
  batch.allowed = strided(allowed, {batch.rows, length, labels});
  const std::size_t rows = derivatives ? batch.rows : 0;
  const std::size_t edge_rows = edge.is_valid() ? rows : 0;
  std::vector<Real> value(batch.rows), by_node(rows * length * labels),
      by_table(rows * table.size()), by_edge(edge_rows * length * labels * labels);
  without_gil([&] {
    const chain::Layer<Real> layer(labels, {table.data(), table.size()});
    layer.sums(batch, {value, by_node, by_table, by_edge}, threads);
  });
  return std::tuple(array_of(std::move(value), {batch.rows}),
                    array_of(std::move(by_node), {rows, length, labels}),
                    array_of(std::move(by_table), {rows, labels + 2, labels}),
                    array_of(std::move(by_edge), {edge_rows, length, labels, labels}));
}

template <class Real>
auto decode(const View<Real>& node, const Array<Real>& table, const View<bool>& mask,
            const View<Real>& edge, std::size_t threads) {
  const auto batch = batch_of(node, mask, edge);
  return array_of(without_gil([&] {
                    const chain::Layer<Real> layer(node.shape(2), {table.data(), table.size()});
                    return layer.decode(batch, threads);
                  }),
                  {batch.rows, batch.length});
}

template <class Real>
void bind_batches(nb::module_& module) {
  module.def("layer_sums", sums<Real>, "node"_a.noconvert(), "table"_a, "mask"_a.none(),
             "edge"_a.none(), "tags"_a.none(), "allowed"_a.none(), "derivatives"_a, "threads"_a);
  module.def("layer_decode", decode<Real>, "node"_a.noconvert(), "table"_a, "mask"_a.none(),
             "edge"_a.none(), "threads"_a);
}

auto saved_parts(chain::SavedLayer saved) {
  return std::tuple(array_of(std::move(saved.table), {saved.labels + 2, saved.labels}), saved.names,
                    saved.batch_first);
}

}  // namespace

void bind_layer(nb::module_& module) {
  using chain::SavedLayer;
  using Names = std::vector<std::string>;
  module.attr("ignored_label") = chain::ignored_label;
  module.attr("unknown_label") = chain::unknown_label;
  module.attr("max_labels") = chain::max_labels;
  bind_batches<float>(module);
  bind_batches<double>(module);
  module.def("layer_table", [](const Names& names, const chain::Constraints& constraints) {
    return array_of(table_of(chain::Rules(names, constraints)), {names.size() + 2, names.size()});
  });
  module.def("save_layer", [](const std::string& path,
                              const nb::ndarray<const float, nb::ndim<2>, nb::c_contig>& table,
                              const Names& names, bool batch_first) {
    const SavedLayer saved{
        table.shape(1), {table.data(), table.data() + table.size()}, names, batch_first};
    store::write_file(path, saved.bytes().view);
  });
  module.def("load_layer", [](const nb::bytes& bytes) {
    return saved_parts(SavedLayer::from(bytes_of(bytes), "<bytes>"));
  });
  module.def("load_layer",
             [](const std::string& path) { return saved_parts(SavedLayer::load(path)); });
}

}  // namespace markova::python
