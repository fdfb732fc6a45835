// Wapiti's model: patterns, labels and observations as counted strings, and then the weights that
// are not zero, by their places in an array that the observations share out in order.
#include <algorithm>

#include "interop/draft.hpp"
#include "interop/formats.hpp"

namespace markova::interop {
namespace {

std::vector<std::uint64_t> counts_in(const Scanner& file, std::string_view line, char separator) {
  std::vector<std::uint64_t> counts;
  for (std::size_t at = 0, end = 0; at <= line.size(); at = end + 1) {
    end = std::min(line.find(separator, at), line.size());
    counts.push_back(file.count_in(line.substr(at, end - at), "header"));
  }
  return counts;
}

std::vector<std::string_view> read_strings(Scanner& file, std::uint64_t count) {
  std::vector<std::string_view> strings;
  while (strings.size() < count) {
    strings.push_back(file.take(file.count_in(file.until(':'), "string")));
    file.require(file.line() == ",", "string");
  }
  return strings;
}

std::vector<std::string_view> read_table(Scanner& file) {
  return read_strings(file, file.count_in(file.line_after("#qrk#"), "header"));
}

struct Weight {
  std::uint64_t place;
  double value;
};

std::vector<Weight> read_weights(Scanner& file, std::uint64_t count, std::uint64_t places) {
  std::vector<Weight> weights;
  while (weights.size() < count) {
    const std::uint64_t place = file.count_in(file.until('='), "index");
    file.require(place < places, "index");
    weights.push_back({place, file.weight_in(file.line())});
  }
  file.require_end();
  if (!std::ranges::is_sorted(weights, {}, &Weight::place))
    std::ranges::sort(weights, {}, &Weight::place);
  return weights;
}

/// With --me each token is a sequence, so a pattern that reads another row sees only its ends.
void require_own_rows(const Scanner& file, const std::string& patterns) {
  const features::Templates parsed(patterns, "the templates in " + file.origin());
  for (const features::Template& line : parsed.node()) {
    for (const features::Macro macro : line.macros) {
      if (macro.offset == 0 && parsed.views()[macro.view].reads_own_cell()) continue;
      throw InputError({.file = file.origin(),
                        .cause = "the Wapiti model was trained with --me, yet reads other rows",
                        .remedy = "train it without such patterns, or without --me"});
    }
  }
}

}  // namespace

tagger::Model read_wapiti(std::string_view bytes, const Origin& origin) {
  Scanner file(bytes, origin.name, "Wapiti", Scanner::Form::text);
  const auto model = counts_in(file, file.line_after("#mdl#"), '#');  // [type] weights
  file.require(model.size() == 1 || (model.size() == 2 && model[0] <= 2), "header");
  const auto reader = counts_in(file, file.line_after("#rdr#"), '/');  // patterns column [--me]
  file.require(reader.size() == 2 || (reader.size() == 3 && reader[2] <= 1), "header");
  const bool is_memm = model.size() == 2 && model[0] == 1;
  const bool token_by_token = reader.size() == 3 && reader[2] == 1;
  const auto patterns = read_strings(file, reader[0]);
  const auto labels = read_table(file);
  const auto observations = read_table(file);

  Draft draft(file, {labels.begin(), labels.end()});
  using enum tagger::Kind;
  draft.kind = token_by_token ? maxent : is_memm ? memm : crf;
  for (const std::string_view line : patterns) {
    file.require(line.find_first_of("ub*") == 0, "pattern");
    draft.templates.append(line).push_back('\n');
    if (line.find("%m") != line.npos || line.find("%M") != line.npos)
      draft.cut_prefixes.emplace_back(line.substr(0, line.find('%')));
  }
  if (token_by_token && !patterns.empty()) require_own_rows(file, draft.templates);

  const auto width = [&](std::string_view observation, bool of_edge) {
    return observation.starts_with(of_edge ? 'b' : 'u') || observation.starts_with('*')
               ? draft.width(of_edge)
               : 0;
  };
  std::uint64_t places = 0;
  for (const std::string_view name : observations) places += width(name, false) + width(name, true);
  const std::vector<Weight> weights = read_weights(file, model.back(), places);

  auto weight = weights.begin();
  std::uint64_t first = 0;
  for (const std::string_view name : observations) {
    file.require(!token_by_token || name.starts_with('u'), "observation");
    for (const bool of_edge : {false, true}) {
      draft.start(of_edge, name.substr(token_by_token ? 1 : 0));  // --me puts a u before each.
      const std::uint64_t end = first + width(name, of_edge);
      for (; weight != weights.end() && weight->place < end; ++weight)
        draft.add(weight->place - first, weight->value);
      first = end;
    }
  }
  return std::move(draft).finish(origin.encoding);
}

}  // namespace markova::interop
