#pragma once

#include "cli/arguments.hpp"
#include "markova/mrf/uai.hpp"
#include "store/container.hpp"

// What the subcommands of `markova mrf` share.

namespace markova::cli {

/// A job on a network.
struct NetworkJob {
  std::string network;
  bool json = false;

  void show(const store::Json& object, const std::string& text) const {
    print(json ? object.dump() + "\n" : text);
  }
};

/// With the arguments that every such subcommand has.
class NetworkArguments : public Arguments {
 public:
  template <class Job, class Run>
  NetworkArguments(CLI::App& mrf, const char* name, const char* help,
                   const std::shared_ptr<Job>& job, Run run)
      : Arguments(mrf, name, help, job, run), job_(*job) {
    file("NETWORK", job_.network, "A UAI file; its variables are numbered from 0")->required();
  }

  void json() const { flag("--json", job_.json, "Print a JSON object"); }
  CLI::Option* variables(const char* name, mrf::Variables& set, const std::string& help) const;

 private:
  NetworkJob& job_;
};

void add_mrf_graphs(CLI::App& mrf);
void add_mrf_inference(CLI::App& mrf);
void add_mrf_learning(CLI::App& mrf);

}  // namespace markova::cli
