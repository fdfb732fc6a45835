// markova hmm fit
#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include "base/ranks.hpp"
#include "cli/hmm.hpp"
#include "cli/page_flag.hpp"
#include "cli/resources.hpp"
#include "corpus/choice.hpp"
#include "corpus/table.hpp"
#include "markova/hmm/fit.hpp"

namespace markova::cli {
namespace {

using Names = std::vector<std::string>;

/// Reads NAME=NUMBER,...
std::pair<std::string, std::vector<double>> prior_in(const std::string& text) {
  const std::size_t equals = std::min(text.find('='), text.size());
  std::vector<double> values;
  for (const std::string& cell :
       corpus::cells_of(text.substr(std::min(equals + 1, text.size())), ',')) {
    const char* end = cell.data() + cell.size();
    const auto read = fast_float::from_chars(cell.data(), end, values.emplace_back());
    if (read.ec != std::errc{} || read.ptr != end)
      throw Error(fmt::format("--prior {}: '{}' is not a number", text, cell));
  }
  if (values.empty()) throw Error(fmt::format("--prior {} has no value; write NAME=NUMBER", text));
  return {text.substr(0, equals), values};
}

struct Fit : SeriesJob {
  hmm::Family family{.states = 0};
  hmm::FitOptions options;
  std::string init;
  Names frozen, priors;
  double smoothing = 0;
  bool json = false, quiet = false;
  PageFlag html;
  ResourceFlags resources;

  void run() {
    resources.run({file}, model, [&](const Resources& given) { run_with(given); });
  }

  [[nodiscard]] hmm::Beliefs beliefs(const hmm::Emission& emission) const {
    Names parameters = {"start", "transitions"};
    for (const auto& entry : emission.parameters()) parameters.push_back(entry.first);
    Names with_priors = parameters;
    for (const std::string& name : parameters) {
      if (name == "means" || name == "covariances" || name == "rates")
        with_priors.push_back(name + "_weight");
    }
    if (family.name == "gaussian") with_priors.emplace_back("floor");

    hmm::Beliefs all;
    for (const std::string& name : frozen)
      all.frozen.insert(parameters[corpus::index_of_choice("parameter", name, parameters)]);
    for (const char* name : {"start", "transitions", "probabilities"})
      all.priors[name] = {1 + smoothing};
    for (const std::string& text : priors) {
      auto [name, values] = prior_in(text);
      all.priors[with_priors[corpus::index_of_choice("prior", name, with_priors)]] = values;
    }
    return all;
  }

  /// Chooses the family, and returns the names that the model's file is to have for its states.
  Names settle_states(const corpus::Series& series, const std::optional<hmm::Saved>& earlier,
                      hmm::StatePath& states) {
    Names names = earlier ? state_names(*earlier) : Names();
    states = hmm::known_states(series, names);
    if (earlier) {
      family = earlier->family;
      if (names.size() > family.states)
        throw Error(fmt::format("{} has no state '{}'; label the rows with {}", init,
                                names[family.states], fmt::join(state_names(*earlier), ", ")));
      return earlier->state_names;
    }
    family.width = reading.symbols ? series.symbols.size() : series.width;
    family.tied_across_states = family.mixtures == 1;
    if (family.states == 0) family.states = names.size();
    if (family.states == 0 || family.states < names.size())
      throw Error(fmt::format("give --states, {} or more", std::max<std::size_t>(names.size(), 1)));
    while (!names.empty() && names.size() < std::min(family.states, chain::max_labels))
      names.push_back(fmt::format("#{}", names.size()));
    return names;
  }

  void run_with(const Resources& given) {
    const Ranks ranks(options.resources = given);
    reading.share = ranks.rank();
    reading.shares = ranks.size();
    if (ranks.rank() == 0) {
      check_output(model, {file});
      html.check({file, init, model});
    }
    const auto earlier =
        init.empty() ? std::nullopt : std::optional(hmm::Saved::from(store::read_file(init), init));
    reading.symbols = family.name == "categorical";
    const corpus::Series series =
        earlier ? read_for(*earlier) : corpus::Series::read(file, reading);
    hmm::StatePath states;
    const Names names = settle_states(series, earlier, states);
    hmm::Data data = hmm::data_of(series);
    data.states = states;

    auto emission = family.emission();
    if (earlier) options.given = earlier->model.parameters();
    options.beliefs = beliefs(*emission);
    options.threads = flags.over().threads;
    const hmm::Fitted fitted = hmm::fit(std::move(emission), data, options);
    const double score =
        ranks.total(fitted.model.log_likelihood(hmm::data_of(series), options.threads));
    const std::size_t rows = ranks.total(series.lines.size());
    store::Json summary = scores_of(fitted.model, score, rows, ranks.total(series.lengths.size()));
    if (ranks.rank() > 0) return;
    const hmm::Saved saved{family, fitted.model, series.columns,
                           earlier ? earlier->symbols : series.symbols, names};
    store::write_file(model, saved.bytes().view);
    if (html.given()) {
      const hmm::StatePath path = saved.model.viterbi(data, options.threads).states;
      html.write(report::hmm_page(
          saved.model, {saved.columns, saved.symbols, names, fitted.history, data, path}));
    }
    sum_up(fitted, saved, std::move(summary));
  }

  void sum_up(const hmm::Fitted& fitted, const hmm::Saved& saved, store::Json summary) const {
    if (!quiet)
      fmt::print(stderr, "Stopped after {} iterations ({}): {}", fitted.history.size(),
                 describe(fitted.stop), text_of_scores(summary));
    const Names names = state_names(saved);
    for (const std::size_t state : fitted.starved)
      fmt::print(stderr, "markova: state {} explains one row or none; try fewer states\n",
                 names[state]);
    if (!json) return;
    summary.update(store::Json{{"iterations", fitted.history.size()},
                               {"converged", fitted.stop == optim::Stop::converged},
                               {"history", fitted.history},
                               {"states", saved.state_names},
                               {"symbols", saved.symbols},
                               {"parameters", fitted.model.parameters()}});
    print(summary.dump() + "\n");
  }
};

}  // namespace

void add_hmm_fit(CLI::App& hmm) {
  const auto job = std::make_shared<Fit>();
  const Arguments add(hmm, "fit", "Fit a model", job, &Fit::run);
  hmm::Family& family = job->family;
  hmm::FitOptions& options = job->options;
  add.text("-o,--output", job->model, "MODEL", "Where to save the model")->required();
  job->declare(add);
  add.text("--labels", job->reading.labels, "COLUMN",
           "A column of known states, which may have gaps");
  auto* init = add.text("--init", job->init, "MODEL",
                        "A model to go on from, whose states keep their order");
  for (CLI::Option* of_family : {
           add.setting("-k,--states", family.states,
                       "How many (default: as many as there are labels)"),
           add.setting("--emission", family.name, "gaussian, categorical, poisson or multinomial"),
           add.setting("--covariance", family.covariance, "diag, spherical, full or tied"),
           add.setting("--mixtures", family.mixtures, "Gaussians in each state"),
           add.setting("--trials", family.trials,
                       "The draws in a multinomial row, for sampling (default: unknown)"),
           add.flag("--left-to-right", options.left_to_right,
                    "Start in state 0, and only stay or move to the next"),
       }) {
    of_family->excludes(init);
  }
  const auto not_negative = CLI::NonNegativeNumber.description("");
  add.flag("--viterbi-training", options.viterbi_training, "Learn from the best path alone");
  add.list("--freeze", job->frozen,
           "Parameters to keep as they start: start, transitions, probabilities, rates, weights, "
           "means or covariances");
  add.setting("--smoothing", job->smoothing,
              "Added to the counts of first states, moves and symbols")
      ->check(not_negative);
  add.command
      .add_option("--prior", job->priors,
                  "That of a parameter, with one value or a list; or means_weight, "
                  "covariances_weight, rates_weight, or the variances' floor. May be repeated")
      ->type_name("NAME=VALUES")
      ->allow_extra_args(false);
  add.setting("--restarts", options.restarts, "Starting points to try (default: up to 10)");
  add.setting("--max-iterations", options.max_iterations, "For each");
  add.setting("--tolerance", options.tolerance,
              "Stop at a smaller gain in log-likelihood (default: 1e-8 a row)")
      ->check(not_negative);
  add.setting("--seed", options.seed, "For the starting points");
  add.flag("--json", job->json, "Print the results and the parameters as JSON");
  job->html.declare(add.command, "Also write a page with the state diagram and the decoded states");
  add.flag("-q,--quiet", job->quiet, "Show no summary");
  job->resources.declare(add.command, false);
}

}  // namespace markova::cli
