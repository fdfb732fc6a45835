// markova mrf: questions about a network's distribution under evidence.
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "cli/mrf.hpp"

namespace markova::cli {
namespace {

using namespace mrf;
using store::Json;

/// JSON has no infinity, so that of an impossible event or a hopeless cost becomes null.
Json log10_of(std::optional<double> log) { return log ? Json(*log / std::numbers::ln10) : Json(); }

Json json_of(const Answer& answer) {
  Json object = {{"task", name_of(answer.task)},
                 {"method", name_of(answer.method)},
                 {"approximate", answer.approximate},
                 {"log10_z", log10_of(answer.log_z)}};
  if (answer.approximate) object["iterations"] = answer.iterations;
  if (answer.converged) object["converged"] = *answer.converged;
  if (answer.spread) object["spread"] = *answer.spread;
  if (answer.task == Task::marginals) object["marginals"] = answer.marginals;
  if (answer.task == Task::best) {
    object["assignment"] = answer.assignment;
    object["log10_score"] = log10_of(answer.score);
  }
  return object;
}

struct Inference : NetworkJob {
  InferOptions options;
  std::string evidence_file, task = "mar", method = name_of(options.method);
  OptionFlags flags;
  std::size_t count = 1;
  bool quiet = false;

  [[nodiscard]] std::vector<Evidence> evidence(const Field& field) const {
    return evidence_file.empty() ? std::vector<Evidence>(1)
                                 : read_evidence(evidence_file, field.shape());
  }
  [[nodiscard]] Evidence one_evidence(const Field& field) const {
    std::vector<Evidence> cases = evidence(field);
    if (cases.size() > 1)
      throw InputError({evidence_file, 0, "there are several sets of evidence", "give one"});
    return std::move(cases[0]);
  }
  [[nodiscard]] InferOptions infer_options() const {
    InferOptions chosen = options;
    chosen.method = method_named(method);
    chosen.threads = flags.over().threads;
    return chosen;
  }

  void condition() {
    const Field field = read_network(network);
    print(network_text(field.given(one_evidence(field))));
  }

  void cost() {
    const Field field = read_network(network);
    const auto [width, largest, entries, bytes] =
        mrf::cost(field, one_evidence(field), task_named(task));
    show({{"width", width}, {"largest", largest}, {"entries", entries}, {"bytes", bytes}},
         fmt::format("width\t{}\nlargest\t{}\nentries\t{}\nbytes\t{}\n", width, largest, entries,
                     bytes));
  }
  void infer() {
    const Field field = read_network(network);
    std::vector<Answer> answers;
    for (const Evidence& observed : evidence(field)) {
      const Answer& answer =
          answers.emplace_back(mrf::infer(field, observed, task_named(task), infer_options()));
      if (answer.approximate && !quiet) fmt::print(stderr, "markova: {}\n", answer.caveat());
      if (json) print(json_of(answer).dump() + "\n");
    }
    if (!json) print(result_text(answers));
  }
  void probability() {
    const Field field = read_network(network);
    for (const Evidence& event : evidence(field)) {
      const double log_p = log_probability(field, event, infer_options());
      show({{"probability", std::exp(log_p)}, {"log10_probability", log10_of(log_p)}},
           fmt::format("{:.12g}\t{:.12g}\n", std::exp(log_p), log_p / std::numbers::ln10));
    }
  }
  void sample() {
    const Field field = read_network(network);
    const InferOptions chosen = infer_options();
    const std::vector<State> states = mrf::sample(field, one_evidence(field), count, chosen);
    if (chosen.method != Method::exact && !quiet)
      fmt::print(stderr, "markova: approximate: successive sweeps of Gibbs sampling\n");
    std::string text;
    const std::size_t width = field.shape().variables();
    for (std::size_t at = 0; at < states.size(); at += width)
      text += fmt::format("{}\n", fmt::join(std::span(states).subspan(at, width), " "));
    print(text);
  }
};

}  // namespace

void add_mrf_inference(CLI::App& mrf) {
  const auto job = std::make_shared<Inference>();
  InferOptions& options = job->options;
  const auto add = [&](const char* name, const char* help, auto run, bool needs_evidence) {
    const NetworkArguments arguments(mrf, name, help, job, run);
    arguments.file("--evidence", job->evidence_file, "A UAI evidence file")
        ->required(needs_evidence);
    return arguments;
  };
  const auto infer =
      add("infer", "Find log10 Z, the marginals or the best assignment", &Inference::infer, false);
  const auto cost = add("cost", "Print what exact inference would take", &Inference::cost, false);
  const auto probability = add("probability", "Print that of the evidence, and its log10",
                               &Inference::probability, true);
  const auto sample = add("sample", "Print random assignments", &Inference::sample, false);
  add("condition", "Print the network of the variables that are not observed",
      &Inference::condition, true);

  for (const auto* each : {&infer, &cost})
    each->setting("--task", job->task,
                  "pr for Z, mar for the marginals, or map for the best assignment");
  infer.setting("--method", job->method, "exact; or the approximate loopy and gibbs");
  infer.setting("--max-iterations", options.max_iterations, "For loopy");
  infer.setting("--tolerance", options.tolerance,
                "Loopy has converged when no log message moves more");
  infer.setting("--damping", options.damping, "The share of its old message that loopy keeps");
  infer.setting("--sweeps", options.sweeps, "Those that each Gibbs chain keeps");
  sample.setting("-n,--count", job->count, "How many");
  sample.setting("--method", job->method, "exact, or the approximate gibbs");
  for (const auto* each : {&infer, &sample}) {
    each->setting("--chains", options.chains, "For Gibbs sampling");
    each->setting("--burn-in", options.burn_in, "The sweeps that each Gibbs chain drops");
    each->setting("--seed", options.seed, "For sampling");
    each->flag("-q,--quiet", job->quiet, "Print no remarks");
  }
  for (const auto* each : {&infer, &probability, &sample}) each->threads(job->flags);
  for (const auto* each : {&infer, &cost, &probability}) each->json();
}

}  // namespace markova::cli
