#include "hmm/parameters.hpp"

#include <fmt/core.h>

#include <cmath>

#include "markova/base/error.hpp"

namespace markova::hmm {

Parameters merged(const Parameters& own, const Parameters& changed) {
  for (const auto& [name, values] : changed) {
    if (!own.contains(name)) throw Error(fmt::format("the model has no parameter '{}'", name));
    if (const std::size_t size = own.at(name).size(); size != values.size())
      throw Error(fmt::format("{} must have {} numbers, not {}", name, size, values.size()));
    if (!std::ranges::all_of(values, [](double x) { return std::isfinite(x); }))
      throw Error(name + " must be finite");
  }
  Parameters all = changed;
  for (const auto& [name, values] : own) all.try_emplace(name, values);
  return all;
}

Parameters take_chain_parameters(Parameters& all) {
  Parameters taken;
  for (const char* name : {"start", "transitions"}) taken.insert(all.extract(name));
  return taken;
}

MarkovChain chain_with(const MarkovChain& chain, const Parameters& changed) {
  if (changed.empty()) return chain;
  Parameters all =
      merged({{"start", chain.start()}, {"transitions", chain.transitions()}}, changed);
  return {std::move(all["start"]), std::move(all["transitions"])};
}

}  // namespace markova::hmm
