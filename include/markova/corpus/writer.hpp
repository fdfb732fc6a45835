#pragma once

#include "markova/corpus/reader.hpp"

namespace markova::corpus {

/// Appends a batch to `text`, which holds the file so far, so that a `Reader` gets it back. What
/// the format cannot hold is an InputError at the token. Only `segmented` drops anything: all but
/// words. `fields` are those of CoNLL-U that the columns and the label fill.
void write(const Batch& batch, Format format, const std::vector<std::string>& fields,
           std::string& text);

}  // namespace markova::corpus
