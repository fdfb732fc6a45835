#include "markova/mrf/samples.hpp"

#include <fmt/core.h>

#include <cmath>

#include "markova/base/error.hpp"

namespace markova::mrf {

std::vector<State> read_samples(const std::string& path, const corpus::SeriesOptions& options,
                                const Shape& shape) {
  const corpus::Series table = corpus::Series::read(path, options);
  const std::size_t width =
      table.lines.front() == table.lines.back() ? table.values.size() : table.width;
  if (width != shape.variables()) {
    throw InputError({table.file, table.lines[0],
                      fmt::format("expected {} columns, found {}", shape.variables(), width),
                      "give one for each variable, in order, or choose them with --columns"});
  }
  std::vector<State> samples;
  for (const double value : table.values) {
    const std::size_t v = samples.size() % width;
    if (!(value >= 0 && value < shape.states()[v]) || value != std::floor(value)) {
      throw InputError({table.file, table.lines[samples.size() / table.width],
                        std::isnan(value) ? fmt::format("variable {} is missing", v)
                                          : fmt::format("variable {} has no state {}", v, value),
                        fmt::format("give a whole number from 0 to {}", shape.states()[v] - 1)});
    }
    samples.push_back(static_cast<State>(value));
  }
  return samples;
}

}  // namespace markova::mrf
