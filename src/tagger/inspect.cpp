#include "markova/tagger/inspect.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tagger/state.hpp"

namespace markova::tagger {
namespace {

using store::Json;

struct Strongest {
  Strongest(const Model& model, std::size_t most) {
    const std::vector<Feature> all = model.features();
    count = all.size();
    for (auto* list : {&transitions, &others}) {
      std::vector<std::pair<float, std::uint32_t>> ranked;
      for (std::uint32_t k = 0; k < count; ++k) {
        if (all[k].attribute.has_value() == (list == &others))
          ranked.emplace_back(std::isinf(all[k].weight) ? 0 : -std::abs(all[k].weight), k);
      }
      const auto kept = std::span(ranked).first(std::min(most, ranked.size()));
      std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(kept));
      for (const auto& [strength, k] : kept) list->push_back(all[k]);
    }
  }

  std::size_t count;
  std::vector<Feature> transitions, others;
};

std::string shown(std::string_view name) {
  std::string quoted = fmt::format("{:?}", name);
  return quoted.size() == name.size() + 2 && !name.empty() ? std::string(name) : quoted;
}

std::vector<std::string_view> template_lines(const Model& model) {
  std::vector<std::string_view> lines;
  for (std::string_view rest = model.templates(); !rest.empty();) {
    lines.push_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(lines.back().size() + 1);
  }
  return lines;
}

std::string one_line(const Json& object) {
  std::vector<std::string> items;
  for (const auto& [name, value] : object.items()) {
    items.push_back(shown(name) + " " +
                    (value.is_string() ? shown(value.get<std::string>()) : value.dump()));
  }
  return fmt::to_string(fmt::join(items, ", "));
}

}  // namespace

std::string inspect_as_text(const Model& model, std::size_t most) {
  const Model::State& state = model.state();
  const Json& description = state.file.description();
  const Strongest strongest(model, most);
  std::vector<std::string> labels;
  for (const std::string& label : model.labels()) labels.push_back(shown(label));

  std::string text = fmt::format(
      "A {} model of {} bytes, with {} attributes and {} weights that are not zero\n"
      "Labels ({}): {}\nOptions: {}\nTraining: {}\n",
      name_of(model.kind()), model.bytes().size(),
      state.attributes.node.size() + state.attributes.edge.size(), strongest.count, labels.size(),
      fmt::join(labels, " "), one_line(description.value("options", Json::object())),
      one_line(description.value("training", Json::object())));
  if (!model.constraints().empty())
    text += "Constraints: " + one_line(description["constraints"]) + "\n";
  if (!model.templates().empty()) text += "\nTemplates\n";
  for (const std::string_view line : template_lines(model))
    text += fmt::format("  {}\n", shown(line));
  const auto list = [&](std::string_view heading, const std::vector<Feature>& features) {
    if (!features.empty()) text += fmt::format("\n{}\n", heading);
    for (const Feature& feature : features) {
      text += fmt::format("  {:+.6f}\t", feature.weight);
      if (feature.previous) text += labels[*feature.previous] + " -> ";
      text += labels[feature.label];
      if (feature.attribute) text += fmt::format("\t{}", shown(*feature.attribute));
      text += '\n';
    }
  };
  list("Strongest transitions", strongest.transitions);
  list("Strongest features", strongest.others);
  return text;
}

std::string inspect_as_json(const Model& model, std::size_t most) {
  const Strongest strongest(model, most);
  const auto list = [&](const std::vector<Feature>& features) {
    Json items = Json::array();
    for (const Feature& feature : features) {
      Json& item = items.emplace_back();
      if (feature.attribute) item["attribute"] = *feature.attribute;
      if (feature.previous) item["previous"] = model.labels()[*feature.previous];
      item["label"] = model.labels()[feature.label];
      item["weight"] = feature.weight;
    }
    return items;
  };
  Json all = model.state().file.description();
  all["weights"] = strongest.count;
  all["transitions"] = list(strongest.transitions);
  all["features"] = list(strongest.others);
  return all.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::span<const CurvePoint> learning_curve(const Model& model) {
  const store::Container& file = model.state().file;
  return file.has("curve") ? file.array<CurvePoint>("curve") : std::span<const CurvePoint>();
}

std::vector<std::size_t> curve_samples(std::size_t count) {
  std::vector<std::size_t> kept(std::min<std::size_t>(count, 200));
  for (std::size_t k = 1; k < kept.size(); ++k) kept[k] = k * (count - 1) / (kept.size() - 1);
  return kept;
}

float transition(const Model& model, chain::Move move) {
  return model.state().scoring->edges.score(move);
}

std::string_view template_of(const Model& model, std::string_view attribute) {
  std::string_view found;
  std::size_t matches = 0;
  for (const std::string_view line : template_lines(model)) {
    const std::size_t macro = line.find('%');
    if (macro == std::string_view::npos && line == attribute) return "any token";
    if (macro == std::string_view::npos || !attribute.starts_with(line.substr(0, macro))) continue;
    found = line.substr(macro);
    ++matches;
  }
  return matches == 1 ? found : std::string_view();
}

}  // namespace markova::tagger
