#include "tagger/printer.hpp"

#include <fmt/core.h>

#include <cmath>

#include "tagger/state.hpp"
#include "text/decimals.hpp"

namespace markova::tagger {
namespace {

void put(Buffer<char>& text, std::string_view piece, char after) {
  const std::size_t at = text.size();
  text.resize(at + piece.size() + 1);
  *std::ranges::copy(piece, text.data() + at).out = after;
}

void put(Buffer<char>& text, float probability, char after) {
  const auto digits = text::six_decimals(probability);
  put(text, {digits.data(), digits.size()}, after);
}

}  // namespace

Printer::Printer(Tagger tagger, const OutputOptions& options, bool with_truth)
    : tagger_(std::move(tagger)),
      labels_(tagger_.model().labels()),
      options_(options),
      with_truth_(with_truth) {
  const bool decodes = tagger_.options().decoder != chain::Decoder::viterbi;
  if ((options.n_best > 0) + (options.samples > 0) + decodes > 1) {
    throw Error("--nbest, --sample and --decoder each choose the paths; give one");
  }
  if (options.output != Output::words) return;
  if (options.probabilities != Probabilities::none) {
    throw Error("words are written without marginals; choose --output columns");
  }
  if (labels::kind_of(std::vector<std::string_view>(labels_.begin(), labels_.end())) !=
      labels::Kind::words) {
    throw Error(
        "the model's labels do not mark words, as B, M, E and S do; choose --output columns");
  }
}

void Printer::print(const corpus::Batch& batch) {
  text_.clear();
  const bool with_marginals = options_.probabilities != Probabilities::none;
  if (options_.output == Output::jsonl || options_.n_best > 0 || options_.samples > 0 ||
      (options_.output == Output::crfpp && with_marginals)) {
    for (std::size_t s = 0; s < batch.sequences(); ++s)
      at_sequence(batch, s, [&] { print_paths(batch, s); });
    return;
  }
  tagger_.tag(batch, tagging_, with_marginals);
  for (std::size_t s = 0; s < batch.sequences(); ++s) {
    const std::size_t first = batch.first_token[s];
    const std::size_t last = batch.first_token[s + 1];
    print_path(batch, s, std::span(tagging_.labels).subspan(first, last - first),
               with_marginals ? tagging_.marginals.view().slice(first, last) : Rows<float>());
  }
}

void Printer::print_paths(const corpus::Batch& batch, std::size_t sequence) {
  auto& distribution = tagger_.distribution(batch, sequence);
  // The line number makes a sequence's samples its own, however the input arrives.
  const std::uint64_t line =
      batch.lines.empty()
          ? sequence
          : batch.lines[std::min<std::size_t>(batch.first_token[sequence], batch.lines.size() - 1)];
  const std::vector<chain::Path> paths =
      options_.n_best > 0    ? distribution.n_best(options_.n_best)
      : options_.samples > 0 ? distribution.sample(options_.samples, options_.seed << 32 ^ line)
                             : std::vector{distribution.decode(tagger_.options().decoder)};
  if (options_.output == Output::jsonl) {
    put(text_, json_line(batch, sequence, distribution, paths, options_), '\n');
    return;
  }
  const auto marginals = options_.probabilities != Probabilities::none ? distribution.marginals()
                                                                       : Rows<const float>();
  for (std::size_t rank = 0; rank < paths.size(); ++rank) {
    put(text_, "#", ' ');
    if (options_.n_best > 0 || options_.samples > 0)
      put(text_, std::to_string(rank), distribution.has_probabilities() ? ' ' : '\n');
    if (distribution.has_probabilities()) {
      put(text_, static_cast<float>(std::exp(paths[rank].score - distribution.log_partition())),
          '\n');
    }
    print_path(batch, sequence, paths[rank].labels, marginals);
  }
}

void Printer::print_path(const corpus::Batch& batch, std::size_t sequence,
                         std::span<const Label> path, Rows<const float> marginals) {
  const std::size_t first = batch.first_token[sequence];
  if (options_.output == Output::words) return print_words(batch, first, path);
  const char before_marginal = options_.output == Output::crfpp ? '/' : '\t';
  for (std::size_t t = 0; t < path.size(); ++t) {
    if (options_.output != Output::labels) {
      for (std::size_t c = 0; c < batch.columns; ++c) put(text_, batch.column(first + t, c), '\t');
      if (with_truth_ && !batch.labels.empty())
        put(text_, batch.view(batch.labels[first + t]), '\t');
    }
    put(text_, labels_[path[t]], before_marginal);
    if (options_.probabilities != Probabilities::none) put(text_, marginals[t][path[t]], '\t');
    if (options_.probabilities == Probabilities::of_all_labels) {
      for (std::size_t j = 0; j < labels_.size(); ++j) {
        put(text_, labels_[j], '/');
        put(text_, marginals[t][j], '\t');
      }
    }
    text_.back() = '\n';
  }
  text_.push_back('\n');
}

void Printer::print_words(const corpus::Batch& batch, std::size_t first,
                          std::span<const Label> path) {
  if (batch.columns == 0 && !path.empty()) {
    throw batch.error_at(first, "the data has no column to make words of",
                         "choose --output labels");
  }
  for (const labels::Span& word : tagger_.model().state().scoring->rules.spans_of(path)) {
    if (word.begin > 0) text_.push_back(' ');
    for (std::size_t t = word.begin; t < word.end; ++t) append(text_, batch.column(first + t, 0));
  }
  text_.push_back('\n');
}

}  // namespace markova::tagger
