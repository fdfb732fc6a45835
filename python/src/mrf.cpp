#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "markova/mrf/factorisation.hpp"
#include "markova/mrf/learning.hpp"
#include "markova/mrf/uai.hpp"

NB_MAKE_OPAQUE(markova::mrf::Weights)

namespace markova::python {
namespace {

using namespace mrf;
using Free = nb::call_guard<nb::gil_scoped_release>;

void poll() {
  const nb::gil_scoped_acquire acquire;
  stop_on_ctrl_c();
}

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), array.size()};
}

void bind_graph(nb::module_& module) {
  nb::class_<Independence>(module, "Independence")
      .def_ro("first", &Independence::first)
      .def_ro("second", &Independence::second)
      .def_ro("given", &Independence::given);
  nb::class_<Graph>(module, "Graph")
      .def(nb::init<std::size_t, std::vector<Edge>, std::vector<std::string>>())
      .def("edges", &Graph::edges)
      .def("cliques", &Graph::cliques, Free())
      .def(
          "maximal_cliques", [](const Graph& self) { return self.maximal_cliques(poll); }, Free())
      .def("separated",
           [](const Graph& self, Variables first, Variables second, Variables given) {
             return self.separated({std::move(first), std::move(second), std::move(given)});
           })
      .def("blanket", &Graph::blanket)
      .def(
          "independences",
          [](const Graph& self, const std::string& property) {
            return self.independences(property_named(property));
          },
          Free())
      .def("dot", &Graph::dot);
  module.def(
      "check_markov",
      [](const Field& field, const Graph& graph, double tolerance) {
        const MarkovReport report = check_markov(field, graph, tolerance, poll);
        return std::tuple(report.violations, report.positive, report.explanation);
      },
      Free());
  module.def(
      "factorise",
      [](const Field& field, const Graph& graph, double tolerance) {
        return factorise(field, graph, tolerance, poll);
      },
      Free());
  module.attr("markov_properties") = property_names;
  module.attr("usual_independence_tolerance") = usual_independence_tolerance;
}

void bind_field(nb::module_& module) {
  nb::class_<Field>(module, "Field")
      .def(nb::init<std::vector<std::size_t>>())
      .def("add_scores",
           [](Field& self, const Variables& scope, const Array<double>& scores) {
             self.add_scores(scope, span_of(scores));
           })
      .def("add_potential",
           [](Field& self, const Variables& scope, const Array<double>& values) {
             self.add_potential(scope, span_of(values));
           })
      .def("add_feature",
           [](Field& self, const Variables& scope, const nb::callable& feature, double weight) {
             const auto call = [&](std::span<const State> states) {
               return nb::cast<double>(feature(Assignment(states.begin(), states.end())));
             };
             self.add_feature(scope, call, weight);
           })
      .def_prop_ro("states", [](const Field& self) { return self.shape().states(); })
      .def("tables",
           [](const Field& self) {
             nb::list tables;
             for (std::size_t k = 0; k < self.shape().tables(); ++k) {
               const std::span scope = self.shape().scope(k);
               const std::span scores = self.scores(k);
               tables.append(nb::make_tuple(Variables(scope.begin(), scope.end()),
                                            array_of<double>({scores.begin(), scores.end()})));
             }
             return tables;
           })
      .def("graph",
           [](const Field& self, std::vector<std::string> names) {
             return self.shape().graph(std::move(names));
           })
      .def("score", [](const Field& self, const Assignment& states) { return self.score(states); })
      .def("given", &Field::given, Free())
      .def(
          "merged", [](const Field& self) { return self.merged(poll); }, Free())
      .def("joint", [](const Field& self) {
        return array_of(without_gil([&] { return self.joint(poll); }));
      });
  module.def("read_network", read_network, Free());
  module.def("read_evidence", [](const std::string& path, const Field& field) {
    return read_evidence(path, field.shape());
  });
  module.def("read_result", read_result, Free());
  module.def("network_text", network_text, Free());
  module.def("evidence_text", evidence_text);
  module.def("result_text", [](const Answer& answer) { return result_text({&answer, 1}); });
}

void bind_inference(nb::module_& module) {
  nb::class_<InferOptions>(module, "InferOptions")
      .def("__init__", [](InferOptions* self) { new (self) InferOptions{.poll = poll}; })
      .def_prop_rw(
          "method", [](const InferOptions& self) { return name_of(self.method); },
          [](InferOptions& self, const std::string& name) { self.method = method_named(name); })
      .def_rw("threads", &InferOptions::threads)
      .def_rw("max_iterations", &InferOptions::max_iterations)
      .def_rw("tolerance", &InferOptions::tolerance)
      .def_rw("damping", &InferOptions::damping)
      .def_rw("chains", &InferOptions::chains)
      .def_rw("burn_in", &InferOptions::burn_in)
      .def_rw("sweeps", &InferOptions::sweeps)
      .def_rw("seed", &InferOptions::seed);
  nb::class_<Solution>(module, "Solution")
      .def_prop_ro("task", [](const Solution& self) { return name_of(self.task); })
      .def_ro("approximate", &Solution::approximate)
      .def_ro("log_z", &Solution::log_z)
      .def_ro("assignment", &Solution::assignment)
      .def("marginals", [](const Solution& self) {
        // End to end with their bounds: slicing one array is far quicker than making many.
        std::vector<double> all;
        std::vector<std::size_t> bounds{0};
        for (const std::vector<double>& marginal : self.marginals) {
          all.insert(all.end(), marginal.begin(), marginal.end());
          bounds.push_back(all.size());
        }
        return std::pair(array_of(std::move(all)), bounds);
      });
  nb::class_<Answer, Solution>(module, "Answer")
      .def_prop_ro("method", [](const Answer& self) { return name_of(self.method); })
      .def_ro("score", &Answer::score)
      .def_ro("converged", &Answer::converged)
      .def_ro("iterations", &Answer::iterations)
      .def_ro("spread", &Answer::spread);
  module.def(
      "infer",
      [](const Field& field, const Evidence& evidence, const std::string& task,
         const InferOptions& options) { return infer(field, evidence, task_named(task), options); },
      Free());
  module.def(
      "inference_cost",
      [](const Field& field, const Evidence& evidence, const std::string& task) {
        const auto [width, largest, entries, bytes] = cost(field, evidence, task_named(task), poll);
        return std::tuple(width, largest, entries, bytes);
      },
      Free());
  module.def("log_probability", log_probability, Free());
  module.def("sample", [](const Field& field, const Evidence& evidence, std::size_t count,
                          const InferOptions& options) {
    return array_of(without_gil([&] { return sample(field, evidence, count, options); }),
                    {count, field.shape().variables()});
  });
}

void bind_learning(nb::module_& module) {
  nb::class_<LearnOptions>(module, "LearnOptions")
      .def("__init__", [](LearnOptions* self) { new (self) LearnOptions{.poll = poll}; })
      .def_rw("c1", &LearnOptions::c1)
      .def_rw("c2", &LearnOptions::c2)
      .def_rw("max_iterations", &LearnOptions::max_iterations)
      .def_rw("tolerance", &LearnOptions::tolerance)
      .def_rw("threads", &LearnOptions::threads);
  nb::class_<optim::Outcome>(module, "Outcome")
      .def_ro("objective", &optim::Outcome::objective)
      .def_ro("iterations", &optim::Outcome::iterations)
      .def_prop_ro("reason", [](const optim::Outcome& self) { return describe(self.stop); });
  nb::class_<Weights>(module, "Weights")
      .def(nb::init<>())
      .def("set",
           [](Weights& self, const std::string& name, const Array<double>& values) {
             self[name] = {{values.shape_ptr(), values.shape_ptr() + values.ndim()},
                           {values.data(), values.data() + values.size()}};
           })
      .def("items", [](const Weights& self) {
        nb::list items;
        for (const auto& [name, table] : self)
          items.append(nb::make_tuple(name, table.dimensions, array_of(table.values)));
        return items;
      });
  nb::class_<Features>(module, "Features")
      .def(nb::init<std::vector<std::size_t>>())
      .def("add_value", [](Features& self, const Variables& scope, std::string name,
                           double value) { self.add(scope, std::move(name), value); })
      .def("add_values",
           [](Features& self, const Variables& scope, std::string name,
              const Array<double>& values) { self.add(scope, std::move(name), span_of(values)); })
      .def("field", &Features::field, Free());
  module.def(
      "learn_conditional",
      [](const std::vector<std::pair<Features*, Assignment>>& pairs, const LearnOptions& options) {
        std::vector<Example> examples;
        examples.reserve(pairs.size());
        // The caller made these features for this call alone.
        for (const auto& [features, truth] : pairs)
          examples.push_back({std::move(*features), truth});
        auto learned = learn_conditional(examples, options);
        return std::pair(std::move(learned.model), learned.outcome);
      },
      Free());
  module.def(
      "learn_field",
      [](std::vector<std::size_t> states, const std::vector<Variables>& scopes,
         const Array<State>& samples, const Variables& given, const LearnOptions& options) {
        Shape shape(std::move(states));
        for (const Variables& scope : scopes) shape.add(scope);
        auto learned = learn_given(shape, span_of(samples), given, options);
        return std::pair(std::move(learned.model), learned.outcome);
      },
      Free());
}

}  // namespace

void bind_mrf(nb::module_& module) {
  bind_graph(module);
  bind_field(module);
  bind_inference(module);
  bind_learning(module);
}

}  // namespace markova::python
