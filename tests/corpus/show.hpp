#pragma once

#include <fmt/format.h>

#include <string>

#include "markova/corpus/reader.hpp"
#include "support/files.hpp"

namespace markova::corpus {

/// Each token as "[cell,cell=value>label]", and each sequence on a line with any "*weight".
inline std::string show(const Batch& batch) {
  std::string text;
  for (std::size_t s = 0; s < batch.sequences(); ++s) {
    for (std::size_t t = batch.first_token[s]; t < batch.first_token[s + 1]; ++t) {
      text += '[';
      for (std::size_t c = batch.first_cell[t]; c < batch.first_cell[t + 1]; ++c) {
        if (c > batch.first_cell[t]) text += ',';
        text += batch.view(batch.cells[c]);
        if (!batch.values.empty() && batch.values.at(c) != 1)
          text += fmt::format("={}", batch.values[c]);
      }
      if (!batch.labels.empty()) text += fmt::format(">{}", batch.view(batch.labels.at(t)));
      text += ']';
    }
    text += batch.weights[s] == 1 ? "\n" : fmt::format("*{}\n", batch.weights[s]);
  }
  return text;
}

/// What a file named "data" with these bytes is read as, or else the InputError's message.
inline std::string read_as(std::string_view bytes, const ReadOptions& options = {}) {
  const test::TempDir dir;
  try {
    Reader reader(dir.write("data", bytes), options);
    std::string text;
    for (Batch batch; reader.next(batch);) text += show(batch);
    return text;
  } catch (const InputError& error) {
    return std::string(error.what()).substr(dir.path().size());
  }
}

}  // namespace markova::corpus
