// markova hmm: applying a hidden Markov model to series in CSV and symbol files.
#include "cli/hmm.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/page_flag.hpp"
#include "markova/hmm/scorer.hpp"
#include "text/decimals.hpp"

namespace markova::cli {
namespace {

using corpus::Series;
using Cells = std::vector<std::string>;

std::string csv(const std::string& cell) {
  const bool is_formula = cell.size() > 1 &&
                          std::string_view("=+-@").find(cell[0]) != std::string_view::npos &&
                          cell.find_first_not_of("+-.0123456789") != std::string::npos;
  if (!is_formula && cell.find_first_of(",;\" \t") == std::string::npos) return cell;
  std::string quoted = is_formula ? "\"'" : "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

Cells csv(Cells cells, const std::string& prefix = "") {
  for (std::string& cell : cells) cell = csv(cell.insert(0, prefix));
  return cells;
}

Cells column_names(const hmm::Saved& saved) {
  Cells names = saved.columns;
  while (names.size() < saved.model.emission->columns())
    names.push_back(fmt::format("x{}", names.size() + 1));
  return names;
}

hmm::Saved load(const std::string& path) { return hmm::Saved::from(store::read_file(path), path); }

/// Prints rows in large pieces.
class Table {
 public:
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(fmt::appender(text_), format, std::forward<Values>(values)...);
    if (text_.size() > 1 << 16) flush();
  }
  void add_chances(std::span<const double> chances) {
    for (const double chance : chances) {
      text_.push_back(',');
      text_.append(text::six_decimals(chance));
    }
  }
  void flush() {
    print({text_.data(), text_.size()});
    text_.clear();
  }

 private:
  fmt::memory_buffer text_;
};

struct Score : SeriesJob {
  bool json = false;

  void run() {
    const hmm::Saved saved = load(model);
    const hmm::Alphabet alphabet = adopt(saved);
    hmm::Scorer scorer(saved.model, flags.over().threads);
    std::size_t rows = 0;
    std::size_t sequences = 0;
    Series::stream(file, reading, [&](Series& piece, bool open) {
      alphabet.renumber(piece);
      scorer.add(hmm::data_of(piece), open);
      rows += piece.lines.size();
      sequences += piece.lengths.size() - (open ? 1 : 0);
    });
    const store::Json scores = scores_of(saved.model, scorer.log_likelihood(), rows, sequences);
    print(json ? scores.dump() + "\n" : text_of_scores(scores));
  }
};

struct Decode : SeriesJob {
  std::string decoder = "viterbi";
  bool marginals = false;
  PageFlag html;

  void run() {
    html.check({file, model});
    const hmm::Saved saved = load(model);
    const Series series = read_for(saved);
    const hmm::Data data = hmm::data_of(series);
    const std::size_t count = saved.model.states();
    const std::size_t threads = flags.over().threads;
    std::vector<double> chances;
    if (marginals || html.given() || decoder != "viterbi") chances.resize(data.frames.rows * count);
    if (decoder == "filter") saved.model.filter(data, chances);
    if (decoder != "filter" && !chances.empty()) saved.model.smooth(data, chances, threads);
    const auto row = [&](std::size_t t) { return std::span(chances).subspan(t * count, count); };
    hmm::StatePath path;
    if (decoder == "viterbi") path = saved.model.viterbi(data, threads).states;
    for (std::size_t t = path.size(); t < data.frames.rows; ++t)
      path.push_back(std::ranges::max_element(row(t)) - row(t).begin());
    if (html.given())
      html.write(report::hmm_page(
          saved.model, {saved.columns, saved.symbols, saved.state_names, {}, data, path, chances}));

    const Cells names = csv(state_names(saved));
    Table table;
    table.add("sequence,state");
    if (marginals) table.add(",{}", fmt::join(csv(state_names(saved), "p_"), ","));
    for (std::size_t s = 0, t = 0; s < series.lengths.size(); ++s) {
      for (const std::size_t end = t + series.lengths[s]; t < end; ++t) {
        table.add("\n{},{}", s, names[path[t]]);
        if (marginals) table.add_chances(row(t));
      }
    }
    table.add("\n");
    table.flush();
  }
};

struct Forecast : SeriesJob {
  std::size_t steps = 1;

  void run() {
    const hmm::Saved saved = load(model);
    const Series series = read_for(saved);
    const auto ends = filters_after(saved.model, hmm::data_of(series));
    const bool of_symbols = saved.family.name == "categorical";
    Table table;
    table.add("sequence,step,{}{},{}\n", fmt::join(csv(column_names(saved)), ","),
              of_symbols ? ",probability" : "", fmt::join(csv(state_names(saved), "p_"), ","));
    hmm::Filter filter{saved.model};
    for (std::size_t s = 0; s < ends.size(); ++s) {
      filter.state = ends[s];
      for (std::size_t step = 1; step <= steps; ++step) {
        const std::vector<double> chances = filter.forecast(step);
        table.add("{},{},{},{:.6f}\n", s, step,
                  of_symbols ? likeliest_symbol(saved, chances) : expected_row(saved, chances),
                  fmt::join(chances, ","));
      }
    }
    table.flush();
  }

  static std::string expected_row(const hmm::Saved& saved, std::span<const double> chances) {
    return fmt::format("{:.10g}", fmt::join(saved.model.expected_frame(chances), ","));
  }
  static std::string likeliest_symbol(const hmm::Saved& saved, std::span<const double> chances) {
    const std::vector<double> all = saved.model.symbol_chances(chances);
    const std::size_t best = std::ranges::max_element(all) - all.begin();
    return fmt::format("{},{:.6f}",
                       saved.symbols.empty() ? std::to_string(best) : csv(saved.symbols[best]),
                       all[best]);
  }
};

struct Sample {
  std::string model;
  std::size_t length = 100;
  std::uint64_t seed = 0;

  void run() const {
    const hmm::Saved saved = load(model);
    const Cells names = csv(state_names(saved));
    const Cells symbols = csv(saved.symbols);
    Table table;
    table.add("state,{}\n", fmt::join(csv(column_names(saved)), ","));
    Random random(seed);
    std::vector<double> frame(saved.model.emission->columns());
    for (const std::int64_t state : saved.model.chain.sample(length, random)) {
      saved.model.emission->sample(state, random, frame);
      if (symbols.empty()) {
        table.add("{},{}\n", names[state], fmt::join(frame, ","));
      } else {
        table.add("{},{}\n", names[state], symbols[static_cast<std::size_t>(frame[0])]);
      }
    }
    table.flush();
  }
};

template <class Job>
std::pair<Arguments, Job&> add(CLI::App& hmm, const char* name, const char* help) {
  const auto job = std::make_shared<Job>();
  const Arguments arguments(hmm, name, help, job, &Job::run);
  arguments.text("-m,--model", job->model, "MODEL", "A fitted model")->required();
  if constexpr (std::derived_from<Job, SeriesJob>) job->declare(arguments);
  return {arguments, *job};
}

}  // namespace

void SeriesJob::declare(const Arguments& arguments) {
  arguments.file("FILE", file, "Observations (default: standard input)");
  arguments.list("--columns", reading.columns, "The columns to read, by name or number from 1");
  arguments.text("--id", reading.id, "COLUMN",
                 "The column that tells sequences apart (default: blank lines do)");
  arguments.setting("--encoding", reading.encoding, "The data's encoding");
  arguments.threads(flags);
}

hmm::Alphabet SeriesJob::adopt(const hmm::Saved& saved) {
  reading.symbols = !saved.symbols.empty();
  if (reading.columns.empty()) reading.columns = saved.columns;
  return hmm::Alphabet(saved.symbols);
}

Series SeriesJob::read_for(const hmm::Saved& saved) {
  const hmm::Alphabet alphabet = adopt(saved);
  Series series = Series::read(file, reading);
  alphabet.renumber(series);
  return series;
}

Cells state_names(const hmm::Saved& saved) {
  Cells names = saved.state_names;
  while (names.size() < saved.model.states()) names.push_back(std::to_string(names.size()));
  return names;
}

store::Json scores_of(const hmm::Model& model, double score, std::size_t rows,
                      std::size_t sequences) {
  return {{"log_likelihood", score},
          {"aic", model.aic(score)},
          {"bic", model.bic(score, rows)},
          {"rows", rows},
          {"sequences", sequences}};
}

std::string text_of_scores(const store::Json& scores) {
  return fmt::format("log-likelihood {:.4f}, AIC {:.2f}, BIC {:.2f}\n",
                     scores["log_likelihood"].get<double>(), scores["aic"].get<double>(),
                     scores["bic"].get<double>());
}

void add_hmm(CLI::App& app) {
  CLI::App& hmm =
      *app.add_subcommand("hmm", "Hidden Markov models of series")->require_subcommand(1);
  add_hmm_fit(hmm);

  auto [scoring, score] = add<Score>(hmm, "score", "Print the log-likelihood, AIC and BIC");
  scoring.flag("--json", score.json, "Print the results as JSON");

  auto [decoding, decode] = add<Decode>(hmm, "decode", "Print each row's state as CSV");
  decoding
      .setting("--decoder", decode.decoder,
               "viterbi, posterior, or filter, which uses no later rows")
      ->check(CLI::IsMember({"viterbi", "posterior", "filter"}).description(""));
  decoding.flag("--marginals", decode.marginals, "Add the probability of every state");
  decode.html.declare(decoding.command,
                      "Also write a page with the state diagram and the decoded states");

  auto [forecasting, forecast] =
      add<Forecast>(hmm, "forecast", "Print the rows and states to expect after each sequence");
  forecasting.setting("-n,--steps", forecast.steps, "How many rows ahead");

  auto [sampling, sample] = add<Sample>(hmm, "sample", "Print a random sequence as CSV");
  sampling.setting("-n,--length", sample.length, "How many rows");
  sampling.setting("--seed", sample.seed, "For the random numbers");
}

}  // namespace markova::cli
