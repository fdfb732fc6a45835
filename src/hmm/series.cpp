#include "markova/hmm/series.hpp"

#include <fmt/core.h>

#include <cmath>

#include "markova/base/error.hpp"

namespace markova::hmm {

Data data_of(const corpus::Series& series) {
  return {.frames = {series.values.data(), series.lines.size(), series.width},
          .lengths = series.lengths,
          .place = [&series](std::size_t t) {
            return fmt::format("{}:{}", series.file, series.lines[t]);
          }};
}

Alphabet::Alphabet(const std::vector<std::string>& symbols) {
  for (const std::string& symbol : symbols) numbers_.emplace(symbol, numbers_.size());
}

void Alphabet::renumber(corpus::Series& series) const {
  for (std::size_t t = 0; !numbers_.empty() && t < series.values.size(); ++t) {
    if (std::isnan(series.values[t])) continue;
    const std::string& symbol = series.symbols[static_cast<std::size_t>(series.values[t])];
    const auto known = numbers_.find(symbol);
    if (known == numbers_.end())
      throw InputError({series.file, series.lines[t],
                        fmt::format("the model has no symbol '{}'", symbol), "write NA for it"});
    series.values[t] = known->second;
  }
}

StatePath known_states(const corpus::Series& series, std::vector<std::string>& names) {
  std::map<std::string, std::int64_t> numbers;
  for (const std::string& name : names) numbers.emplace(name, numbers.size());
  for (const std::string& name : series.label_names) {
    if (numbers.emplace(name, names.size()).second) names.push_back(name);
  }
  StatePath states;
  for (const std::string& label : series.labels)
    states.push_back(label.empty() ? -1 : numbers.at(label));
  return states;
}

}  // namespace markova::hmm
