// A CRF's place in the model file, written and read (docs/model-file.md).
#include <fmt/core.h>

#include <cmath>

#include "tagger/state.hpp"

namespace markova::tagger {
namespace {

using store::Json;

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

/// With values of up to 1e12, such weights keep every score finite.
bool are_moderate(std::span<const float> weights) {
  std::size_t wild = 0;
  for (const float weight : weights) wild += std::abs(weight) <= 1e15F ? 0 : 1;
  return wild == 0;
}

}  // namespace

Model make_model(const Contents& contents) {
  const loglinear::Layout& layout = contents.arrangement.layout;
  if (!are_moderate(contents.arrangement.weights)) {
    throw Error("a weight has grown beyond 1e15; scale the attributes' values nearer to 1");
  }
  store::Packer packer;
  packer.add("moves", layout.moves);
  packer.add("weights", contents.arrangement.weights);
  add_attributes(packer, "node", contents.attributes.node, layout.node);
  add_attributes(packer, "edge", contents.attributes.edge, layout.edge);
  const Input& input = contents.input;
  Json description = {
      {"kind", "crf"},
      {"labels", contents.labels},
      {"templates", contents.templates.text()},
      {"input",
       {{"format", corpus::format_names()[static_cast<std::size_t>(input.format)]},
        {"columns", input.columns},
        {"fields", input.fields}}},
      {"options", contents.options},
      {"training", contents.training},
  };
  return {packer.pack(std::move(description)), "the trained model"};
}

Model::State::State(store::Bytes bytes, std::string origin)
    : file(std::move(bytes), std::move(origin)) {
  try {
    const Json& description = file.description();
    if (const std::string kind = description.at("kind"); kind != "crf") {
      throw InputError({.file = file.origin(),
                        .cause = fmt::format("this markova knows no model of the kind {:?}", kind),
                        .remedy = "upgrade markova"});
    }
    description.at("labels").get_to(labels);
    if (const std::string text = description.at("templates"); !text.empty()) {
      templates = {text, "the templates in " + file.origin()};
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
  edges.emplace(labels.size(), layout.moves, 0);
  edges->assign(weights.first(layout.moves.size()));
}

Model::Model(store::Bytes bytes, std::string origin)
    : state_(std::make_shared<State>(std::move(bytes), std::move(origin))) {}

std::string_view Model::bytes() const { return state_->file.bytes().view; }
const std::vector<std::string>& Model::labels() const { return state_->labels; }
const std::string& Model::templates() const { return state_->templates.text(); }
std::string Model::description() const { return state_->file.description().dump(); }

corpus::ReadOptions Model::read_options() const {
  corpus::ReadOptions options{.usual_format = state_->input.format};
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
