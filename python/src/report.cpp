#include "markova/eval/scorer.hpp"
#include "markova/report/pages.hpp"
#include "sequences.hpp"

namespace markova::python {
namespace {

using report::Page;
using tagger::Explanation;
using Names = std::vector<std::string>;

/// Empty for None.
template <class T>
std::vector<T> items_of(nb::handle sequence, const char* what) {
  std::vector<T> items;
  if (sequence.is_none()) return items;
  if (nb::isinstance<nb::str>(sequence) || !nb::try_cast(nb::list(sequence), items))
    throw nb::type_error((std::string("give a list of sequences, each a list of ") + what).c_str());
  return items;
}

Page evaluation(nb::handle truth, nb::handle guesses, nb::handle tokens, nb::handle confidences,
                std::string_view mode) {
  eval::Scorer scorer(eval::mode_named(mode));
  eval::Review review;
  Together all(
      {{"y_true", truth}, {"y_pred", guesses}, {"tokens", tokens}, {"marginals", confidences}});
  for (; all.next(); stop_on_ctrl_c()) {
    std::array<Names, 3> held;
    std::array<std::vector<std::string_view>, 3> views;
    for (std::size_t k = 0; k < held.size(); ++k) {
      held.at(k) = items_of<std::string>(all[k], "strings");
      views.at(k).assign(held.at(k).begin(), held.at(k).end());
    }
    scorer.add(views[0], views[1]);
    review.add({views[0], views[1], views[2], items_of<float>(all[3], "probabilities")});
  }
  return report::evaluation_page(scorer.report(), review);
}

Page decoded(const hmm::Model& model, report::HmmDetails details, const Array<double>& frames,
             std::vector<std::size_t> lengths, const Array<std::int64_t>& path,
             const Array<double>& chances) {
  if (frames.ndim() != 2) throw Error("X must be [rows, columns]");
  details.data = {{frames.data(), frames.shape(0), frames.shape(1)}, std::move(lengths)};
  details.path = {path.data(), path.size()};
  details.chances = {chances.data(), chances.size()};
  return report::hmm_page(model, details);
}

}  // namespace

void bind_report(nb::module_& module) {
  nb::class_<Page>(module, "Page")
      .def("fragment", &Page::fragment)
      .def("document", &Page::document);
  nb::class_<Explanation>(module, "Explanation")
      .def("name_tokens",
           [](Explanation& self, Names words) {
             if (words.size() != self.words.size())
               throw Error("tokens must have one name for each item of the sequence");
             self.words = std::move(words);
           })
      .def("json", &Explanation::json)
      .def("text", report::explanation_text)
      .def("svg", report::lattice_picture)
      .def("page", [](const Explanation& self, std::size_t reasons) {
        return report::explanation_page({&self, 1}, reasons);
      });
  nb::class_<report::HmmDetails>(module, "HmmDetails")
      .def(nb::init<Names, Names, Names, std::vector<double>>());
  module.def("model_page", [](const tagger::Model& model, std::size_t features) {
    return without_gil([&] { return report::model_page(model, features); });
  });
  module.def("evaluation_page", evaluation, "truth"_a, "guesses"_a, "tokens"_a.none(),
             "confidences"_a.none(), "mode"_a);
  module.def("hmm_page", report::hmm_page);
  module.def("decoded_page", decoded);
  module.def("chain_page", report::chain_page);
}

}  // namespace markova::python
