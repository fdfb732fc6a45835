// A hidden Markov model's place in the model file (docs/model-file.md).
#include "markova/base/error.hpp"
#include "markova/hmm/model.hpp"
#include "store/container.hpp"

namespace markova::hmm {

store::Bytes Saved::bytes() const {
  const Parameters all = model.parameters();
  store::Packer packer;
  for (const auto& [name, values] : all) packer.add(name, values);
  return packer.pack({{"kind", "signal-hmm"},
                      {"emission", family.name},
                      {"states", family.states},
                      {"width", family.width},
                      {"mixtures", family.mixtures},
                      {"covariance", family.covariance},
                      {"tied_across_states", family.tied_across_states},
                      {"trials", family.trials},
                      {"columns", columns},
                      {"symbols", symbols},
                      {"state_names", state_names}});
}

Saved Saved::from(store::Bytes bytes, std::string origin) {
  const store::Container file(std::move(bytes), std::move(origin));
  file.require_kind("signal-hmm");

  try {
    const store::Json& json = file.description();
    const Family family{json.at("emission"), json.at("states"),     json.at("width"),
                        json.at("mixtures"), json.at("covariance"), json.at("tied_across_states"),
                        json.at("trials")};
    const auto blank = family.emission();
    Parameters values = blank->parameters();
    for (auto& [name, numbers] : values) numbers = file.copy_of<double>(name);
    Saved saved{
        family,
        {{file.copy_of<double>("start"), file.copy_of<double>("transitions")}, blank->with(values)},
        json.at("columns"),
        json.at("symbols"),
        json.at("state_names")};
    const auto fits = [](const auto& names, std::size_t count) {
      return names.empty() || names.size() == count;
    };
    file.require(saved.model.states() == family.states && fits(saved.columns, blank->columns()) &&
                     fits(saved.symbols, family.width) && fits(saved.state_names, family.states),
                 "names");
    return saved;
  } catch (const store::Json::exception&) {
    file.require(false, "description");
    throw;
  }
}

}  // namespace markova::hmm
