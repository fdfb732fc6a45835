// markova mrf learn
#include "cli/mrf.hpp"
#include "markova/mrf/learning.hpp"
#include "markova/mrf/samples.hpp"

namespace markova::cli {
namespace {

struct Learn : NetworkJob {
  std::string samples, output;
  corpus::SeriesOptions table;
  mrf::Variables given;
  mrf::LearnOptions options;
  OptionFlags flags;
  bool quiet = false;

  void run() {
    check_output(output, {network, samples});
    const mrf::Shape shape = mrf::read_network(network).shape();
    options.threads = flags.over().threads;
    const auto [field, outcome] =
        learn_given(shape, read_samples(samples, table, shape), given, options);
    store::write_file(output, network_text(field));
    if (!quiet) {
      fmt::print(stderr, "objective {:.4f} after {} iterations: {}\n", outcome.objective,
                 outcome.iterations, describe(outcome.stop));
    }
    show({{"objective", outcome.objective},
          {"iterations", outcome.iterations},
          {"converged", outcome.stop == optim::Stop::converged}},
         "");
  }
};

}  // namespace

void add_mrf_learning(CLI::App& mrf) {
  const auto job = std::make_shared<Learn>();
  const NetworkArguments add(mrf, "learn", "Fit the network's tables to complete samples", job,
                             &Learn::run);
  add.file("SAMPLES", job->samples, "A state of each variable on each line")->required();
  add.file("-o,--output", job->output, "Where to save the fitted network")->required();
  add.variables("--given", job->given, "Fit the distribution of the others given these");
  add.list("--columns", job->table.columns, "The samples' columns, by name or by number from 1");
  add.setting("--encoding", job->table.encoding, "That of the samples");
  add.setting("--c1", job->options.c1, "The L1 penalty");
  add.setting("--c2", job->options.c2, "The L2 penalty");
  add.setting("--max-iterations", job->options.max_iterations, "Of L-BFGS");
  add.setting("--tolerance", job->options.tolerance, "The share that ten iterations must gain");
  add.threads(job->flags);
  add.json();
  add.flag("-q,--quiet", job->quiet, "Print no remarks");
}

}  // namespace markova::cli
