// A tagger's place in the model file, written and read (docs/model-file.md).
#include <fmt/core.h>

#include <cmath>

#include "tagger/state.hpp"

namespace markova::tagger {
namespace {

using store::Json;

constexpr std::array<std::string_view, kinds.size()> kind_names = {"naive-bayes", "hmm", "maxent",
                                                                   "memm", "crf"};

void add_attributes(store::Packer& packer, const std::string& kind, const text::StringIndex& index,
                    const loglinear::SparseBlock& block) {
  packer.add(kind + ".slots", index.slots);
  packer.add(kind + ".first_byte", index.first);
  packer.add(kind + ".text", index.text);
  packer.add(kind + ".first_feature", block.first);
  packer.add(kind + ".targets", block.targets);
}

text::StringIndex read_index(const store::Container& file, const std::string& kind) {
  const text::StringIndex index{file.array<text::Slot>(kind + ".slots"),
                                file.array<std::uint32_t>(kind + ".first_byte"),
                                file.array<char>(kind + ".text")};
  file.require(index.is_sound(), "attributes");
  return index;
}

loglinear::SparseBlock read_block(const store::Container& file, const std::string& kind) {
  return {file.array<std::uint32_t>(kind + ".first_feature"),
          file.array<loglinear::Target>(kind + ".targets")};
}

/// With values of up to 1e12, such weights keep every score finite or -inf.
bool are_moderate(std::span<const float> weights) {
  std::size_t wild = 0;
  for (const float weight : weights)
    wild +=
        (std::abs(weight) <= 1e15F) | (weight == -std::numeric_limits<float>::infinity()) ? 0 : 1;
  return wild == 0;
}

Json json_of(const chain::Constraints& constraints) {
  Json json = {{"forbidden", Json::array()}, {"once", constraints.once}};
  for (const auto& [from, to] : constraints.forbidden)
    json["forbidden"].push_back(Json::array({from, to}));
  if (constraints.scheme) json["scheme"] = name_of(*constraints.scheme);
  return json;
}

}  // namespace

chain::Constraints constraints_of(const Json& json) {
  chain::Constraints constraints;
  json.at("forbidden").get_to(constraints.forbidden);
  json.at("once").get_to(constraints.once);
  if (json.contains("scheme"))
    constraints.scheme = labels::scheme_named(json["scheme"].get<std::string>());
  return constraints;
}

std::string_view name_of(Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

Kind kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name);
  if (found != kind_names.end()) return static_cast<Kind>(found - kind_names.begin());
  throw Error(
      fmt::format("the model must be naive-bayes, hmm, maxent, memm or crf, not '{}'", name));
}

Model make_model(const Contents& contents) {
  const loglinear::Layout& layout = contents.layout;
  if (!are_moderate(contents.weights)) {
    throw Error("a weight has grown beyond 1e15; scale the attributes' values nearer to 1");
  }
  store::Packer packer;
  packer.add("moves", layout.moves);
  packer.add("weights", contents.weights);
  packer.add("offsets", contents.offsets);
  if (!contents.curve.empty()) packer.add("curve", contents.curve);
  add_attributes(packer, "node", contents.attributes.node, layout.node);
  add_attributes(packer, "edge", contents.attributes.edge, layout.edge);
  const Input& input = contents.input;
  Json description = {
      {"kind", name_of(contents.kind)},
      {"labels", contents.labels},
      {"constraints", json_of(contents.constraints)},
      {"templates", contents.templates.text()},
      {"word_lists", contents.templates.lists().texts},
      {"closed_vocabulary", contents.closed_vocabulary},
      {"input",
       {{"format", corpus::format_names()[static_cast<std::size_t>(input.format)]},
        {"columns", input.columns},
        {"fields", input.fields}}},
      {"options", contents.options},
      {"training", contents.training},
  };
  if (contents.task != Task::none) description["task"] = name_of(contents.task);
  return {packer.pack(std::move(description)), "the trained model"};
}

Model::State::State(store::Bytes bytes, std::string origin)
    : file(std::move(bytes), std::move(origin)) {
  try {
    const Json& description = file.description();
    if (std::ranges::count(kind_names, file.kind()) == 0) file.require_kind("tagger");
    kind = kind_named(file.kind());
    description.at("labels").get_to(labels);
    constraints = constraints_of(description.at("constraints"));
    description.at("closed_vocabulary").get_to(closed_vocabulary);
    task = task_named(description.value("task", ""));
    options = description.at("options");
    training = description.at("training");
    if (const std::string text = description.at("templates"); !text.empty()) {
      templates = {text,
                   "the templates in " + file.origin(),
                   {description.at("word_lists").get<std::map<std::string, std::string>>()}};
    }
    const Json& shape = description.at("input");
    input = {corpus::format_named(shape.at("format").get<std::string>()), shape.at("columns"),
             shape.at("fields")};
  } catch (const Json::exception&) {
    file.require(false, "description");
  }

  attributes = {read_index(file, "node"), read_index(file, "edge")};
  const auto node = read_block(file, "node");
  const auto edge = read_block(file, "edge");
  file.require(
      node.attributes() <= attributes.node.size() && edge.attributes() == attributes.edge.size(),
      "features");
  layout = {labels.size(), file.array<chain::Move>("moves"),
            attributes.node.size() - node.attributes(), node, edge};
  file.require(layout.is_sound(), "features");
  weights = file.array<float>("weights");
  file.require(weights.size() >= layout.size() && are_moderate(weights), "weights");
  offsets = file.array<float>("offsets");
  file.require(offsets.size() == (is_generative(kind) ? attributes.node.size() : 0), "offsets");
  scoring = under(constraints);
}

Model::Model(store::Bytes bytes, std::string origin)
    : state_(std::make_shared<State>(std::move(bytes), std::move(origin))) {}

std::string_view Model::bytes() const { return state_->file.bytes().view; }
const std::vector<std::string>& Model::labels() const { return state_->labels; }
Kind Model::kind() const { return state_->kind; }
Task Model::task() const { return state_->task; }
const chain::Constraints& Model::constraints() const { return state_->constraints; }
std::size_t Model::columns() const { return state_->input.columns; }
const std::string& Model::templates() const { return state_->templates.text(); }
std::string Model::description() const { return state_->file.description().dump(); }

Model Model::as_crf() const {
  if (kind() == Kind::memm)
    throw Error("an MEMM normalises each step, so no CRF has its weights; train a CRF");
  Contents contents = *state_;
  contents.kind = Kind::crf;
  contents.offsets = {};
  contents.closed_vocabulary = false;
  return make_model(contents);
}

corpus::ReadOptions Model::read_options() const {
  corpus::ReadOptions options{.usual_format = state_->input.format,
                              .characters = task() == Task::segment};
  if (!state_->input.fields.empty()) options.fields = state_->input.fields;
  return options;
}

std::vector<std::string_view> Model::attributes() const {
  std::vector<std::string_view> names;
  for (const auto& index : {state_->attributes.node, state_->attributes.edge}) {
    for (text::Id id = 0; id < index.size(); ++id) names.push_back(index[id]);
  }
  return names;
}

std::vector<Feature> Model::features() const {
  const loglinear::Features all = features_of(state_->layout, state_->weights);
  std::vector<Feature> list;
  list.reserve(all.size());
  for (std::size_t k = 0; k < all.moves.size(); ++k) {
    list.push_back({std::nullopt, all.moves[k].from, all.moves[k].to, all.move_weights[k]});
  }
  for (const bool of_edge : {false, true}) {
    const auto& lists = of_edge ? all.edge : all.node;
    const auto& names = of_edge ? state_->attributes.edge : state_->attributes.node;
    for (text::Id a = 0; a < lists.attributes(); ++a) {
      for (std::size_t k = lists.first[a]; k < lists.first[a + 1]; ++k) {
        const chain::Move move = loglinear::move_of(lists.targets[k]);
        list.push_back({names[a], of_edge ? std::optional(move.from) : std::nullopt, move.to,
                        lists.weights[k]});
      }
    }
  }
  return list;
}

}  // namespace markova::tagger
