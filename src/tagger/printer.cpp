#include "tagger/printer.hpp"

#include <array>

namespace markova::tagger {
namespace {

void put(Buffer<char>& text, std::string_view piece, char after) {
  const std::size_t at = text.size();
  text.resize(at + piece.size() + 1);
  *std::ranges::copy(piece, text.data() + at).out = after;
}

/// With six decimals. General formatting would take longer than computing it.
void put(Buffer<char>& text, float probability, char after) {
  std::array<char, 8> digits{0, '.'};
  auto millionths = static_cast<unsigned>(std::clamp(probability, 0.0F, 1.0F) * 1e6 +
                                          0.5);  // NOLINT(bugprone-incorrect-roundings)
  for (std::size_t i = 7; i > 1; --i, millionths /= 10) digits[i] = '0' + millionths % 10;
  digits[0] = '0' + millionths;
  put(text, {digits.data(), digits.size()}, after);
}

}  // namespace

Printer::Printer(const Model& model, const OutputOptions& options, bool with_truth)
    : labels_(model.labels()), options_(options), with_truth_(with_truth) {
  if (options.output != Output::words) return;
  if (options.probabilities != Probabilities::none) {
    throw Error("words are written without marginals; choose --output columns");
  }
  const std::vector<std::string_view> names(labels_.begin(), labels_.end());
  if (labels::kind_of(names) != labels::Kind::words) {
    throw Error(
        "the model's labels do not mark words, as B, M, E and S do; choose --output columns");
  }
  for (const std::string_view name : names) tags_.push_back(*labels::parse_tag(name));
}

void Printer::print(const corpus::Batch& batch, const Tagging& tagging, Buffer<char>& text) const {
  text.clear();
  for (std::size_t s = 0; s < batch.sequences(); ++s) {
    if (options_.output == Output::words) {
      print_words(batch, tagging, s, text);
    } else {
      print_rows(batch, tagging, s, text);
    }
    text.push_back('\n');
  }
}

void Printer::print_rows(const corpus::Batch& batch, const Tagging& tagging, std::size_t sequence,
                         Buffer<char>& text) const {
  for (std::size_t t = batch.first_token[sequence]; t < batch.first_token[sequence + 1]; ++t) {
    if (options_.output == Output::columns) {
      for (std::size_t c = 0; c < batch.columns; ++c) put(text, batch.column(t, c), '\t');
      if (with_truth_ && !batch.labels.empty()) put(text, batch.view(batch.labels[t]), '\t');
    }
    put(text, labels_[tagging.labels[t]], '\t');
    if (options_.probabilities != Probabilities::none) {
      put(text, tagging.marginals[t][tagging.labels[t]], '\t');
    }
    if (options_.probabilities == Probabilities::of_all_labels) {
      for (std::size_t j = 0; j < labels_.size(); ++j) {
        put(text, labels_[j], '/');
        put(text, tagging.marginals[t][j], '\t');
      }
    }
    text.back() = '\n';
  }
}

void Printer::print_words(const corpus::Batch& batch, const Tagging& tagging, std::size_t sequence,
                          Buffer<char>& text) const {
  const std::size_t first = batch.first_token[sequence];
  std::vector<labels::Tag> tags(batch.first_token[sequence + 1] - first);
  if (tags.empty()) return;
  if (batch.columns == 0) {
    throw batch.error_at(first, "the data has no column to make words of",
                         "choose --output labels");
  }
  for (std::size_t t = 0; t < tags.size(); ++t) tags[t] = tags_[tagging.labels[first + t]];
  std::vector<labels::Span> words;
  labels::find_spans(tags, words);
  for (const labels::Span& word : words) {
    for (std::size_t t = word.begin; t < word.end; ++t) append(text, batch.column(first + t, 0));
    text.push_back(' ');
  }
  text.pop_back();
}

}  // namespace markova::tagger
