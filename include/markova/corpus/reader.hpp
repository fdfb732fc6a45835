#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "markova/corpus/batch.hpp"

namespace markova::corpus {

enum class Format { columns, conllu, crfsuite, segmented, word_tag, jsonl };

/// The names that `--format` takes, in the order of the enumeration.
[[nodiscard]] const std::vector<std::string>& format_names();
[[nodiscard]] Format format_named(std::string_view name);

struct ReadOptions {
  /// Unset: by the file's name (.conllu, .crfsuite or .jsonl, with or without .gz), else
  /// `usual_format`.
  std::optional<Format> format;
  Format usual_format = Format::columns;
  std::string encoding = "UTF-8";
  /// Whether the last column of a column file is split off as the label. The other formats fill
  /// `Batch::labels` whenever the file has them, and insist on them only if this is set.
  bool labelled = true;
  /// Whether the label ? stands for any label, and A|B for either.
  bool partial = false;
  /// Whether the data is wanted for segmentation: words then come as characters with the labels B,
  /// M, E and S, and the first lines decide between the formats that the file's name leaves open.
  bool characters = false;
  /// Whether word-tag data gets a second column, with its bracketed compounds as B-nt, I-nt and O.
  bool compounds = false;
  /// The CoNLL-U fields to read, by name; the last is the label. Any others than these are also the
  /// keys of JSON Lines.
  std::vector<std::string> fields = {"form", "upos"};
};

/// Streams a data file as batches of whole sequences. Only `read` touches the file, so that
/// threads can share the parsing.
class Reader {
 public:
  /// Opens `path` ("-" is standard input), gzipped or not.
  explicit Reader(const std::string& path, const ReadOptions& options = {});
  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;
  ~Reader();

  [[nodiscard]] Format format() const;

  /// Clears `batch` and puts the text of the next whole sequences in it; false at the end.
  /// From a pipe it returns the sequences that have arrived, without waiting for more.
  bool read(Batch& batch);

  /// Splits the text that `read` left in `batch`. Safe beside `read` and other calls of `parse`.
  /// A batch may turn out to hold no sequence.
  void parse(Batch& batch) const;

  bool next(Batch& batch) {
    if (!read(batch)) return false;
    parse(batch);
    return true;
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace markova::corpus
