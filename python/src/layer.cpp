#include "markova/chain/layer.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"

namespace markova::python {
namespace {

/// A NumPy view of a tensor, with any strides.
using View = nb::ndarray<nb::ro, nb::device::cpu>;
/// The fields of markova.torch's `Batch`, and then the tags.
using Views = std::array<std::optional<View>, 8>;

template <class T>
chain::Strided<T> strided(const std::optional<View>& view,
                          std::initializer_list<std::size_t> shape) {
  if (!view) return {};
  const auto same = [](std::size_t a, std::int64_t b) { return std::cmp_equal(a, b); };
  if (view->dtype() != nb::dtype<T>() ||
      !std::ranges::equal(shape, std::span(view->shape_ptr(), view->ndim()), same)) {
    throw Error("the shapes or types of the layer's tensors do not fit together");
  }
  chain::Strided<T> made{static_cast<const T*>(view->data())};
  std::copy_n(view->stride_ptr(), view->ndim(), made.strides.begin());
  return made;
}

template <class Real>
struct Call {
  std::size_t labels;
  chain::PaddedBatch<Real> batch;
  std::vector<Real> table;

  explicit Call(const Views& views) : labels(views[0]->shape(2)) {
    const auto& [node, moves, start, end, edge, mask, forbidden, tags] = views;
    const std::size_t rows = node->shape(0), length = node->shape(1);
    batch = {rows, length, strided<Real>(node, {rows, length, labels}),
             strided<bool>(mask, {rows, length}),
             strided<Real>(edge, {rows, length, labels, labels})};
    if (tags && tags->ndim() == 3) {
      batch.allowed = strided<bool>(tags, {rows, length, labels});
    } else {
      batch.tags = strided<std::int64_t>(tags, {rows, length});
    }
    const auto square = strided<Real>(moves, {labels, labels});
    const std::array ends = {strided<Real>(start, {labels}), strided<Real>(end, {labels})};
    const auto barred = strided<bool>(forbidden, {labels + 2, labels});
    table.reserve((labels + 2) * labels);
    for (std::size_t i = 0; i < labels + 2; ++i) {
      for (std::size_t j = 0; j < labels; ++j) {
        const Real score = i < labels ? square(i, j) : ends[i - labels](j, 0);
        table.push_back(barred && barred(i, j) ? -std::numeric_limits<Real>::infinity() : score);
      }
    }
  }
};

/// Calls `work` with the views as a `Call` of their own precision.
template <class Work>
auto with_call(const Views& views, const Work& work) {
  if (!views[0] || !views[1] || !views[2] || !views[3] || views[0]->ndim() != 3)
    throw Error("the layer needs emissions of 3 dimensions, and move, start and end scores");
  return views[0]->dtype() == nb::dtype<float>() ? work(Call<float>(views))
                                                 : work(Call<double>(views));
}

/// An array of `values` [rows, `shape`...] or, if `summed`, of their sum over the rows.
template <class Real, class... Sizes>
auto rows_or_sum(std::vector<Real> values, std::size_t rows, bool summed, Sizes... shape) {
  if (!summed) return array_of(std::move(values), {rows, shape...});
  std::vector<double> sum((1 * ... * shape));
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += values[row * sum.size() + k];
  }
  return array_of(std::vector<Real>(sum.begin(), sum.end()), {shape...});
}

nb::list sums(const Views& views, bool summed, bool derivatives, std::size_t threads) {
  return with_call(views, [&]<class Real>(const Call<Real>& call) {
    const std::size_t rows = call.batch.rows, length = call.batch.length, labels = call.labels;
    const std::size_t cells = derivatives ? rows * length * labels : 0;
    std::vector<Real> value(rows), node(cells), table(derivatives ? rows * call.table.size() : 0),
        edge(views[4] ? cells * labels : 0);
    without_gil([&] {
      chain::Layer<Real>(labels, call.table).sums(call.batch, {value, node, table, edge}, threads);
    });
    nb::list found;
    found.append(rows_or_sum(std::move(value), rows, summed));
    if (!derivatives) return found;
    found.append(array_of(std::move(node), {rows, length, labels}));
    found.append(rows_or_sum(std::move(table), rows, summed, labels + 2, labels));
    if (views[4]) found.append(array_of(std::move(edge), {rows, length, labels, labels}));
    return found;
  });
}

auto decode(const Views& views, std::size_t threads) {
  return with_call(views, [&]<class Real>(const Call<Real>& call) {
    auto paths = without_gil(
        [&] { return chain::Layer<Real>(call.labels, call.table).decode(call.batch, threads); });
    return array_of(std::move(paths), {call.batch.rows, call.batch.length});
  });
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
  module.def("layer_sums", sums);
  module.def("layer_decode", decode);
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
