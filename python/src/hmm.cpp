#include <nanobind/stl/set.h>
#include <nanobind/stl/shared_ptr.h>

#include "base/memory.hpp"
#include "bindings.hpp"
#include "hmm/statistics.hpp"
#include "markova/hmm/fit.hpp"

namespace markova::python {
namespace {

using namespace hmm;
using Arrays = std::map<std::string, Array<double>>;
using Table = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Lengths = std::vector<std::size_t>;

std::vector<double> copy_of(const Array<double>& array) {
  return {array.data(), array.data() + array.size()};
}

Parameters parameters_of(const Arrays& arrays) {
  Parameters all;
  for (const auto& [name, array] : arrays) all[name] = copy_of(array);
  return all;
}

nb::dict dict_of(Parameters parameters) {
  nb::dict all;
  for (auto& [name, values] : parameters) all[name.c_str()] = array_of(std::move(values));
  return all;
}

Data data_of(const Table& frames, Lengths lengths) {
  return {{frames.data(), frames.shape(0), frames.shape(1)}, std::move(lengths)};
}

/// A family written in Python, behind the adapter in markova/hmm.
class Custom : public Emission {
 public:
  Custom(nb::handle adapter, std::size_t states, std::size_t columns, Parameters values)
      : adapter_(adapter), states_(states), columns_(columns), values_(std::move(values)) {}

  [[nodiscard]] std::size_t states() const override { return states_; }
  [[nodiscard]] std::size_t columns() const override { return columns_; }
  [[nodiscard]] const Parameters& parameters() const override { return values_; }
  [[nodiscard]] std::shared_ptr<const Emission> with(const Parameters& changed) const override {
    return std::make_shared<Custom>(adapter_, states_, columns_,
                                    changed.empty() ? values_ : changed);
  }
  void log_densities(Frames frames, Rows<double> out) const override {
    const auto values = call("log_densities", frames.rows * states_,
                             std::span(frames.values, frames.rows * columns_));
    for (std::size_t t = 0; t < frames.rows; ++t)
      std::copy_n(&values[t * states_], states_, out[t]);
  }
  void accumulate(Frames frames, Rows<const double> weights,
                  std::vector<double>& statistics) const override {
    std::vector<double> plain;
    for (std::size_t t = 0; t < frames.rows; ++t)
      plain.insert(plain.end(), weights[t], weights[t] + states_);
    add_to(statistics, call("statistics", statistics.size(),
                            std::span(frames.values, frames.rows * columns_), plain));
  }
  [[nodiscard]] Parameters estimate(std::span<const double> statistics,
                                    const Beliefs& beliefs) const override {
    return beliefs.frozen.contains("parameters")
               ? values_
               : Parameters{{"parameters", call("estimate", 0, statistics)}};
  }
  void sample(std::size_t state, Random& random, std::span<double> frame) const override {
    std::ranges::copy(
        call("sample", columns_,
             std::vector{static_cast<double>(state), std::floor(random.uniform() * 0x1p53)}),
        frame.begin());
  }

 private:
  /// `size` is that of the result, or 0 if it may be any.
  [[nodiscard]] std::vector<double> call(const char* name, std::size_t size,
                                         const auto&... arrays) const {
    const nb::gil_scoped_acquire acquire;
    auto result = copy_of(nb::cast<Array<double>>(adapter_.attr(name)(
        dict_of(values_), array_of<double>({arrays.begin(), arrays.end()})...)));
    if (size > 0 && result.size() != size)
      throw Error(std::string("the emission's ") + name + " gave an array of the wrong size");
    return result;
  }

  nb::handle adapter_;  ///< The estimator keeps it alive.
  std::size_t states_, columns_;
  Parameters values_;
};

/// Python's handle on an emission, which is shared and never changes.
struct Held {
  std::shared_ptr<const Emission> emission;
};

/// It uses up `held`, whose table may be large.
nb::dict fit_model(Held& held, const Table& frames, Lengths lengths,
                   const std::optional<Array<std::int64_t>>& states, const Arrays& given,
                   const Arrays& priors, std::set<std::string> frozen, FitOptions options,
                   const nb::callable& observe) {
  Data data = data_of(frames, std::move(lengths));
  if (states) data.states = {states->data(), states->size()};
  options.given = parameters_of(given);
  options.beliefs = {parameters_of(priors), std::move(frozen)};
  options.observe = [&](std::size_t iteration, double score) {
    const nb::gil_scoped_acquire acquire;
    stop_on_ctrl_c();
    observe(iteration, score);
  };
  const Fitted fitted =
      without_gil([&] { return fit(std::move(held.emission), data, std::move(options)); });
  nb::dict result;
  result["parameters"] = dict_of(fitted.model.parameters());
  result["history"] = fitted.history;
  result["objectives"] = fitted.objectives;
  result["reason"] = describe(fitted.stop);
  result["starved"] = fitted.starved;
  return result;
}

void bind_model(nb::module_& module) {
  using Self = const Model&;
  const auto table_by = [](auto method) {
    return [method](Self self, const Table& frames, Lengths lengths) {
      std::vector<double> out(frames.shape(0) * self.states());
      without_gil([&] { (self.*method)(data_of(frames, std::move(lengths)), out); });
      return array_of(std::move(out), {frames.shape(0), self.states()});
    };
  };
  nb::class_<Model>(module, "HiddenModel")
      .def("__init__",
           [](Model* self, const MarkovChain& chain, const Held& held, const Arrays& values) {
             new (self) Model{chain, held.emission->with(parameters_of(values))};
           })
      .def_ro("chain", &Model::chain)
      .def("aic", &Model::aic)
      .def("bic", &Model::bic)
      .def("expected_frame",
           [](Self self, const Array<double>& chances) {
             return array_of(self.expected_frame(copy_of(chances)));
           })
      .def("log_likelihood",
           [](Self self, const Table& frames, Lengths lengths, std::size_t threads) {
             return without_gil(
                 [&] { return self.log_likelihood(data_of(frames, std::move(lengths)), threads); });
           })
      .def("decode",
           [](Self self, const Table& frames, Lengths lengths, bool viterbi, std::size_t threads) {
             const Data data = data_of(frames, std::move(lengths));
             Decoding found = without_gil([&] {
               return viterbi ? self.viterbi(data, threads)
                              : self.most_probable_states(data, threads);
             });
             return std::pair(found.log_probability, array_of(std::move(found.states)));
           })
      .def("smooth",
           [](Self self, const Table& frames, Lengths lengths, std::size_t threads) {
             std::vector<double> out(frames.shape(0) * self.states());
             const double score = without_gil(
                 [&] { return self.smooth(data_of(frames, std::move(lengths)), out, threads); });
             return std::pair(score, array_of(std::move(out), {frames.shape(0), self.states()}));
           })
      .def("filter", table_by(&Model::filter))
      .def("forward", table_by(&Model::forward))
      .def("backward", table_by(&Model::backward))
      .def(
          "step",
          [](Self self, std::vector<double> log_chances, double score, const Array<double>& frame) {
            Filter filter{self, {std::move(log_chances), score}};
            filter.step({frame.data(), frame.size()});
            return std::pair(filter.state.log_chances, filter.state.log_likelihood);
          })
      .def("follow",
           [](Self self, const Table& frames) {
             const auto states =
                 without_gil([&] { return filters_after(self, data_of(frames, {})); });
             return std::pair(states[0].log_chances, states[0].log_likelihood);
           })
      .def("forecast",
           [](Self self, std::vector<double> log_chances, std::uint64_t steps) {
             return array_of(Filter{self, {std::move(log_chances)}}.forecast(steps));
           })
      .def("sample",
           [](Self self, std::size_t length, std::uint64_t seed, std::int64_t first) {
             require_memory(8.0 * length * (self.emission->columns() + 1), "so long a sample",
                            "draw it in parts");
             std::vector<double> frames(length * self.emission->columns());
             Random random(seed);
             StatePath path = without_gil([&] { return self.sample(frames, random, first); });
             return std::pair(array_of(std::move(frames), {length, self.emission->columns()}),
                              array_of(std::move(path)));
           })
      .def("to_bytes", [](Self self, const Family& family, std::vector<std::string> columns,
                          std::vector<std::string> symbols, std::vector<std::string> names) {
        return bytes_of(
            Saved{family, self, std::move(columns), std::move(symbols), std::move(names)}
                .bytes()
                .view);
      });
}

}  // namespace

void bind_hmm(nb::module_& module) {
  using Chain = const MarkovChain&;
  nb::class_<MarkovChain>(module, "MarkovChain")
      .def("__init__",
           [](MarkovChain* self, const Array<double>& start, const Array<double>& moves) {
             new (self) MarkovChain(copy_of(start), copy_of(moves));
           })
      .def_static(
          "fit",
          [](std::size_t states, const StatePath& paths, const Lengths& lengths, double smoothing) {
            const MarkovChain chain = MarkovChain::fit(states, paths, lengths, smoothing);
            return std::pair(array_of(chain.start()),
                             array_of(chain.transitions(), {states, states}));
          })
      .def("log_probability",
           [](Chain self, const StatePath& path) { return self.log_probability(path); })
      .def("forecast",
           [](Chain self, const Array<double>& now, std::uint64_t steps) {
             return array_of(self.forecast(copy_of(now), steps));
           })
      .def("stationary", [](Chain self) { return array_of(self.stationary()); })
      .def("sample", [](Chain self, std::size_t length, std::uint64_t seed, std::int64_t first) {
        Random random(seed);
        return self.sample(length, random, first);
      });
  nb::class_<Held>(module, "Emission")
      .def(
          "__init__",
          [](Held* self, nb::handle adapter, std::size_t states, std::size_t columns) {
            new (self) Held{std::make_shared<Custom>(adapter, states, columns, Parameters{})};
          },
          nb::keep_alive<1, 2>());
  nb::class_<Family>(module, "Family")
      .def(nb::init<std::string, std::size_t, std::size_t, std::size_t, std::string, bool,
                    std::size_t>())
      .def_ro("name", &Family::name)
      .def_ro("states", &Family::states)
      .def_ro("width", &Family::width)
      .def_ro("mixtures", &Family::mixtures)
      .def_ro("covariance", &Family::covariance)
      .def_ro("tied_across_states", &Family::tied_across_states)
      .def_ro("trials", &Family::trials)
      .def("emission", [](const Family& self) { return Held{self.emission()}; });
  nb::class_<FitOptions>(module, "FitOptions")
      .def(
          "__init__",
          [](FitOptions* self, bool left_to_right, bool viterbi, std::size_t iterations,
             std::optional<double> tolerance, std::size_t restarts, std::uint64_t seed,
             std::size_t threads) {
            new (self) FitOptions{{},        {},       left_to_right, viterbi, iterations,
                                  tolerance, restarts, seed,          threads};
          },
          "left_to_right"_a, "viterbi"_a, "iterations"_a, "tolerance"_a.none(), "restarts"_a,
          "seed"_a, "threads"_a)
      .def_rw("resources", &FitOptions::resources);
  bind_model(module);
  module.attr("usual_hmm_iterations") = FitOptions().max_iterations;
  module.def("fit_hmm", fit_model, "emission"_a, "frames"_a, "lengths"_a, "states"_a.none(),
             "given"_a, "priors"_a, "frozen"_a, "options"_a, "observe"_a);
  module.def("load_hmm", [](const nb::bytes& bytes) {
    const Saved saved = Saved::from(bytes_of(bytes), "the model's bytes");
    return nb::make_tuple(saved.family, dict_of(saved.model.parameters()), saved.columns,
                          saved.symbols, saved.state_names);
  });
}

}  // namespace markova::python
