// The page of a tagger.
#include <algorithm>

#include "markova/tagger/inspect.hpp"
#include "report/drawings.hpp"
#include "store/container.hpp"

namespace markova::report {
namespace {

using tagger::Feature;
using tagger::Model;

Markup curve_part(const Model& model) {
  if (is_generative(model.kind())) return {};
  const auto curve = tagger::learning_curve(model);
  if (curve.empty()) return section("Learning curve", "The model's file holds none.");
  Series objective;
  Series development{.pen = {colour(2), 2}};
  for (const tagger::CurvePoint& point : curve) {
    objective.points.push_back({point.iteration, point.objective});
    if (point.development >= 0)
      development.points.push_back({point.iteration, 100 * point.development});
  }
  const Axis iterations{.title = "iteration", .whole = true};
  Markup charts = line_chart({objective}, iterations, {"objective"});
  if (!development.points.empty())
    charts += line_chart({development}, iterations, {"development score, %"});
  return section("Learning curve").add(R"(<div class="row">{}</div>)", charts);
}

Markup transitions_part(const Model& model, std::span<const double> importance) {
  if (!has_transitions(model.kind())) return {};
  const auto score = [&](std::size_t i, std::size_t j) -> double {
    return tagger::transition(model, {static_cast<chain::Label>(i), static_cast<chain::Label>(j)});
  };
  const std::vector<std::size_t> chosen =
      by_name(highest(importance, most_heat_map_rows), model.labels());
  double largest = 1e-9;
  for (const std::size_t i : chosen) {
    for (const std::size_t j : chosen)
      largest = std::isinf(score(i, j)) ? largest : std::max(largest, std::abs(score(i, j)));
  }
  const bool counted_moves = model.kind() == tagger::Kind::hmm;
  Markup part = section(
      "Transitions",
      counted_moves ? "The probability of the next label, in percent; the rest is that of the "
                      "sequence's end. × is forbidden."
                    : "The weight of each move: blue is for it and red against. × is forbidden.");
  if (counted_moves) {
    part += state_diagram({model.labels(), importance},
                          [&](std::size_t i, std::size_t j) { return std::exp(score(i, j)); });
  }
  part += heat_map(model.labels(), chosen, "from", "to", [&](std::size_t i, std::size_t j) -> Cell {
    const double value = score(i, j);
    if (std::isinf(value)) return {missing, "×", "forbidden"};
    if (!counted_moves)
      return {value / largest, value == 0 ? "" : fmt::format("{:.1f}", value), number(value)};
    return chance_cell(std::exp(value));
  });
  if (chosen.size() < importance.size())
    part += omission(counted(importance.size() - chosen.size(), "label") + " with less weight");
  return part;
}

/// `features` are those of one label.
Markup label_table(const Model& model, std::vector<Feature>& features, std::size_t most) {
  std::ranges::stable_sort(features, std::greater{}, &Feature::weight);
  const double largest = std::max(features.front().weight, -features.back().weight);
  Markup rows;
  for (std::size_t k = 0; k < features.size(); ++k) {
    const Feature& feature = features[k];
    if ((feature.weight > 0 ? k : features.size() - 1 - k) >= most) continue;
    rows.add("<tr>{}<td><code>{}</code>{} <small><code>{}</code></small></td></tr>",
             bar_cell(feature.weight / largest, weight(feature.weight)),
             legible(*feature.attribute, 40),
             feature.previous ? " after " + legible(model.labels()[*feature.previous], 20) : "",
             legible(tagger::template_of(model, *feature.attribute), 44));
  }
  return Markup("<div><h3>{} <small>{}</small></h3><table>{}</table></div>\n",
                legible(model.labels()[features[0].label], 40), counted(features.size(), "feature"),
                rows);
}

Markup settings_part(const Model& model) {
  const auto description = store::Json::parse(model.description());
  Markup tables;
  for (const char* name : {"options", "training", "constraints"}) {
    Markup rows;
    for (const auto& [key, value] : description.at(name).items()) {
      rows.add("<tr><td>{}</td><td>{}</td></tr>", legible(key, 40),
               legible(value.is_string() ? value.get<std::string>() : value.dump(), 40));
    }
    tables += table({name, ""}, rows);
  }
  return section("Settings").add(R"(<div class="row">{}</div>)", tables);
}

}  // namespace

Page model_page(const Model& model, std::size_t features) {
  constexpr std::size_t most_features = 50;
  std::vector<std::vector<Feature>> by_label(model.labels().size());
  std::vector<double> importance(by_label.size());
  const bool counted_moves = model.kind() == tagger::Kind::hmm;
  const std::vector<Feature> all = model.features();
  for (const Feature& feature : all) {
    // An HMM's commonest labels are those that its moves lead to.
    if (counted_moves && feature.previous) importance[feature.label] += std::exp(feature.weight);
    if (!feature.attribute || std::isinf(feature.weight)) continue;
    by_label[feature.label].push_back(feature);
    if (!counted_moves) importance[feature.label] += std::abs(feature.weight);
  }
  Markup body = headlines({{"labels", counted(by_label.size())},
                           {"attributes", counted(model.attributes().size())},
                           {"weights", counted(all.size())},
                           {"bytes", counted(model.bytes().size())}});
  body += curve_part(model);
  body += transitions_part(model, importance);

  features = std::min(features, most_features);
  body += section("Strongest features",
                  fmt::format("Up to {} for each label, and as many against it.", features));
  const std::vector<std::size_t> chosen =
      by_name(highest(importance, 2 * most_heat_map_rows), model.labels());
  Markup tables;
  for (const std::size_t label : chosen) {
    if (!by_label[label].empty()) tables += label_table(model, by_label[label], features);
  }
  body.add(R"(<div class="grid">{}</div>)", tables);
  if (chosen.size() < by_label.size())
    body += omission(counted(by_label.size() - chosen.size(), "label") + " with less weight");
  body += settings_part(model);
  return {fmt::format("A tagger: {}", name_of(model.kind())), body.text()};
}

Page model_page(const std::string& path, std::size_t features) {
  const store::Bytes bytes = store::read_file(path);
  if (store::Container(bytes, path).kind() != "signal-hmm")
    return model_page(Model(bytes, path), features);
  const hmm::Saved saved = hmm::Saved::from(bytes, path);
  return hmm_page(saved.model, {saved.columns, saved.symbols, saved.state_names});
}

}  // namespace markova::report
