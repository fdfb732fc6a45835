// The pages of Markov chains and hidden Markov models.
#include <algorithm>
#include <utility>

#include "markova/base/error.hpp"
#include "markova/tagger/inspect.hpp"
#include "report/drawings.hpp"

namespace markova::report {
namespace {

void check(const hmm::Model& model, const HmmDetails& details) {
  const hmm::Frames& frames = details.data.frames;
  const std::size_t columns = model.emission->columns();
  const auto is_state = [&](std::int64_t k) { return std::cmp_less(k, model.states()) && k >= 0; };
  if (details.path.size() != frames.rows || !std::ranges::all_of(details.path, is_state)) {
    throw Error(fmt::format("each of the {} rows needs a state from 0 to {}", frames.rows,
                            model.states() - 1));
  }
  if (!details.chances.empty() && details.chances.size() != frames.rows * model.states())
    throw Error("each row needs a probability for each state");
  if ((frames.rows > 0 && frames.columns != columns) ||
      (!details.columns.empty() && details.columns.size() != columns))
    throw Error(fmt::format("the model has {}", counted(columns, "column")));
}

/// How often each state is visited in the first few steps. Not every chain has one long-run answer.
std::vector<double> early_visits(const hmm::MarkovChain& chain) {
  std::vector<double> now = chain.start();
  std::vector<double> visits(chain.states());
  for (int step = 0; step < 20; ++step, now = chain.forecast(now, 1))
    std::ranges::transform(visits, now, visits.begin(), std::plus{});
  return visits;
}

/// `describe` gives what a state emits, if anything.
Markup chain_part(const hmm::MarkovChain& chain, const States& states,
                  std::span<const double> importance, const std::string& emitted = {},
                  const std::function<std::string(std::size_t)>& describe = {}) {
  const auto chance = [&](std::size_t i, std::size_t j) {
    return chain.transitions()[i * chain.states() + j];
  };
  const std::vector<std::size_t> listed = highest(importance, most_heat_map_rows);
  Markup rows;
  for (const std::size_t k : listed) {
    rows.add(R"(<tr><td><span style="color:{}">●</span> {}</td><td class="n">{}</td>)"
             R"(<td class="n">{}</td><td>{}</td></tr>)",
             states.colour_of(k), legible(states.names[k], 40), percent(chain.start()[k]),
             chance(k, k) < 1 ? number(1 / (1 - chance(k, k))) : "for ever",
             emitted.empty() ? "" : describe(k));
  }
  Markup part = section("States", "Arrows give the probability of the next state.");
  part.add(R"(<div class="row">{}{}</div>)", state_diagram(states, chance),
           table({"State", ">Start", ">Mean stay", emitted}, rows));
  if (chain.states() <= 4) return part;
  part += section("Transitions", "In percent.");
  part += heat_map(states.names, listed, "from", "to",
                   [&](std::size_t i, std::size_t j) { return chance_cell(chance(i, j)); });
  if (listed.size() < chain.states())
    part += omission(counted(chain.states() - listed.size(), "state") + ", the least visited");
  return part;
}

/// The first few of some values, each after its name if it has one.
std::string listing(std::span<const double> values, const std::vector<std::size_t>& chosen,
                    const std::vector<std::string>& names, bool as_shares) {
  std::string text;
  for (const std::size_t k : chosen) {
    if (!text.empty()) text += ", ";
    if (k < names.size() || as_shares)
      text += (k < names.size() ? legible(names[k], 20) : std::to_string(k)) + ": ";
    text += as_shares ? percent(values[k], 0) : number(values[k]);
  }
  if (chosen.size() == values.size()) return text;
  return fmt::format("{} and {} more", text, counted(values.size() - chosen.size()));
}

Markup signal_part(const HmmDetails& details, const States& states,
                   const std::vector<std::vector<double>>& means) {
  const hmm::Frames& frames = details.data.frames;
  Markup part = section("Decoded states", means.empty() ? "The background is each step's state."
                                                        : "The background is each step's state, "
                                                          "and the level line that state's mean.");
  part += signal_plot(details, frames.rows, states, means);
  if (frames.columns > most_signal_columns)
    part += omission(counted(frames.columns - most_signal_columns, "column"));
  if (frames.rows <= most_signal_slices) return part;
  part += omission(fmt::format(
      "single steps; the {} are drawn in {} slices, each with its range and its commonest state",
      counted(frames.rows), most_signal_slices));
  constexpr std::size_t close_up = 200;
  return part.add("<h3>The first {} steps</h3>{}", close_up,
                  signal_plot(details, close_up, states, means));
}

}  // namespace

Page chain_page(const hmm::MarkovChain& chain, std::vector<std::string> names) {
  const std::vector<double> visits = early_visits(chain);
  return {"A Markov chain with " + counted(chain.states(), "state"),
          chain_part(chain, {std::move(names), visits}, visits).text()};
}

Page hmm_page(const hmm::Model& model, const HmmDetails& details) {
  check(model, details);
  std::vector<double> visits =
      details.path.empty() ? early_visits(model.chain) : std::vector<double>(model.states());
  for (const std::int64_t state : details.path) ++visits[state];
  const States states(details.states, visits);

  const hmm::Parameters& parameters = model.emission->parameters();
  const auto shares = parameters.find("probabilities");
  std::vector<std::vector<double>> means;
  if (parameters.contains("means") || parameters.contains("rates")) {
    for (std::size_t k = 0; k < model.states(); ++k) means.push_back(model.emission->mean(k));
  }
  HmmDetails named = details;
  const std::size_t width = shares == parameters.end() ? 0 : shares->second.size() / model.states();
  const bool of_symbols = width > 0 && model.emission->columns() == 1;
  while (of_symbols && named.symbols.size() < width)
    named.symbols.push_back(std::to_string(named.symbols.size()));
  const auto describe = [&](std::size_t k) {
    if (width == 0) {
      const std::vector<double> alike(means[k].size());
      return listing(means[k], highest(alike, most_signal_columns), named.columns, false);
    }
    const auto row = std::span(shares->second).subspan(k * width, width);
    return listing(row, highest(row, 6), of_symbols ? named.symbols : named.columns, true);
  };

  Markup body;
  if (!details.path.empty()) body += signal_part(named, states, means);
  body += chain_part(model.chain, states, visits,
                     width > 0       ? "Emits"
                     : means.empty() ? ""
                                     : "Mean",
                     describe);
  if (const std::size_t count = details.history.size(); count > 1) {
    Series curve;
    for (const std::size_t k : tagger::curve_samples(count))
      curve.points.push_back({static_cast<double>(k + 1), details.history[k]});
    body += section("Learning curve");
    body += line_chart({curve}, {.title = "iteration", .whole = true}, {"log-likelihood"});
  }
  return {"A hidden Markov model with " + counted(model.states(), "state"), body.text()};
}

}  // namespace markova::report
