#include "markova/speech/speech.hpp"

#include "bindings.hpp"

namespace markova::python {

void bind_speech(nb::module_& module) {
  using namespace speech;
  using Free = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Audio>(module, "Audio")
      .def("__init__",
           [](Audio* self, const Array<double>& samples, int rate) {
             new (self) Audio{{samples.data(), samples.data() + samples.size()}, rate};
           })
      .def_static("read", &Audio::read, Free())
      .def("features", [](const Audio& self) {
        std::vector<double> features = without_gil([&] { return features_of(self); });
        const std::size_t frames = features.size() / feature_count;
        return array_of(std::move(features), {frames, feature_count});
      });
  nb::class_<Utterance>(module, "Utterance").def_static("of", &Utterance::of, Free());
  nb::class_<Segment>(module, "Segment")
      .def_ro("name", &Segment::name)
      .def_ro("start", &Segment::start)
      .def_ro("end", &Segment::end);
  nb::class_<Transcript>(module, "Transcript")
      .def_ro("words", &Transcript::words)
      .def_ro("phones", &Transcript::phones);
  nb::class_<Recognizer>(module, "Recognizer")
      .def_static(
          "train",
          [](const std::vector<Utterance>& utterances, const Lexicon& lexicon, std::size_t mixtures,
             std::size_t iterations, std::size_t threads) {
            const auto observe = [](std::size_t, double) {
              const nb::gil_scoped_acquire acquire;
              stop_on_ctrl_c();
            };
            return Recognizer::train(utterances, lexicon, {mixtures, iterations, threads, observe});
          },
          Free())
      .def_static("from_bytes",
                  [](const nb::bytes& bytes) {
                    return Recognizer::from(bytes_of(bytes), "the model's bytes");
                  })
      .def("to_bytes", [](const Recognizer& self) { return bytes_of(self.bytes().view); })
      .def_ro("lexicon", &Recognizer::lexicon)
      .def("recognize", &Recognizer::recognize, Free())
      .def("recognize_connected", &Recognizer::recognize_connected, Free())
      .def("align", &Recognizer::align, Free());
  module.def("read_lexicon", [](const std::string& path) { return read_lexicon(path); });
  module.attr("usual_mixtures") = TrainOptions().mixtures;
  module.attr("usual_speech_iterations") = TrainOptions().iterations;
  module.attr("usual_word_penalty") = Recognizer::usual_word_penalty;
}

}  // namespace markova::python
