#include <filesystem>

#include "base/os.hpp"
#include "markova/catalog/open.hpp"
#include "markova/corpus/reader.hpp"
#include "markova/eval/scorer.hpp"
#include "markova/store/file.hpp"
#include "sequences.hpp"
#include "text/string_table.hpp"

namespace markova::python {
namespace {

void bind_errors(nb::module_& module) {
  const nb::object type = nb::steal(PyErr_NewExceptionWithDoc(
      "markova.Error", "A fault in the data, the options or a model file.", PyExc_ValueError,
      nullptr));
  module.attr("Error") = type;
  const auto translate = [](const std::exception_ptr& thrown, void* error_type) {
    try {
      std::rethrow_exception(thrown);
    } catch (const FileError& error) {
      PyErr_SetObject(PyExc_OSError,
                      nb::make_tuple(error.error_number(), str_of(error.what())).ptr());
    } catch (const Error& error) {
      PyErr_SetObject(static_cast<PyObject*>(error_type), str_of(error.what()).ptr());
    }
  };
  nb::register_exception_translator(translate, type.ptr());
}

/// A token's ready-made attributes; repeats add up.
template <class Value>
nb::dict attributes_of(const corpus::Batch& batch, std::size_t token,
                       const std::vector<Value>& values) {
  nb::dict attributes;
  for (std::size_t c = batch.first_cell[token]; c < batch.first_cell[token + 1]; ++c) {
    const nb::str name = str_of(batch.view(batch.cells[c]));
    attributes[name] = (attributes.contains(name) ? nb::cast<double>(attributes[name]) : 0) +
                       (values.empty() ? 1 : values[c]);
  }
  return attributes;
}

nb::list flattened(nb::handle sequence) {
  corpus::Batch batch;
  std::vector<double> values;
  Converter converter(Items::attributes);
  converter.exact_values = &values;
  converter.start(batch);
  converter.add(sequence, nb::none());
  nb::list items;
  for (std::size_t t = 0; t < batch.tokens(); ++t) items.append(attributes_of(batch, t, values));
  return items;
}

/// Makes each string once. A corpus repeats them, so that saves time and most of its memory.
class Strings {
 public:
  nb::object operator()(std::string_view text) {
    const text::Id id = table_.intern(text);
    return id < made_.size() ? made_[id] : made_.emplace_back(str_of(text));
  }

 private:
  text::StringTable table_;
  std::vector<nb::object> made_;
};

nb::object item_of(const corpus::Batch& batch, std::size_t token, Strings& strings) {
  if (batch.columns == 0) return attributes_of(batch, token, batch.values);
  if (batch.columns == 1) return strings(batch.column(token, 0));
  nb::list row;
  for (std::size_t c = 0; c < batch.columns; ++c) row.append(strings(batch.column(token, c)));
  return nb::tuple(row);
}

nb::object label_of(const corpus::Batch& batch, std::size_t token, Strings& strings) {
  if (batch.has_one_label(token)) return strings(batch.view(batch.labels[token]));
  const auto names = batch.labels_of(token);
  return names.empty() ? nb::none() : nb::object(nb::set(nb::cast(names)));
}

nb::tuple read_corpus(const std::string& path, const corpus::ReadOptions& options) {
  corpus::Reader reader(path, options);
  nb::list sequences;
  nb::list labels;
  nb::list weights;
  Strings strings;
  for (corpus::Batch batch; without_gil([&] { return reader.next(batch); }); stop_on_ctrl_c()) {
    for (std::size_t s = 0; s < batch.sequences(); ++s) {
      nb::list items;
      nb::list truth;
      for (std::size_t t = batch.first_token[s]; t < batch.first_token[s + 1]; ++t) {
        items.append(item_of(batch, t, strings));
        truth.append(label_of(batch, t, strings));
      }
      sequences.append(items);
      labels.append(truth);
      weights.append(batch.weights[s]);
    }
  }
  return nb::make_tuple(sequences, labels, weights);
}

std::pair<std::string, std::string> score(nb::handle truth, nb::handle guesses,
                                          std::string_view mode) {
  eval::Scorer scorer(eval::mode_named(mode));
  for (Together both({{"y_true", truth}, {"y_pred", guesses}}); both.next();) {
    std::array<nb::list, 2> held;
    std::array<std::vector<std::string_view>, 2> labels;
    for (std::size_t k = 0; k < 2; ++k) {
      if (nb::isinstance<nb::str>(both[k]) ||
          !nb::try_cast(held[k] = nb::list(both[k]), labels[k])) {
        throw nb::type_error("give a list of sequences, each a list of labels that are strings");
      }
    }
    scorer.add(labels[0], labels[1]);
  }
  const eval::Report report = scorer.report();
  return {report.json(), report.text()};
}

void bind_data(nb::module_& module) {
  using corpus::ReadOptions;
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def(
          "__init__",
          [](ReadOptions* self, std::optional<std::string_view> format, std::string encoding,
             std::optional<std::vector<std::string>> fields, bool partial) {
            ReadOptions options{.encoding = std::move(encoding), .partial = partial};
            if (format) options.format = corpus::format_named(*format);
            if (fields) options.fields = std::move(*fields);
            new (self) ReadOptions(std::move(options));
          },
          "format"_a.none(), "encoding"_a, "fields"_a.none(), "partial"_a);
  module.def("read", read_corpus);
  module.def("flattened", flattened);
  module.def("score", score);
  module.def("kind_of", [](const std::string& path) {
    return std::filesystem::is_directory(os::path_of(path))
               ? "segmenter"
               : catalog::kind_of(store::read_file(path), path);
  });
  module.def("kind_of", [](const nb::bytes& bytes) {
    return catalog::kind_of(bytes_of(bytes), "the model's bytes");
  });
  module.def("write_file", [](const std::string& path, const nb::bytes& bytes) {
    store::write_file(path, {bytes.c_str(), bytes.size()});
  });
  module.def("check_writable", store::check_writable);
}

}  // namespace
}  // namespace markova::python

NB_MODULE(_core, module) {
  using namespace markova::python;
  module.attr("version") = MARKOVA_VERSION;
  nb::set_leak_warnings(false);  // A model that a daemon thread holds at exit is no fault.
  bind_errors(module);
  bind_data(module);
  bind_chain(module);
  bind_hmm(module);
  bind_layer(module);
  bind_mrf(module);
  bind_report(module);
  bind_speech(module);
  bind_tagging(module);
  bind_training(module);
  bind_segment(module);
}
