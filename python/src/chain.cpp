#include <fmt/core.h>

#include <numeric>

#include "bindings.hpp"

namespace markova::python {
namespace {

using chain::Chain;
using chain::Label;

template <class T>
void copy_rows(Rows<const T> rows, T* out) {
  for (std::size_t i = 0; i < rows.rows(); ++i) out = std::copy_n(rows[i], rows.columns(), out);
}

/// NumPy's arrays as scores: node [T, L], edge [L, L] or [T - 1, L, L], start and end [L].
template <class Real>
class Scores {
 public:
  Scores(Array<Real> node, Array<Real> edge, std::optional<Array<Real>> start,
         std::optional<Array<Real>> end)
      : node_(std::move(node)),
        edge_(std::move(edge)),
        start_(std::move(start)),
        end_(std::move(end)),
        edges_(checked_edges()) {}

  [[nodiscard]] std::size_t length() const { return node_.shape(0); }
  [[nodiscard]] std::size_t labels() const { return node_.shape(1); }

  /// Of the positions [first, last), with its node scores in `rows`.
  [[nodiscard]] chain::Lattice<Real> lattice(std::size_t first, std::size_t last,
                                             Matrix<Real>& rows) const {
    const std::size_t count = labels();
    rows.resize(last - first, count);
    for (std::size_t t = first; t < last; ++t)
      std::copy_n(node_.data() + t * count, count, rows[t - first]);
    chain::Lattice<Real> made{rows.view(), &edges_};
    if (start_) made.start = {start_->data(), count};
    if (end_) made.end = {end_->data(), count};
    if (edge_.ndim() == 2) return made;
    made.adjust_edges = [=, this](std::size_t t, Rows<Real> scores) {
      for (std::size_t i = 0; i < count; ++i)
        std::copy_n(edge_.data() + ((first + t - 1) * count + i) * count, count, scores[i]);
    };
    return made;
  }

 private:
  [[nodiscard]] chain::Edges<Real> checked_edges() const {
    if (node_.ndim() != 2)
      throw Error(fmt::format("node must have the shape [positions, labels], not {} dimensions",
                              node_.ndim()));
    const auto has_shape = [](const Array<Real>& array, const std::vector<std::int64_t>& shape) {
      return std::ranges::equal(std::span(array.shape_ptr(), array.ndim()), shape);
    };
    const auto count = static_cast<std::int64_t>(labels());
    const std::int64_t steps = std::max<std::int64_t>(length(), 1) - 1;
    if (!has_shape(edge_, {count, count}) && !has_shape(edge_, {steps, count, count})) {
      throw Error(
          fmt::format("edge must have the shape [{0}, {0}] or [{1}, {0}, {0}]", count, steps));
    }
    if ((start_ && !has_shape(*start_, {count})) || (end_ && !has_shape(*end_, {count}))) {
      throw Error(fmt::format("start and end must have the shape [{}]", count));
    }
    if (edge_.ndim() == 3) return {labels(), {}, 0};
    return chain::Edges<Real>(Matrix<Real>::from(edge_.data(), labels(), labels()).view());
  }

  Array<Real> node_, edge_;
  std::optional<Array<Real>> start_, end_;
  chain::Edges<Real> edges_;
};

using Lengths = std::optional<std::vector<std::size_t>>;

/// Calls `work(lattice, first position, scratch)` for each sequence, and returns what it does.
template <class Real, class Work>
auto for_each_sequence(const Scores<Real>& scores, const Lengths& given, const Work& work) {
  const std::vector<std::size_t> lengths = given.value_or(std::vector{scores.length()});
  if (std::ranges::any_of(lengths, [&](auto n) { return n > scores.length(); }) ||
      std::reduce(lengths.begin(), lengths.end()) != scores.length()) {
    throw Error(fmt::format("lengths must add up to the {} rows of node", scores.length()));
  }
  std::vector<double> results;
  without_gil([&] {
    Matrix<Real> rows;
    chain::Workspace<Real> scratch;
    for (std::size_t first = 0; const std::size_t length : lengths) {
      const auto lattice = scores.lattice(first, first + length, rows);
      try {
        validate(lattice);
        results.push_back(work(lattice, std::exchange(first, first + length), scratch));
      } catch (const Error& error) {
        throw Error(given ? fmt::format("sequence {}: {}", results.size(), error.what())
                          : error.what());
      }
    }
  });
  return array_of(std::move(results), {lengths.size()});
}

template <class Real>
void bind_scores(nb::module_& module, const char* name) {
  using Self = const Scores<Real>&;
  using Ends = std::optional<Array<Real>>;
  nb::class_<Scores<Real>>(module, name)
      .def(nb::init<Array<Real>, Array<Real>, Ends, Ends>(), "node"_a, "edge"_a, "start"_a.none(),
           "end"_a.none())
      .def(
          "log_partition",
          [](Self self, const Lengths& lengths) {
            return for_each_sequence(self, lengths, [](const auto& lattice, auto, auto& scratch) {
              return log_partition(lattice, scratch);
            });
          },
          "lengths"_a.none())
      .def(
          "marginals",
          [](Self self, const Lengths& lengths) {
            std::vector<Real> all(self.length() * self.labels());
            Matrix<Real> rows;
            for_each_sequence(
                self, lengths, [&](const auto& lattice, std::size_t first, auto& scratch) {
                  if (std::isinf(marginals(
                          lattice, {rows.resize(lattice.node.rows(), self.labels())}, scratch)))
                    throw chain::NoLegalPath();
                  copy_rows<Real>(rows.view(), all.data() + first * self.labels());
                  return 0.0;
                });
            return array_of(std::move(all), {self.length(), self.labels()});
          },
          "lengths"_a.none())
      .def(
          "viterbi",
          [](Self self, const Lengths& lengths) {
            std::vector<Label> path(self.length());
            auto scores = for_each_sequence(
                self, lengths, [&](const auto& lattice, std::size_t first, auto& scratch) {
                  const auto score = viterbi(
                      lattice, std::span(path).subspan(first, lattice.node.rows()), scratch);
                  return score ? *score : throw chain::NoLegalPath();
                });
            return std::pair(
                array_of(std::vector<std::int64_t>(path.begin(), path.end()), {path.size()}),
                scores);
          },
          "lengths"_a.none())
      .def("chain",
           [](Self self, std::vector<std::string> labels, const chain::Constraints& constraints,
              const std::vector<chain::LabelSet>& allowed) {
             Matrix<Real> rows;
             return new SharedChain({self.lattice(0, self.length(), rows),
                                     chain::Rules(std::move(labels), constraints), allowed});
           });
}

using Functions = std::vector<std::pair<nb::callable, double>>;

SharedChain* chain_of_functions(const nb::object& sequence, std::vector<std::string> labels,
                                const nb::dict& shown, const Functions& states,
                                const Functions& transitions, const chain::Constraints& constraints,
                                const std::vector<chain::LabelSet>& allowed) {
  struct Sequence {
    nb::handle object;
    [[nodiscard]] std::size_t size() const { return nb::len(object); }
  };
  const auto wrapped = [&](const nb::callable& function) {
    return [&](const Sequence& x, std::size_t t, const auto&... names) {
      return nb::cast<double>(nb::float_(function(x.object, t, shown[str_of(names)]...)));
    };
  };
  chain::FeatureCrf<Sequence> crf{std::move(labels)};
  for (const auto& [function, weight] : states) crf.states.push_back({wrapped(function), weight});
  for (const auto& [function, weight] : transitions)
    crf.transitions.push_back({wrapped(function), weight});
  return new SharedChain(crf.chain({sequence}, constraints, allowed));
}

void bind_shared_chain(nb::module_& module) {
  using Self = SharedChain&;
  nb::class_<chain::Path>(module, "Path")
      .def_ro("labels", &chain::Path::labels)
      .def("named",
           [](const chain::Path& self, const nb::list& names) {
             nb::list labels;
             for (const Label label : self.labels) labels.append(names[label]);
             return labels;
           })
      .def_ro("score", &chain::Path::score);
  nb::class_<SharedChain>(module, "Chain")
      .def_prop_ro("length", [](Self self) { return self->length(); })
      .def_prop_ro("has_probabilities", [](Self self) { return self->has_probabilities(); })
      .def("spans",
           [](Self self, const std::vector<Label>& path) {
             nb::list spans;
             for (const auto& span : self->rules().spans_of(path))
               spans.append(nb::make_tuple(span.begin, span.end, span.type));
             return spans;
           })
      .def("decode",
           [](Self self, std::string_view name) {
             return self.with([&](Chain& c) { return c.decode(chain::decoder_named(name)); });
           })
      .def("n_best", [](Self self,
                        std::size_t n) { return self.with([&](Chain& c) { return c.n_best(n); }); })
      .def("sample",
           [](Self self, std::size_t n, std::uint64_t seed) {
             return self.with([&](Chain& c) { return c.sample(n, seed); });
           })
      .def("log_partition",
           [](Self self) { return self.with([](Chain& c) { return c.log_partition(); }); })
      .def("entropy", [](Self self) { return self.with([](Chain& c) { return c.entropy(); }); })
      .def("score",
           [](Self self, const std::vector<Label>& path) {
             return self.with([&](Chain& c) { return c.score(path); });
           })
      .def("log_probability",
           [](Self self, const std::vector<chain::LabelSet>& sets) {
             return self.with([&](Chain& c) { return c.log_probability(sets); });
           })
      .def("span_probability",
           [](Self self, std::size_t begin, std::size_t end, std::string_view field) {
             return self.with([&](Chain& c) { return c.span_probability(begin, end, field); });
           })
      .def("marginals",
           [](Self self) {
             const std::size_t labels = self->rules().names().size();
             std::vector<double> all(self->length() * labels);
             self.with([&](Chain& c) { copy_rows(c.marginals(), all.data()); });
             return array_of(std::move(all), {self->length(), labels});
           })
      .def("edge_marginals", [](Self self) {
        const std::size_t labels = self->rules().names().size();
        const std::size_t steps = std::max<std::size_t>(self->length(), 1) - 1;
        std::vector<double> all(steps * labels * labels);
        const auto keep = [&](std::size_t t, Rows<const double> edge) {
          copy_rows(edge, &all[(t - 1) * labels * labels]);
        };
        self.with([&](Chain& c) { c.edge_marginals(keep); });
        return array_of(std::move(all), {steps, labels, labels});
      });
}

}  // namespace

void bind_chain(nb::module_& module) {
  using chain::Constraints;
  nb::class_<Constraints>(module, "Constraints")
      .def(
          "__init__",
          [](Constraints* self, std::optional<std::string_view> scheme,
             decltype(Constraints::forbidden) forbidden, std::vector<std::string> once) {
            new (self)
                Constraints{scheme ? std::optional(labels::scheme_named(*scheme)) : std::nullopt,
                            std::move(forbidden), std::move(once)};
          },
          "scheme"_a.none(), "forbidden"_a, "once"_a)
      .def("join", &Constraints::with);
  bind_shared_chain(module);
  bind_scores<float>(module, "FloatScores");
  bind_scores<double>(module, "DoubleScores");
  module.def("chain_of_functions", chain_of_functions);
}

}  // namespace markova::python
