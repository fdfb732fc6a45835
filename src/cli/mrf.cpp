#include "cli/mrf.hpp"

#include "cli/commands.hpp"
#include "corpus/table.hpp"

namespace markova::cli {

CLI::Option* NetworkArguments::variables(const char* name, mrf::Variables& set,
                                         const std::string& help) const {
  const auto read = [&set, name](const std::string& text) {
    for (std::string& number : corpus::cells_of(text, ',')) {
      std::string fault = decimal()(number);
      if (fault.empty() && number.size() > 9) fault = "there is no variable " + number;
      if (!fault.empty()) throw CLI::ValidationError(name, fault);
      set.push_back(static_cast<mrf::Variable>(std::stoul(number)));
    }
  };
  return command.add_option_function<std::string>(name, read, help + ", such as 0,3")
      ->type_name(*name == '-' ? "LIST" : "");
}

void add_mrf(CLI::App& app) {
  CLI::App& mrf = *app.add_subcommand("mrf", "Markov random fields")->require_subcommand(1);
  add_mrf_inference(mrf);
  add_mrf_graphs(mrf);
  add_mrf_learning(mrf);
}

}  // namespace markova::cli
