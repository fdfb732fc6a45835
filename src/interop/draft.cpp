#include "interop/draft.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tagger/state.hpp"
#include "text/decoder.hpp"
#include "text/unicode.hpp"

namespace markova::interop {
namespace {

bool is_utf8(std::string_view name) {
  return text::find_invalid_utf8(name) == std::string_view::npos;
}

bool is_ascii(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; });
}

/// Most look-ups in a small model miss, which is quick only while most slots are vacant.
text::StringTable roomy_selection(const text::StringTable& names, std::span<const text::Id> ids) {
  constexpr std::size_t most_in_cache = 16'384;
  if (ids.size() > most_in_cache) return names.select(ids);
  text::StringTable chosen(std::min(8 * ids.size(), most_in_cache));
  for (const text::Id id : ids) chosen.intern(names.index()[id]);
  return chosen;
}

constexpr const char* name_the_encoding =
    "tag with it or convert it under its --encoding, such as GB18030, EUC-JP or Latin-1";

}  // namespace

Draft::Draft(const Scanner& file, std::vector<std::string> labels)
    : file_(file), labels_(std::move(labels)) {
  if (labels_.empty()) refuse("has no labels", "train it again, on some data");
  if (labels_.size() > chain::max_labels)
    refuse(fmt::format("has more than {} labels", chain::max_labels), "train one with fewer");
  features_.labels = labels_.size();
}

void Draft::refuse(std::string_view cause, std::string remedy) const {
  throw InputError({.file = file_.origin(),
                    .cause = fmt::format("the {} model {}", file_.tool(), cause),
                    .remedy = std::move(remedy)});
}

void Draft::start(bool of_edge, std::string_view name) {
  of_edge_ = of_edge;
  name_ = name;
  next_place_ = 0;
}

void Draft::keep_name() {
  loglinear::FeatureLists& lists = of_edge_ ? features_.edge : features_.node;
  file_.require((of_edge_ ? names_.edge : names_.node).intern(name_) == lists.attributes(),
                "attribute, which comes twice");
  lists.first.push_back(lists.targets.size());
  lists.occurrences.push_back(0);
}

// Features made by slicing bytes leave some broken names in a model that is UTF-8 all the same.
// In another encoding nearly all are broken.
bool Draft::is_in_utf8() const {
  if (!is_utf8(templates) || !std::ranges::all_of(labels_, is_utf8)) return false;
  std::ptrdiff_t lead = 0;
  for (const text::StringIndex names : {names_.node.index(), names_.edge.index()}) {
    for (text::Id id = 0; id < names.size(); ++id) {
      const auto starts = [&](const std::string& prefix) { return names[id].starts_with(prefix); };
      if (is_ascii(names[id]) || std::ranges::any_of(cut_prefixes, starts)) continue;
      lead += is_utf8(names[id]) ? 1 : -1;
    }
  }
  return lead >= 0;
}

void Draft::decode(const std::string& encoding) {
  text::Decoder decoder(encoding);
  const auto decoded = [&](std::string_view name) {
    std::string text(name);
    decoder.decode(text, 0, true);
    if (!is_utf8(text))
      refuse(fmt::format("has names that are not {}", encoding), name_the_encoding);
    return text;
  };
  templates = decoded(templates);
  for (std::string& label : labels_) label = decoded(label);
  for (text::StringTable* table : {&names_.node, &names_.edge}) {
    const text::StringTable old = std::exchange(*table, text::StringTable(table->size()));
    for (text::Id id = 0; id < old.size(); ++id) {
      if (table->intern(decoded(old.index()[id])) != id)
        refuse(fmt::format("has two names that are alike in {}", encoding), name_the_encoding);
    }
  }
}

void Draft::share_transitions(const features::Templates& parsed) {
  const std::string& name = parsed.transition_line();
  const text::Id id = names_.edge.index().find(text::fingerprint(name));
  if (!parsed.transitions() || id == text::no_id) return;
  loglinear::FeatureLists& edge = features_.edge;
  const std::uint32_t first = edge.first[id];
  const std::uint32_t last = edge.first[id + 1];
  for (std::size_t k = first; k < last; ++k) {
    features_.moves.push_back(loglinear::move_of(edge.targets[k]));
    features_.move_weights.push_back(edge.weights[k]);
  }
  const auto may_make_it = [&](const auto& line) { return name.starts_with(line.literals[0]); };
  if (std::ranges::any_of(parsed.edge(), may_make_it)) return;
  edge.targets.erase(edge.targets.begin() + first, edge.targets.begin() + last);
  edge.weights.erase(edge.weights.begin() + first, edge.weights.begin() + last);
  for (std::size_t a = id + 1; a < edge.first.size(); ++a) edge.first[a] -= last - first;
}

tagger::Model Draft::finish(const std::optional<std::string>& encoding) && {
  const bool decodes = encoding && !is_in_utf8();
  if (decodes) decode(*encoding);
  text::StringTable distinct;
  for (const std::string& label : labels_) {
    if (!is_utf8(label)) refuse("has labels that are not UTF-8", name_the_encoding);
    distinct.intern(label);
  }
  file_.require(distinct.size() == labels(), "label, which comes twice");

  tagger::Contents contents{.kind = kind, .labels = labels_};
  contents.input.format = corpus::Format::crfsuite;
  if (!templates.empty()) {
    contents.templates = {templates, "the templates in " + file_.origin()};
    file_.require(contents.templates.text() == templates, "template");
    contents.input = {.columns = std::max<std::size_t>(contents.templates.columns(), 1),
                      .or_more = true};
  }
  const auto is_filtered = [](const features::View& view) { return !view.filters.empty(); };
  if (decodes && std::ranges::any_of(contents.templates.views(), is_filtered)) {
    refuse(fmt::format("has patterns that work on the bytes of {}", *encoding),
           "tag with markova crf_test, which takes bytes as they are");
  }
  share_transitions(contents.templates);
  if (templates.empty() && !features_.edge.targets.empty()) {
    refuse("has no patterns, yet observations that weigh pairs of labels",
           "train it with patterns, or with u observations alone");
  }

  const loglinear::Arrangement arrangement(features_);
  const text::StringTable node = roomy_selection(names_.node, arrangement.order.node);
  const text::StringTable edge = roomy_selection(names_.edge, arrangement.order.edge);
  contents.options = store::Json::object();
  contents.training = {{"tool", file_.tool()}};
  contents.layout = arrangement.layout;
  contents.weights = arrangement.weights;
  contents.attributes = {node.index(), edge.index()};
  return make_model(contents);
}

}  // namespace markova::interop
