// markova hmm: hidden Markov models of series in CSV and symbol files.
#include <fmt/format.h>

#include "base/ranks.hpp"
#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "cli/page_flag.hpp"
#include "cli/resources.hpp"
#include "markova/corpus/series.hpp"
#include "markova/hmm/fit.hpp"
#include "markova/hmm/scorer.hpp"
#include "store/container.hpp"

namespace markova::cli {
namespace {

using corpus::Series;
using store::Json;

std::string csv(const std::string& cell) {
  const bool is_formula = cell.size() > 1 &&
                          std::string_view("=+-@").find(cell[0]) != std::string_view::npos &&
                          cell.find_first_not_of("+-.0123456789") != std::string::npos;
  if (!is_formula && cell.find_first_of(",;\" \t") == std::string::npos) return cell;
  std::string quoted = is_formula ? "\"'" : "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string state_name(const hmm::Saved& saved, std::size_t state) {
  return saved.state_names.empty() ? std::to_string(state) : saved.state_names[state];
}

struct Job {
  std::string file = "-";
  std::string model;
  corpus::SeriesOptions reading{.without_numbers = "fit with --emission categorical for symbols"};
  OptionFlags flags;
  PageFlag html;
  bool json = false;

  void declare_in(CLI::App& command) {
    command.add_option("FILE", file, "Observations (default: standard input)")->type_name("");
    command
        .add_option("--columns", reading.columns, "The columns to read, by name or number from 1")
        ->type_name("LIST")
        ->delimiter(',')
        ->allow_extra_args(false);
    command
        .add_option("--id", reading.id,
                    "The column that tells sequences apart (default: blank lines do)")
        ->type_name("COLUMN");
    command.add_option("--encoding", reading.encoding, "The data's encoding (default: UTF-8)")
        ->type_name("NAME");
    flags.declare(command, loglinear::option_named("threads"));
  }

  [[nodiscard]] static hmm::Data data_of(const Series& series) {
    return {.frames = {series.values.data(), series.lines.size(), series.width},
            .lengths = series.lengths,
            .place = [&series](std::size_t t) {
              return fmt::format("{}:{}", series.file, series.lines[t]);
            }};
  }

  /// Prepares to read the model's columns. The result gives a series the model's symbols' numbers.
  [[nodiscard]] auto adopt(const hmm::Saved& saved) {
    reading.symbols = !saved.symbols.empty();
    if (reading.columns.empty()) reading.columns = saved.columns;
    std::map<std::string_view, double> numbers;
    for (const std::string& symbol : saved.symbols) numbers.emplace(symbol, numbers.size());
    return [numbers](Series& series) {
      for (std::size_t t = 0; !numbers.empty() && t < series.values.size(); ++t) {
        if (std::isnan(series.values[t])) continue;
        const std::string& symbol = series.symbols[static_cast<std::size_t>(series.values[t])];
        const auto known = numbers.find(symbol);
        if (known == numbers.end())
          throw InputError({series.file, series.lines[t],
                            fmt::format("the model has no symbol '{}'", symbol),
                            "write NA for it"});
        series.values[t] = known->second;
      }
    };
  }

  [[nodiscard]] Series read_for(const hmm::Saved& saved) {
    const auto renumber = adopt(saved);
    Series series = Series::read(file, reading);
    renumber(series);
    return series;
  }

  [[nodiscard]] hmm::Saved load() const { return hmm::Saved::from(store::read_file(model), model); }
};

Json scores_of(const hmm::Model& model, double score, std::size_t rows, std::size_t sequences) {
  return {{"log_likelihood", score},
          {"aic", model.aic(score)},
          {"bic", model.bic(score, rows)},
          {"rows", rows},
          {"sequences", sequences}};
}

std::string text_of(const Json& scores) {
  return fmt::format("log-likelihood {:.4f}, AIC {:.2f}, BIC {:.2f}\n",
                     scores["log_likelihood"].get<double>(), scores["aic"].get<double>(),
                     scores["bic"].get<double>());
}

struct Fit : Job {
  hmm::Family family{.states = 0};
  hmm::FitOptions options;
  std::string init;
  std::vector<std::string> frozen;
  double smoothing = 0;
  bool quiet = false;
  ResourceFlags resources;

  /// Numbers the labels, after any names that the model has.
  static hmm::StatePath known_states(const Series& series, std::vector<std::string>& names) {
    for (const std::string& name : series.label_names) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    hmm::StatePath states;
    for (const std::string& label : series.labels) {
      const auto place = std::ranges::find(names, label) - names.begin();
      states.push_back(label.empty() ? -1 : place);
    }
    return states;
  }

  void run() {
    resources.run({file}, model, [&](const Resources& given) { run_with(given); });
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
    const Series series = earlier ? read_for(*earlier) : Series::read(file, reading);
    std::vector<std::string> names = earlier ? earlier->state_names : std::vector<std::string>();
    const hmm::StatePath states = known_states(series, names);
    if (earlier) {
      family = earlier->family;
      options.given = earlier->model.parameters();
    } else {
      family.width = reading.symbols ? series.symbols.size() : series.width;
      family.tied_across_states = family.mixtures == 1;
      if (family.states == 0) family.states = names.size();
    }
    if (family.states == 0 || family.states < names.size())
      throw Error(fmt::format("give --states, {} or more", std::max<std::size_t>(names.size(), 1)));
    while (!names.empty() && names.size() < family.states)
      names.push_back(fmt::format("#{}", names.size()));

    hmm::Data data = data_of(series);
    data.states = states;
    options.beliefs.frozen = {frozen.begin(), frozen.end()};
    for (const char* name : {"start", "transitions", "probabilities"})
      options.beliefs.priors[name] = {1 + smoothing};
    options.threads = flags.over().threads;
    options.seed = flags.over().seed;
    const hmm::Fitted fitted = hmm::fit(family.emission(), data, options);
    const double score = ranks.total(fitted.model.log_likelihood(data_of(series), options.threads));
    const std::size_t rows = ranks.total(series.lines.size());
    Json summary = scores_of(fitted.model, score, rows, ranks.total(series.lengths.size()));
    if (ranks.rank() > 0) return;
    const hmm::Saved saved{family, fitted.model, series.columns,
                           earlier ? earlier->symbols : series.symbols, names};
    store::write_file(model, saved.bytes().view);
    if (html.given()) {
      const hmm::StatePath path = saved.model.viterbi(data, options.threads).states;
      html.write(report::hmm_page(
          saved.model, {saved.columns, saved.symbols, names, fitted.history, data, path}));
    }

    if (!quiet)
      fmt::print(stderr, "Stopped after {} iterations ({}): {}", fitted.history.size(),
                 describe(fitted.stop), text_of(summary));
    for (const std::size_t state : fitted.starved)
      fmt::print(stderr, "markova: state {} explains one row or none; try fewer states\n",
                 state_name(saved, state));
    summary.update(Json{{"iterations", fitted.history.size()},
                        {"converged", fitted.stop == optim::Stop::converged},
                        {"history", fitted.history},
                        {"states", names},
                        {"symbols", saved.symbols},
                        {"parameters", fitted.model.parameters()}});
    if (json) print(summary.dump() + "\n");
  }
};

struct Score : Job {
  void run() {
    const hmm::Saved saved = load();
    const auto renumber = adopt(saved);
    hmm::Scorer scorer(saved.model, flags.over().threads);
    std::size_t rows = 0;
    std::size_t sequences = 0;
    Series::stream(file, reading, [&](Series& piece, bool open) {
      renumber(piece);
      scorer.add(data_of(piece), open);
      rows += piece.lines.size();
      sequences += piece.lengths.size() - (open ? 1 : 0);
    });
    const Json scores = scores_of(saved.model, scorer.log_likelihood(), rows, sequences);
    print(json ? scores.dump() + "\n" : text_of(scores));
  }
};

struct Decode : Job {
  std::string decoder = "viterbi";
  bool marginals = false;

  void run() {
    html.check({file, model});
    const hmm::Saved saved = load();
    const Series series = read_for(saved);
    const hmm::Data data = data_of(series);
    const std::size_t count = saved.model.states();
    std::vector<double> chances(
        marginals || html.given() || decoder != "viterbi" ? data.frames.rows * count : 0);
    if (decoder == "filter") saved.model.filter(data, chances);
    if (decoder != "filter" && !chances.empty())
      saved.model.smooth(data, chances, flags.over().threads);
    const hmm::StatePath path = decoder == "viterbi"
                                    ? saved.model.viterbi(data, flags.over().threads).states
                                    : hmm::StatePath();
    hmm::StatePath decoded;
    std::string text = "sequence,state";
    for (std::size_t k = 0; marginals && k < count; ++k)
      text += "," + csv("p_" + state_name(saved, k));
    for (std::size_t s = 0, t = 0; s < series.lengths.size(); ++s) {
      for (const std::size_t end = t + series.lengths[s]; t < end; ++t) {
        const auto row = std::span(chances).subspan(chances.empty() ? 0 : t * count,
                                                    chances.empty() ? 0 : count);
        decoded.push_back(path.empty() ? std::ranges::max_element(row) - row.begin() : path[t]);
        text += fmt::format("\n{},{}", s, csv(state_name(saved, decoded[t])));
        if (marginals) text += fmt::format(",{:.6f}", fmt::join(row, ","));
      }
    }
    if (html.given())
      html.write(report::hmm_page(
          saved.model,
          {saved.columns, saved.symbols, saved.state_names, {}, data, decoded, chances}));
    print(text + "\n");
  }
};

struct Sample : Job {
  std::size_t length = 100;

  void run() const {
    const hmm::Saved saved = load();
    const std::size_t width = saved.model.emission->columns();
    std::string text = "state";
    for (std::size_t d = 0; d < width; ++d)
      text += "," + (saved.columns.empty() ? fmt::format("x{}", d + 1) : csv(saved.columns[d]));
    print(text + "\n");
    Random random(flags.over().seed);
    std::vector<double> frame(width);
    for (const std::int64_t state : saved.model.chain.sample(length, random)) {
      saved.model.emission->sample(state, random, frame);
      const std::string values = saved.symbols.empty()
                                     ? fmt::to_string(fmt::join(frame, ","))
                                     : csv(saved.symbols[static_cast<std::size_t>(frame[0])]);
      print(fmt::format("{},{}\n", csv(state_name(saved, state)), values));
    }
  }
};

template <class Command>
std::pair<CLI::App&, Command&> add(CLI::App& parent, const std::string& name,
                                   const std::string& help) {
  const auto job = std::make_shared<Command>();
  CLI::App& command = *parent.add_subcommand(name, help)->callback([job] { job->run(); });
  if (name != "sample") job->declare_in(command);
  if (name == "fit" || name == "score")
    command.add_flag("--json", job->json, "Print the results as JSON");
  if (name == "fit" || name == "decode")
    job->html.declare(command, "Also write a page with the state diagram and the decoded states");
  if (name == "fit" || name == "sample")
    job->flags.declare(command, loglinear::option_named("seed"))
        ->description("For the random numbers (default: 0)");
  command.add_option(name == "fit" ? "-o,--output" : "-m,--model", job->model, "The model's file")
      ->type_name("MODEL")
      ->required();
  return {command, *job};
}

}  // namespace

void add_hmm(CLI::App& app) {
  CLI::App& hmm =
      *app.add_subcommand("hmm", "Hidden Markov models of series")->require_subcommand(1);
  const auto number = [](CLI::App& command, const char* name, auto& value, const char* help) {
    return command.add_option(name, value, help)
        ->type_name("NUMBER")
        ->check(CLI::NonNegativeNumber.description(""));
  };
  auto [fitting, fit] = add<Fit>(hmm, "fit", "Fit a model");
  auto* init =
      fitting
          .add_option("--init", fit.init, "A model to go on from, whose states keep their order")
          ->type_name("MODEL");
  number(fitting, "-k,--states", fit.family.states,
         "How many (default: as many as there are labels)")
      ->excludes(init);
  fitting
      .add_option("--emission", fit.family.name,
                  "gaussian, categorical, poisson or multinomial (default: gaussian)")
      ->type_name("NAME")
      ->excludes(init);
  fitting
      .add_option("--covariance", fit.family.covariance,
                  "diag, spherical, full or tied (default: diag)")
      ->type_name("NAME")
      ->excludes(init);
  number(fitting, "--mixtures", fit.family.mixtures, "Gaussians in each state (default: 1)")
      ->excludes(init);
  number(fitting, "--trials", fit.family.trials, "How many draws a multinomial sample has")
      ->excludes(init);
  fitting
      .add_flag("--left-to-right", fit.options.left_to_right,
                "Start in state 0, and only stay or move to the next")
      ->excludes(init);
  fitting
      .add_option("--labels", fit.reading.labels, "A column of known states, which may have gaps")
      ->type_name("COLUMN");
  fitting.add_flag("--viterbi-training", fit.options.viterbi_training,
                   "Learn from the best path alone");
  fitting.add_option("--freeze", fit.frozen, "Parameters to keep as they start")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(
          {"start", "transitions", "probabilities", "rates", "weights", "means", "covariances"}));
  number(fitting, "--smoothing", fit.smoothing,
         "Added to the counts of first states, moves and symbols (default: 0)");
  number(fitting, "--restarts", fit.options.restarts, "Starting points to try (default: up to 10)");
  number(fitting, "--max-iterations", fit.options.max_iterations, "For each (default: 1000)");
  number(fitting, "--tolerance", fit.options.tolerance,
         "Stop at a smaller gain in log-likelihood (default: 1e-8 a row)");
  fitting.add_flag("-q,--quiet", fit.quiet, "Show no summary");
  fit.resources.declare(fitting, false);
  add<Score>(hmm, "score", "Print the log-likelihood, AIC and BIC");
  auto [decoding, decode] = add<Decode>(hmm, "decode", "Print each row's state as CSV");
  decoding.add_option("--decoder", decode.decoder, "filter uses no later rows (default: viterbi)")
      ->check(CLI::IsMember({"viterbi", "posterior", "filter"}));
  decoding.add_flag("--marginals", decode.marginals, "Add the probability of every state");
  auto [sampling, sample] = add<Sample>(hmm, "sample", "Print a random sequence as CSV");
  number(sampling, "-n,--length", sample.length, "How many rows (default: 100)");
}

}  // namespace markova::cli
