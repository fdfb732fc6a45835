// A libFuzzer target for each parser; $MARKOVA_FUZZ names the one to run.
#include "targets.hpp"

#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>
#include <map>

#include "base/checkpoint.hpp"
#include "corpus/source.hpp"
#include "features/extractor.hpp"
#include "markova/chain/layer.hpp"
#include "markova/corpus/series.hpp"
#include "markova/hmm/model.hpp"
#include "markova/interop/models.hpp"
#include "markova/mrf/uai.hpp"
#include "markova/segment/stream.hpp"
#include "markova/speech/speech.hpp"
#include "markova/tagger/inspect.hpp"
#include "markova/tagger/tagger.hpp"
#include "store/container.hpp"
#include "text/characters.hpp"

namespace markova::fuzz {
namespace {

using corpus::Format;

/// A path to the bytes, valid until the next call.
std::string file_of(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

/// Takes the first byte off, to choose options with.
unsigned choice_from(std::string_view& bytes) {
  const unsigned choice = bytes.empty() ? 0 : static_cast<unsigned char>(bytes[0]);
  bytes.remove_prefix(bytes.empty() ? 0 : 1);
  return choice;
}

void hold(bool promise) {
  if (!promise) std::abort();
}

template <Format format>
void read_corpus(std::string_view bytes) {
  const unsigned choice = choice_from(bytes);
  const auto bit = [&](unsigned k) { return (choice >> k & 1) != 0; };
  corpus::Reader reader(file_of(bytes),
                        {.format = bit(0) && bit(3) ? std::nullopt : std::optional(format),
                         .encoding = bit(1) && bit(2) ? "GB18030" : "UTF-8",
                         .labelled = !bit(0),
                         .partial = bit(1),
                         .characters = bit(3),
                         .compounds = bit(2)});
  for (corpus::Batch batch; reader.next(batch);) {
    hold(batch.first_token.back() == batch.tokens() && batch.lines.size() == batch.tokens());
    hold(batch.labels.empty() || batch.labels.size() == batch.tokens());
    for (std::size_t t = 0; t < batch.tokens(); ++t)
      hold(batch.first_cell[t + 1] - batch.first_cell[t] >= batch.columns);
    for (const auto* cells : {&batch.cells, &batch.labels}) {
      for (const corpus::Cell cell : *cells)
        hold(std::size_t{cell.offset} + cell.size <= batch.text.size());
    }
  }
}

corpus::Batch sentence(std::size_t columns) {
  corpus::Batch batch{.columns = std::min<std::size_t>(columns, 64)};
  for (const char* word : {"Ada", "left", "甲", "乙"}) {
    for (std::size_t c = 0; c < std::max<std::size_t>(batch.columns, 1); ++c) batch.add_cell(word);
    batch.end_token();
  }
  batch.end_sequence();
  return batch;
}

void read_templates(std::string_view bytes) {
  const features::Templates templates(bytes, "templates", {{{"list", "Ada left\n甲乙\n"}}});
  templates.check_columns(3);
  const corpus::Batch batch = sentence(3);
  features::Extractor extractor(templates);
  features::Keys keys;
  extractor.extract(batch, 0, 1, keys);
  for (std::size_t k = 0; k < templates.node().size(); ++k)
    hold(text::fingerprint(extractor.spell(batch, 0, 0, false, k)) == keys.node.items[k]);
}

void use(const tagger::Model& model) {
  std::ignore = tagger::inspect_as_json(model, 3);
  tagger::Tagging tagging;
  tagger::Tagger(model).tag(sentence(model.columns()), tagging, true);
}

template <interop::Format format>
void read_foreign(std::string_view bytes) {
  use(interop::read_model(bytes, format, {"model"}));
}

/// With the size and checksum made right, so that what lies behind them is reached.
void read_model(std::string_view given) {
  std::string sealed(given);
  if (const std::uint64_t size = sealed.size(); size >= 32) {
    std::memcpy(&sealed[24], &size, 8);
    const std::uint64_t checksum = XXH3_64bits(&sealed[16], size - 16);
    std::memcpy(&sealed[8], &checksum, 8);
  }
  const store::Bytes bytes = store::Bytes::copy_of(sealed);
  const std::string kind = store::Container(bytes, "model").kind();
  if (kind == "signal-hmm") {
    std::ignore = hmm::Saved::from(bytes, "model");
  } else if (kind == "speech") {
    std::ignore = speech::Recognizer::from(bytes, "model");
  } else if (kind == "crf-layer") {
    std::ignore = chain::SavedLayer::from(bytes, "model");
  } else {
    if (kind != "segmenter") use({bytes, "model"});
    std::ignore =
        segment::Segmenter({bytes, "model", {}}).cut(U"甲乙丙丁戊己 12𠮷", {.confidence = true});
  }
}

/// A dictionary, then a form feed, then text.
void segment_text(std::string_view bytes) {
  static segment::Segmenter segmenter(
      segment::Models::standard(MARKOVA_SOURCE_DIR "/python/markova/models"));
  const unsigned choice = choice_from(bytes);
  const std::size_t split = std::min(bytes.find('\f'), bytes.size());
  segment::Dictionary dictionary;
  dictionary.load_text(bytes.substr(0, split), "words", (choice & 1) != 0);
  const std::u32string text = text::decoded(bytes.substr(split));
  segment::Request request{
      .dictionary = &dictionary, .new_words = (choice & 2) == 0, .confidence = (choice & 4) != 0};
  std::size_t end = 0;
  for (const segment::Token& word : segmenter.cut(text, request).words)
    hold(word.begin == std::exchange(end, word.end) && word.end > word.begin);
  hold(end == text.size());
  request.confidence = false;
  request.mode = (choice & 8) != 0 ? segment::Mode::search : segment::Mode::all;
  hold(std::ranges::is_sorted(segmenter.cut(text, request).words, {}, &segment::Token::begin));
}

void read_series(std::string_view bytes) {
  const unsigned choice = choice_from(bytes);
  corpus::SeriesOptions options{.id = (choice & 1) != 0 ? "id" : "",
                                .labels = (choice & 2) != 0 ? "1" : "",
                                .symbols = (choice & 4) != 0};
  if ((choice & 8) != 0) options.columns = {"x", "2"};
  const auto series = corpus::Series::read(file_of(bytes), options);
  hold(series.values.size() == series.width * series.lines.size());
}

void read_uai(std::string_view bytes) {
  const unsigned choice = choice_from(bytes) % 3;
  if (choice == 0) std::ignore = mrf::network_text(mrf::read_network(file_of(bytes)));
  if (choice == 1) std::ignore = mrf::read_evidence(file_of(bytes), mrf::Field({2, 3, 2}).shape());
  if (choice == 2) std::ignore = mrf::read_result(file_of(bytes));
}

/// Inflating in pieces gives what inflating at once does.
void read_gzip(std::string_view bytes) {
  const std::string gzip = choice_from(bytes) % 2 == 0 ? store::gzipped(bytes) : std::string(bytes);
  corpus::Source source(file_of(gzip));
  std::string whole, piece(2 + bytes.size() % 61, '\0');
  while (const std::size_t count = source.read(piece)) whole.append(piece, 0, count);
  hold(whole == store::read_file(file_of(gzip)).view);
}

/// With the checksum of the first size made right.
void read_checkpoint(std::string_view bytes) {
  std::string sealed(bytes);
  if (sealed.size() >= 16) {
    const std::uint64_t checksum = Digest()(std::as_bytes(std::span(sealed).first(8))).value();
    std::memcpy(&sealed[8], &checksum, 8);
  }
  std::vector<float> weights;
  std::string name;
  double objective = 0;
  Archive(file_of(sealed), true)(weights, name, objective);
}

}  // namespace

void run(std::string_view target, std::string_view bytes) {
  static const std::map<std::string_view, void (*)(std::string_view)> targets = {
      {"columns", read_corpus<Format::columns>},
      {"conllu", read_corpus<Format::conllu>},
      {"crfsuite", read_corpus<Format::crfsuite>},
      {"segmented", read_corpus<Format::segmented>},
      {"word-tag", read_corpus<Format::word_tag>},
      {"jsonl", read_corpus<Format::jsonl>},
      {"templates", read_templates},
      {"model", read_model},
      {"crfsuite-model", read_foreign<interop::Format::crfsuite>},
      {"crfpp-model", read_foreign<interop::Format::crfpp>},
      {"crfpp-text", read_foreign<interop::Format::crfpp_text>},
      {"wapiti-model", read_foreign<interop::Format::wapiti>},
      {"dictionary", segment_text},
      {"series", read_series},
      {"lexicon", [](std::string_view text) { std::ignore = speech::read_lexicon(file_of(text)); }},
      {"uai", read_uai},
      {"gzip", read_gzip},
      {"checkpoint", read_checkpoint},
  };
  try {
    targets.at(target)(bytes);
  } catch (const Error&) {
    return;
  }
}

}  // namespace markova::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const target = std::getenv("MARKOVA_FUZZ");
  markova::fuzz::run(target != nullptr ? target : "columns",
                     {reinterpret_cast<const char*>(data), size});
  return 0;
}
