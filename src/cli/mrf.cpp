#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "corpus/choice.hpp"
#include "corpus/table.hpp"
#include "markova/base/error.hpp"
#include "markova/corpus/series.hpp"
#include "markova/mrf/factorisation.hpp"
#include "markova/mrf/learning.hpp"
#include "markova/mrf/uai.hpp"
#include "store/container.hpp"

namespace markova::cli {
namespace {

using namespace mrf;
using store::Json;

const std::vector<std::string> properties = {"pairwise", "local", "global"};

/// JSON has no infinity, so that of an impossible event or a hopeless cost becomes null.
Json log10_of(std::optional<double> log) { return log ? Json(*log / std::numbers::ln10) : Json(); }

Json json_of(const Independence& statement) {
  return {{"first", statement.first}, {"second", statement.second}, {"given", statement.given}};
}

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

struct Mrf {
  std::string network, evidence_file, other_file, output;
  std::string task = "mar", method = "exact", property = "pairwise";
  Independence sets;
  InferOptions options;
  LearnOptions learning;
  corpus::SeriesOptions table;
  OptionFlags flags;
  std::size_t count = 1;
  double tolerance = usual_independence_tolerance;
  bool all = false, json = false, quiet = false;

  [[nodiscard]] Graph graph() const { return read_network(network).shape().graph(); }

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

  void show(const Json& object, const std::string& text) const {
    print(json ? object.dump() + "\n" : text);
  }
  /// A list can be long, so only the wanted form is made.
  template <class Items, class AsJson, class AsText>
  void list(const char* key, const Items& items, AsJson as_json, AsText as_text) const {
    Json object = {{key, Json::array()}};
    std::string text;
    for (const auto& item : items) {
      if (json) {
        object[key].push_back(as_json(item));
      } else {
        text += as_text(item) + "\n";
      }
    }
    show(object, text);
  }
  static std::string line_of(const Variables& set) { return fmt::to_string(fmt::join(set, " ")); }

  void cliques() {
    list("cliques", all ? graph().cliques() : graph().maximal_cliques(), std::identity(), line_of);
  }
  void separated() {
    const bool apart = graph().separated(sets);
    show({{"separated", apart}}, apart ? "yes\n" : "no\n");
  }
  void blanket() {
    const Variables around = graph().blanket(sets.first);
    show({{"blanket", around}}, line_of(around) + "\n");
  }
  void independences() {
    const auto which = corpus::index_of_choice("property", property, properties);
    const Graph whole = graph();
    list(
        "independences", whole.independences(static_cast<Property>(which)),
        [](const Independence& statement) { return json_of(statement); },
        [&](const Independence& statement) { return whole.describe(statement); });
  }
  void dot() { print(graph().dot()); }
  void merge() { print(network_text(read_network(network).merged())); }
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

  void check() {
    const Graph other = read_network(other_file).shape().graph();
    const MarkovReport report = check_markov(read_network(network), other, tolerance);
    Json object = {{"positive", report.positive}};
    std::string text;
    for (std::size_t i = 0; i < properties.size(); ++i) {
      const std::optional<Independence>& violation = report.violations[i];
      object[properties[i]] = !violation;
      if (violation) object["violations"][properties[i]] = json_of(*violation);
      text += fmt::format("{}\t{}\n", properties[i],
                          violation ? "fails: " + other.describe(*violation) : "holds");
    }
    object["explanation"] = report.explanation;
    show(object, text + report.explanation + "\n");
  }
  void factorise() {
    const Graph other = read_network(other_file).shape().graph();
    print(network_text(mrf::factorise(read_network(network), other, tolerance)));
  }

  void learn() {
    check_output(output, {network, other_file});
    const Shape shape = read_network(network).shape();
    learning.threads = flags.over().threads;
    const auto [field, outcome] =
        mrf::learn(shape, read_samples(other_file, table, shape), learning);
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

/// Declares the subcommands, which share most of their arguments.
class Commands {
 public:
  explicit Commands(CLI::App& parent) : parent_(parent) {}

  void add_graphs() {
    with_json("cliques", "List the maximal cliques", &Mrf::cliques)
        .add_flag("--all", job_->all, "List every clique");
    with_json("separated", "Say whether a set of variables separates two others", &Mrf::separated);
    set("FIRST", job_->sets.first)->required();
    set("SECOND", job_->sets.second)->required();
    set("--given", job_->sets.given);
    with_json("blanket", "Print the Markov blanket of some variables", &Mrf::blanket);
    set("VARIABLES", job_->sets.first)->required();
    with_json("independences", "List what the graph implies", &Mrf::independences);
    option("--property", job_->property, "pairwise, local or global");
    add("dot", "Print the graph for Graphviz", &Mrf::dot);
    add("merge", "Print the network with one table for each maximal clique", &Mrf::merge);
    add("condition", "Print the network of the variables that are not observed", &Mrf::condition);
    evidence()->required();
  }

  void add_inference() {
    InferOptions& options = job_->options;
    with_json("infer", "Find log10 Z, the marginals or the best assignment", &Mrf::infer);
    evidence();
    option("--task", job_->task, "pr, mar or map");
    option("--method", job_->method, "exact; or the approximate loopy and gibbs");
    option("--max-iterations", options.max_iterations, "For loopy");
    option("--tolerance", options.tolerance, "Loopy has converged when no log message moves more");
    option("--damping", options.damping, "The share of its old message that loopy keeps");
    option("--sweeps", options.sweeps, "Those that each Gibbs chain keeps");
    sampling();
    with_json("cost", "Print what exact inference would take", &Mrf::cost);
    evidence();
    option("--task", job_->task, "pr, mar or map");
    with_json("probability", "Print that of an assignment, and its log10", &Mrf::probability);
    evidence()->required();
    threads();
    add("sample", "Print random assignments", &Mrf::sample);
    evidence();
    option("-n,--count", job_->count, "How many");
    option("--method", job_->method, "exact, or the approximate gibbs");
    sampling();
  }

  void add_learning() {
    with_json("check", "Test the distribution for a graph's Markov properties", &Mrf::check);
    against_graph();
    add("factorise", "Print the distribution as tables on a graph's cliques", &Mrf::factorise);
    against_graph();
    with_json("learn", "Fit the network's tables to complete samples", &Mrf::learn);
    file("SAMPLES", job_->other_file, "A state of each variable on each line")->required();
    file("-o,--output", job_->output, "Where to save the fitted network")->required();
    last_->add_option("--columns", job_->table.columns, "By name, or by number from 1")
        ->type_name("LIST")
        ->delimiter(',')
        ->allow_extra_args(false);
    option("--encoding", job_->table.encoding, "That of the samples");
    option("--c1", job_->learning.c1, "The L1 penalty");
    option("--c2", job_->learning.c2, "The L2 penalty");
    option("--max-iterations", job_->learning.max_iterations, "Of L-BFGS");
    option("--tolerance", job_->learning.tolerance, "The share that ten iterations must gain");
    threads();
    quiet();
  }

 private:
  CLI::App& add(const char* name, const char* help, void (Mrf::*run)()) {
    last_ = parent_.add_subcommand(name, help)->callback([job = job_, run] { (*job.*run)(); });
    file("NETWORK", job_->network, "A UAI file; its variables are numbered from 0")->required();
    return *last_;
  }
  CLI::App& with_json(const char* name, const char* help, void (Mrf::*run)()) {
    add(name, help, run).add_flag("--json", job_->json, "Print a JSON object");
    return *last_;
  }

  /// CLI11 would read -1 as a huge count, and 010 as 8.
  static CLI::Validator decimal() {
    const auto check = [](std::string& text) -> std::string {
      if (text.empty() || text.find_first_not_of("0123456789") != std::string::npos)
        return "'" + text + "' is not a whole number of 0 or more";
      text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
      return {};
    };
    return {check, ""};
  }
  template <class T>
  void option(const char* name, T& value, const char* help) {
    CLI::Option* added =
        last_->add_option(name, value, fmt::format("{} (default: {})", help, value))
            ->type_name(std::is_arithmetic_v<T> ? "NUMBER" : "NAME");
    if (std::is_integral_v<T>) added->transform(decimal());
  }
  CLI::Option* file(const char* name, std::string& path, const char* help) {
    return last_->add_option(name, path, help)->type_name(*name == '-' ? "FILE" : "");
  }
  CLI::Option* set(const char* name, Variables& variables) {
    const auto read = [&variables, name](const std::string& list) {
      for (std::string& number : corpus::cells_of(list, ',')) {
        std::string fault = decimal()(number);
        if (fault.empty() && number.size() > 9) fault = "there is no variable " + number;
        if (!fault.empty()) throw CLI::ValidationError(name, fault);
        variables.push_back(static_cast<Variable>(std::stoul(number)));
      }
    };
    return last_->add_option_function<std::string>(name, read, "Variables, such as 0,3")
        ->type_name(*name == '-' ? "LIST" : "");
  }
  CLI::Option* evidence() { return file("--evidence", job_->evidence_file, "A UAI evidence file"); }
  void threads() { job_->flags.declare(*last_, loglinear::option_named("threads")); }
  void quiet() { last_->add_flag("-q,--quiet", job_->quiet, "Print no remarks"); }
  void sampling() {
    option("--chains", job_->options.chains, "For Gibbs sampling");
    option("--burn-in", job_->options.burn_in, "The sweeps that each Gibbs chain drops");
    option("--seed", job_->options.seed, "For sampling");
    threads();
    quiet();
  }
  void against_graph() {
    file("--graph", job_->other_file, "A UAI network whose graph is meant")->required();
    option("--tolerance", job_->tolerance, "How far a log odds ratio may be from 0");
  }

  CLI::App& parent_;
  CLI::App* last_ = nullptr;
  std::shared_ptr<Mrf> job_ = std::make_shared<Mrf>();
};

}  // namespace

void add_mrf(CLI::App& app) {
  Commands commands(*app.add_subcommand("mrf", "Markov random fields")->require_subcommand(1));
  commands.add_graphs();
  commands.add_inference();
  commands.add_learning();
}

}  // namespace markova::cli
