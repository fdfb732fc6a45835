#pragma once

#include <string>
#include <vector>

#include "markova/corpus/series.hpp"
#include "markova/mrf/field.hpp"

namespace markova::mrf {

/// [sample, variable], from a table with a column for each variable.
[[nodiscard]] std::vector<State> read_samples(const std::string& path,
                                              const corpus::SeriesOptions& options,
                                              const Shape& shape);

}  // namespace markova::mrf
