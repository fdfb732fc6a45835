#include "base/threads.hpp"
#include "markova/catalog/open.hpp"
#include "markova/tagger/explain.hpp"
#include "markova/tagger/tagger.hpp"
#include "sequences.hpp"

namespace markova::python {
namespace {

using tagger::Model;

/// As (attribute, previous label, label, weight), with None for what a feature lacks.
nb::list list_of(const std::vector<tagger::Feature>& features, const Model& model) {
  const nb::object labels = nb::cast(model.labels());
  nb::list all;
  for (const auto& [attribute, previous, label, weight] : features) {
    all.append(nb::make_tuple(attribute ? nb::object(str_of(*attribute)) : nb::none(),
                              previous ? nb::object(labels[*previous]) : nb::none(), labels[label],
                              weight));
  }
  return all;
}

/// Serves any number of Python threads. The GIL guards the idle workers, so a fork finds no lock.
class Tagger {
 public:
  Tagger(const Model& model, std::string_view decoder, const chain::Constraints& constraints,
         bool given)
      : first_(model, {chain::decoder_named(decoder), constraints, given}),
        items_(model.columns() > 0 ? Items::tokens : Items::attributes) {
    for (const std::string& label : model.labels())
      by_label_[labels_.emplace_back(str_of(label))] = nb::none();
  }

  Tagger(const Tagger&) = delete;
  Tagger& operator=(const Tagger&) = delete;

  nb::list tag_all(nb::handle sequences, nb::handle allowed, bool marginals,
                   std::size_t thread_count) {
    const Threads threads(thread_count);
    Converter converter(items_);
    converter.all_labelled = !allowed.is_none();
    Together all({{"X", sequences}, {"allowed", allowed}});
    std::vector<Loan> loans;
    nb::list results;
    for (bool more = true; more; stop_on_ctrl_c()) {
      std::size_t used = 0;
      for (; more && used < threads.count(); ++used) {
        if (used == loans.size()) loans.push_back(borrow());
        converter.start(loans[used]->batch);
        while (!is_full(loans[used]->batch) && (more = all.next())) converter.add(all[0], all[1]);
      }
      without_gil([&] { threads.run(used, [&](std::size_t k) { loans[k]->tag(marginals); }); });
      for (const Loan& worker : std::span(loans).first(used)) {
        for (std::size_t s = 0; s < worker->batch.sequences(); ++s)
          results.append(result_of(*worker, s, marginals));
      }
    }
    return results;
  }

  nb::list tag(nb::handle sequence, nb::handle allowed, bool marginals) {
    const Loan worker = filled(sequence, allowed);
    // Giving up the GIL can cost a wait of milliseconds, and a short sentence takes microseconds.
    if (worker->batch.tokens() < 32 && first_.options().decoder == chain::Decoder::viterbi) {
      worker->tag(marginals);
    } else {
      without_gil([&] { worker->tag(marginals); });
    }
    return result_of(*worker, 0, marginals);
  }

  SharedChain* chain(nb::handle sequence, nb::handle allowed) {
    const Loan worker = filled(sequence, allowed);
    return new SharedChain(without_gil([&] { return worker->tagger.chain(worker->batch, 0); }));
  }

  double log_joint(nb::handle sequence, nb::handle labels) {
    const Loan worker = filled(sequence, labels);
    return without_gil([&] { return worker->tagger.log_joint(worker->batch, 0); });
  }

  nb::list expectations(nb::handle sequence, nb::handle allowed) {
    const Loan worker = filled(sequence, allowed);
    return list_of(without_gil([&] { return worker->tagger.expectations(worker->batch, 0); }),
                   first_.model());
  }

  tagger::Explanation explain(nb::handle sequence, nb::handle allowed, std::size_t first,
                              std::size_t tokens, std::size_t paths) {
    const Loan worker = filled(sequence, allowed);
    return without_gil([&] {
      return tagger::explain(worker->tagger, worker->batch, 0, {first, tokens, paths});
    });
  }

 private:
  struct Worker {
    tagger::Tagger tagger;
    corpus::Batch batch;
    tagger::Tagging tagging;

    void tag(bool marginals) { tagger.tag(batch, tagging, marginals); }
  };
  struct Return {
    Tagger* owner;
    void operator()(Worker* worker) const { owner->idle_.emplace_back(worker); }
  };
  using Loan = std::unique_ptr<Worker, Return>;

  Loan borrow() {
    if (idle_.empty()) return {new Worker{first_}, {this}};
    Loan worker(idle_.back().release(), {this});
    idle_.pop_back();
    return worker;
  }

  Loan filled(nb::handle sequence, nb::handle labels) {
    Loan worker = borrow();
    Converter converter(items_);
    converter.start(worker->batch);
    converter.add(sequence, labels);
    return worker;
  }

  [[nodiscard]] nb::list result_of(const Worker& worker, std::size_t sequence,
                                   bool marginals) const {
    const std::size_t first = worker.batch.first_token[sequence];
    const Py_ssize_t length = worker.batch.first_token[sequence + 1] - first;
    auto result = nb::steal<nb::list>(PyList_New(length));
    if (!result.is_valid()) throw nb::python_error();
    for (Py_ssize_t t = 0; t < length; ++t) {
      nb::object item = marginals ? chances_of(worker.tagging.marginals[first + t])
                                  : labels_[worker.tagging.labels[first + t]];
      PyList_SET_ITEM(result.ptr(), t, item.release().ptr());
    }
    return result;
  }

  [[nodiscard]] nb::object chances_of(const float* chances) const {
    nb::object all = nb::steal(PyDict_Copy(by_label_.ptr()));
    if (!all.is_valid()) throw nb::python_error();
    for (const nb::object& label : labels_) {
      if (PyDict_SetItem(all.ptr(), label.ptr(), nb::float_(std::min(*chances++, 1.0F)).ptr()) != 0)
        throw nb::python_error();
    }
    return all;
  }

  tagger::Tagger first_;
  Items items_;
  std::vector<nb::object> labels_;
  nb::dict by_label_;  ///< Copying it is quicker than growing a dict.
  std::vector<std::unique_ptr<Worker>> idle_;
};

using Encoding = std::optional<std::string>;

Model load(const std::string& path, const Encoding& encoding) {
  return catalog::open_tagger({path, encoding});
}
Model from_bytes(const nb::bytes& bytes, const Encoding& encoding) {
  return catalog::open_tagger(bytes_of(bytes), {"the model's bytes", encoding});
}
nb::bytes to_bytes(const Model& model) { return bytes_of(model.bytes()); }

}  // namespace

void bind_tagging(nb::module_& module) {
  using Free = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Model>(module, "Model")
      .def_static("load", load, "path"_a, "encoding"_a.none() = "UTF-8", Free())
      .def_static("from_bytes", from_bytes, "data"_a, "encoding"_a.none() = "UTF-8")
      .def("to_bytes", to_bytes)
      .def("__getstate__", to_bytes)
      .def("__setstate__",
           [](Model* self, const nb::bytes& bytes) { new (self) Model(from_bytes(bytes, {})); })
      .def("save", &Model::save, Free())
      .def("as_crf", &Model::as_crf, Free())
      .def("unconstrained", &Model::unconstrained, Free())
      .def("description", &Model::description)
      .def_prop_ro("size", [](const Model& self) { return self.bytes().size(); })
      .def_prop_ro("labels", &Model::labels)
      .def("attributes",
           [](const Model& self) {
             nb::list names;
             for (const std::string_view name : self.attributes()) names.append(str_of(name));
             return names;
           })
      .def("features", [](const Model& self) { return list_of(self.features(), self); });
  nb::class_<Tagger>(module, "Tagger")
      .def(nb::init<const Model&, std::string_view, const chain::Constraints&, bool>())
      .def("tag_all", &Tagger::tag_all, "sequences"_a.none(), "allowed"_a.none(), "marginals"_a,
           "threads"_a)
      .def("tag", &Tagger::tag, "sequence"_a.none(), "allowed"_a.none(), "marginals"_a)
      .def("chain", &Tagger::chain, "sequence"_a.none(), "allowed"_a.none())
      .def("explain", &Tagger::explain, "sequence"_a.none(), "allowed"_a.none(), "first"_a,
           "tokens"_a, "paths"_a)
      .def("log_joint", &Tagger::log_joint, "sequence"_a.none(), "labels"_a.none())
      .def("expectations", &Tagger::expectations, "sequence"_a.none(), "allowed"_a.none());
}

}  // namespace markova::python
