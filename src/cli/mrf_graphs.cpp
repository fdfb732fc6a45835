// markova mrf: a network's graph, and whether a distribution has a graph's Markov properties.
#include <fmt/format.h>

#include "cli/mrf.hpp"
#include "markova/mrf/factorisation.hpp"

namespace markova::cli {
namespace {

using namespace mrf;
using store::Json;

Json json_of(const Independence& statement) {
  return {{"first", statement.first}, {"second", statement.second}, {"given", statement.given}};
}

std::string line_of(const Variables& set) { return fmt::to_string(fmt::join(set, " ")); }

Graph graph_of(const std::string& path) { return read_network(path).shape().graph(); }

struct Graphs : NetworkJob {
  std::string other, property = "pairwise";
  Independence sets;
  double tolerance = usual_independence_tolerance;
  bool all = false;

  [[nodiscard]] Graph graph() const { return graph_of(network); }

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
    const Graph whole = graph();
    list(
        "independences", whole.independences(property_named(property)),
        [](const Independence& statement) { return json_of(statement); },
        [&](const Independence& statement) { return whole.describe(statement); });
  }
  void dot() { print(graph().dot()); }
  void merge() { print(network_text(read_network(network).merged())); }

  void check() {
    const Graph meant = graph_of(other);
    const MarkovReport report = check_markov(read_network(network), meant, tolerance);
    Json object = {{"positive", report.positive}};
    std::string text;
    for (std::size_t i = 0; i < property_names.size(); ++i) {
      const std::optional<Independence>& violation = report.violations[i];
      object[property_names.at(i)] = !violation;
      if (violation) object["violations"][property_names.at(i)] = json_of(*violation);
      text += fmt::format("{}\t{}\n", property_names.at(i),
                          violation ? "fails: " + meant.describe(*violation) : "holds");
    }
    object["explanation"] = report.explanation;
    show(object, text + report.explanation + "\n");
  }
  void factorise() {
    const Graph meant = graph_of(other);
    print(network_text(mrf::factorise(read_network(network), meant, tolerance)));
  }
};

}  // namespace

void add_mrf_graphs(CLI::App& mrf) {
  const auto job = std::make_shared<Graphs>();
  const auto add = [&](const char* name, const char* help, auto run) {
    return NetworkArguments(mrf, name, help, job, run);
  };
  const auto cliques = add("cliques", "List the maximal cliques", &Graphs::cliques);
  cliques.flag("--all", job->all, "List every clique");

  const auto separated =
      add("separated", "Say whether a set of variables separates two others", &Graphs::separated);
  separated.variables("FIRST", job->sets.first, "One set")->required();
  separated.variables("SECOND", job->sets.second, "The other")->required();
  separated.variables("--given", job->sets.given, "The set between them");

  const auto blanket =
      add("blanket", "Print the Markov blanket of some variables", &Graphs::blanket);
  blanket.variables("VARIABLES", job->sets.first, "Those inside it")->required();

  const auto independences =
      add("independences", "List what the graph implies", &Graphs::independences);
  independences.setting("--property", job->property, "pairwise, local or global");

  add("dot", "Print the graph for Graphviz", &Graphs::dot);
  add("merge", "Print the network with one table for each maximal clique", &Graphs::merge);

  const auto check =
      add("check", "Test the distribution for a graph's Markov properties", &Graphs::check);
  const auto factorise =
      add("factorise", "Print the distribution as tables on a graph's cliques", &Graphs::factorise);
  for (const auto* against : {&check, &factorise}) {
    against->file("--graph", job->other, "A UAI network whose graph is meant")->required();
    against->setting("--tolerance", job->tolerance, "How far a log odds ratio may be from 0");
  }
  for (const auto* each : {&cliques, &separated, &blanket, &independences, &check}) each->json();
}

}  // namespace markova::cli
