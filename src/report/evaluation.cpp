// The pages of scores: of one model, and of the five side by side.
#include <algorithm>

#include "report/drawings.hpp"

namespace markova::report {
namespace {

using eval::Report;
using eval::Review;

constexpr std::size_t most_rows = 50;

Markup score_cell(double share) { return bar_cell(share, percent(share, 2)); }

const std::map<std::string, eval::Counts>& classes_of(const Report& report) {
  return report.unit == eval::Unit::chunks ? report.by_type : report.by_label;
}

/// A table with a row for each of the commonest types or labels, which `cells` fills.
Markup class_table(const Report& report, std::vector<std::string> headings,
                   const std::function<Markup(const std::string&)>& cells) {
  std::vector<std::string> names;
  std::vector<double> sizes;
  for (const auto& [name, counts] : classes_of(report)) {
    names.push_back(name);
    sizes.push_back(static_cast<double>(counts.truth));
  }
  Markup rows;
  for (const std::size_t k : highest(sizes, most_rows)) {
    rows.add(R"(<tr><td>{}</td><td class="n">{}</td>{}</tr>)", legible(names[k], 40),
             counted(classes_of(report).at(names[k]).truth), cells(names[k]));
  }
  headings.insert(headings.begin(),
                  {report.unit == eval::Unit::chunks ? "Type" : "Label", ">True"});
  Markup all = table(headings, rows);
  if (names.size() > most_rows) all += omission(counted(names.size() - most_rows, "rarer row"));
  return all;
}

Markup commonest_confusions(const Review& review, std::size_t most) {
  std::vector<std::pair<std::pair<std::string, std::string>, std::size_t>> all(
      review.confusions.begin(), review.confusions.end());
  std::ranges::stable_sort(all, std::greater{}, [](const auto& entry) { return entry.second; });
  Markup rows;
  for (const auto& [labels, count] : std::span(all).first(std::min(most, all.size()))) {
    rows.add(
        "<tr><td>{}</td><td>{}</td>{}</tr>", legible(labels.first, 24), legible(labels.second, 24),
        bar_cell(static_cast<double>(count) / static_cast<double>(all[0].second), counted(count)));
  }
  Markup list = table({"Truth", "Guess", ">Tokens"}, rows);
  if (all.size() > most) list += omission(counted(all.size() - most, "rarer pair"));
  return Markup("<div>{}</div>", list);
}

Markup confusions_part(const Report& report, const Review& review) {
  std::vector<std::string> names;
  std::vector<double> errors;
  for (const auto& [name, counts] : report.by_label) {
    names.push_back(name);
    errors.push_back(static_cast<double>(counts.truth + counts.guessed - 2 * counts.correct));
  }
  double largest = 1;
  for (const auto& entry : review.confusions)
    largest = std::max(largest, static_cast<double>(entry.second));
  const std::vector<std::size_t> chosen = by_name(highest(errors, most_heat_map_rows), names);
  Markup map = heat_map(names, chosen, "truth", "guess", [&](std::size_t i, std::size_t j) -> Cell {
    const auto found = review.confusions.find({names[i], names[j]});
    const std::size_t count = i == j ? report.by_label.at(names[i]).correct
                              : found == review.confusions.end() ? 0
                                                                 : found->second;
    return {i == j ? missing : -std::sqrt(static_cast<double>(count) / largest),
            count == 0 ? "" : std::to_string(count), counted(count, "token")};
  });
  if (chosen.size() < names.size())
    map += omission(counted(names.size() - chosen.size(), "label") + " with fewer errors");
  return section("Confusions", "Tokens by their true and guessed labels; the correct are grey.")
      .add(R"(<div class="row"><div>{}</div>{}</div>)", map, commonest_confusions(review, 10));
}

Markup mistakes_part(const Review& review, std::string_view heading) {
  Markup rows;
  for (const eval::Mistake& mistake : review.worst) {
    Markup words;
    for (std::size_t t = mistake.position; const auto& [text, truth, guess] : mistake.excerpt) {
      words.add(truth == guess ? R"(<span class="word">{}<small>{}</small></span>)"
                               : R"(<span class="word marked">{}<small>{}</small>)"
                                 R"(<small class="wrong">{}</small></span>)",
                word_at(text, t++), legible(truth, 24), legible(guess, 24));
    }
    rows.add(
        R"(<tr><td class="n">{}</td><td class="n">{}</td><td class="n">{}</td><td>{}</td></tr>)",
        mistake.line > 0 ? mistake.line : mistake.sequence + 1,
        mistake.confidence ? percent(std::min(*mistake.confidence, 1.0F)) : "",
        counted(mistake.length), words);
  }
  const eval::Mistake& first = review.worst[0];
  Markup part = section(heading, fmt::format("The {} runs of wrong labels. The truth is above the "
                                             "guess, which is struck out. Long runs are cut short.",
                                             first.confidence ? "most confident" : "longest"));
  part += table({first.line > 0 ? ">Line" : ">Sequence", first.confidence ? ">Confidence" : "",
                 ">Tokens", "Excerpt"},
                rows);
  if (review.mistakes > review.worst.size())
    part += omission(counted(review.mistakes - review.worst.size(), "more error"));
  return part;
}

Point point_of(const eval::Bin& bin) {
  const auto tokens = static_cast<double>(bin.tokens);
  return {100 * bin.confidence / tokens, 100 * static_cast<double>(bin.correct) / tokens};
}

Series reliability(const Review& review, std::string name, std::size_t number) {
  Series series{std::move(name), {}, {colour(number), 2}};
  for (const eval::Bin& bin : review.bins) {
    if (bin.tokens > 0) series.points.push_back(point_of(bin));
  }
  return series;
}

Markup calibration_part(std::vector<Series> all, const Markup& beside) {
  all.insert(all.begin(), {"", {{0, 0}, {100, 100}}, {faint_ink, 1, true}});
  return section("Confidence and accuracy",
                 "Tokens are grouped by the probability of their guessed label. Below the "
                 "diagonal, the model is too sure of itself.")
      .add(R"(<div class="row">{}{}</div>)", line_chart(all, {"confidence, %"}, {"accuracy, %"}),
           beside);
}

Markup bins_table(const Review& review) {
  Markup rows;
  for (const eval::Bin& bin : review.bins) {
    if (bin.tokens == 0) continue;
    rows.add(R"(<tr><td class="n">{}</td><td class="n">{}</td><td class="n">{}</td></tr>)",
             percent(point_of(bin).x / 100), percent(point_of(bin).y / 100), counted(bin.tokens));
  }
  return table({">Confidence", ">Accuracy", ">Tokens"}, rows);
}

}  // namespace

Page evaluation_page(const Report& report, const Review& review) {
  if (report.tokens == 0) throw Error("there are no tokens to score; give labelled data");
  std::vector<std::pair<std::string, std::string>> figures = {
      {"tokens", counted(report.tokens)}, {"accuracy", percent(report.accuracy(), 2)}};
  if (report.unit != eval::Unit::tokens) {
    figures.insert(figures.end(),
                   {{"precision", percent(report.total.precision(), 2)},
                    {"recall", percent(report.total.recall(), 2)},
                    {fmt::format("{}F1 of {}", report.mode == eval::Mode::strict ? "strict " : "",
                                 report.unit == eval::Unit::chunks ? "chunks" : "words"),
                     percent(report.total.f1(), 2)}});
  }
  const std::optional<double> gap = review.calibration_error();
  if (gap) figures.emplace_back("calibration error", percent(*gap, 2));
  Markup body = headlines(figures);
  body += section("Scores");
  body += class_table(report, {">Guessed", ">Precision", ">Recall", ">F1"}, [&](const auto& name) {
    const eval::Counts& counts = classes_of(report).at(name);
    return Markup(R"(<td class="n">{}</td>{}{}{})", counted(counts.guessed),
                  score_cell(counts.precision()), score_cell(counts.recall()),
                  score_cell(counts.f1()));
  });
  if (!review.worst.empty()) body += confusions_part(report, review);
  if (gap) body += calibration_part({reliability(review, "", 0)}, bins_table(review));
  if (!review.worst.empty()) body += mistakes_part(review, "Worst errors");
  return {"Evaluation", body.text()};
}

Page comparison_page(std::span<const tagger::Rung> rungs) {
  if (rungs.empty()) throw Error("there are no models to compare");
  Markup rows;
  Markup confusions;
  std::vector<std::string> names;
  std::vector<Series> curves;
  const tagger::Rung* best = rungs.data();
  for (const tagger::Rung& rung : rungs) {
    const std::string name(name_of(rung.kind));
    const std::optional<double> gap = rung.review.calibration_error();
    rows.add(R"(<tr><td>{}</td>{}{}<td class="n">{}</td><td class="n">{}</td>)"
             R"(<td class="n">{}</td><td class="n">{}</td></tr>)",
             name, score_cell(rung.report.accuracy()), score_cell(rung.report.total.f1()),
             gap ? percent(*gap, 2) : "", fmt::format("{:.2f} s", rung.train_seconds),
             fmt::format("{:.2f} s", rung.test_seconds), counted(rung.bytes));
    if (gap) curves.push_back(reliability(rung.review, name, names.size()));
    names.push_back(">" + name);
    confusions.add("<div><h3>{}</h3>{}</div>", name, commonest_confusions(rung.review, 5));
    if (rung.report.headline() >= best->report.headline()) best = &rung;
  }
  Markup body = table(
      {"Model", ">Accuracy", ">F1", ">Calibration error", ">Training", ">Testing", ">Bytes"}, rows);
  body += section("F1 in detail");
  body += class_table(best->report, names, [&](const std::string& name) {
    Markup cells;
    for (const tagger::Rung& rung : rungs) {
      const auto found = classes_of(rung.report).find(name);
      cells += score_cell(found == classes_of(rung.report).end() ? 0 : found->second.f1());
    }
    return cells;
  });
  if (!curves.empty()) body += calibration_part(curves, {});
  body += section("Commonest confusions").add(R"(<div class="row">{}</div>)", confusions);
  if (!best->review.worst.empty())
    body += mistakes_part(best->review,
                          fmt::format("Worst errors of the best, {}", name_of(best->kind)));
  return {"Models compared", body.text()};
}

}  // namespace markova::report
