#include "markova/tagger/presets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "markova/base/error.hpp"

namespace markova::tagger {
namespace {

// The templates and options were chosen on development data; docs/models.md has the scores.

constexpr std::string_view window = R"(
U{0}[-2]:%x[-2,{0}]
U{0}[-1]:%x[-1,{0}]
U{0}[0]:%x[0,{0}]
U{0}[1]:%x[1,{0}]
U{0}[2]:%x[2,{0}]
U{0}[-1,0]:%x[-1,{0}]/%x[0,{0}]
U{0}[0,1]:%x[0,{0}]/%x[1,{0}]
)";

constexpr std::string_view of_words = R"(
Uw0:
Uw1:%x[0,0|lower]
Uw2:%x[-1,0|lower]
Uw3:%x[-2,0|lower]
Uw4:%x[-3,0|lower]
Uw5:%x[1,0|lower]
Uw6:%x[2,0|lower]
Uw7:%x[3,0|lower]
Uw8:%x[0,0]
Uw9:%x[-1,0]
Uw10:%x[1,0]
Uw11:%x[0,0|lower|prefix 1]
Uw12:%x[0,0|lower|prefix 2]
Uw13:%x[0,0|lower|prefix 3]
Uw14:%x[0,0|lower|prefix 4]
Uw15:%x[0,0|lower|prefix 5]
Uw16:%x[0,0|lower|prefix 6]
Uw17:%x[0,0|pattern|prefix 8]
Uw18:%x[0,0|shape]
Uw19:%x[-1,0|shape]
Uw20:%x[1,0|shape]
Uw21:%x[0,0|lower|suffix 1]
Uw22:%x[0,0|lower|suffix 2]
Uw23:%x[-1,0|lower|suffix 2]
Uw24:%x[1,0|lower|suffix 2]
Uw25:%x[0,0|lower|suffix 3]
Uw26:%x[-1,0|lower|suffix 3]
Uw27:%x[1,0|lower|suffix 3]
Uw28:%x[0,0|lower|suffix 4]
Uw29:%x[0,0|lower|suffix 5]
Uw30:%x[0,0|lower|suffix 6]
Uw31:%x[0,0|lower]/%x[1,0|lower]
Uw32:%x[-1,0|lower]/%x[0,0|lower]
Uw33:%x[-1,0|lower]/%x[1,0|lower]
Uw34:%x[-2,0|lower]/%x[-1,0|lower]
Uw35:%x[1,0|lower]/%x[2,0|lower]
Uw36:%x[-1,0|shape]/%x[0,0|shape]/%x[1,0|shape]
Bw37:%x[0,0|lower]
Bw38:%x[-1,0|lower]
)";

// A template that stands twice is penalised half as much.
constexpr std::string_view for_pos = R"(
Up0:%x[0,0|lower]
Up1:%x[0,0|lower]
Up2:%x[0,0|lower]
Up3:%x[0,0|lower]
Up4:%x[@-1,0|lower]
Up5:%x[-1,0|lower]
Up6:%x[1,0|lower]
Up7:%x[0,0]
Up8:%x[-2,0|class]
Up9:%x[2,0|class]
Up10:%x[0,0|length]
Up11:%x[0,0|lower|prefix 3]
Up12:%x[0,0|lower|prefix 4]
Up13:%x[0,0|lower|prefix 5]
Up14:%x[-1,0|lower|suffix 1]
Up15:%x[1,0|lower|suffix 1]
Up16:%x[0,0|lower|suffix 3]
Up17:%x[0,0|lower|suffix 3]
Up18:%x[0,0|lower|suffix 4]
Up19:%x[0,0|lower|suffix 4]
Up20:%x[0,0|lower|suffix 5]
Up21:%x[0,0|lower|suffix 6]
Up22:%x[0,0|lower|suffix 7]
Up23:%x[0,0|lower]/%x[-1,0|class]
Up24:%x[0,0|lower]/%x[1,0|class]
Up25:%x[0,0|lower]/%first
Up26:%x[0,0|lower]/%x[2,0|lower]
Up27:%x[0,0|lower]/%last
Up28:%x[0,0|lower]/%x[-1,0|lower|suffix 2]
Up29:%x[0,0|lower]/%x[1,0|lower|suffix 2]
Up30:%x[-1,0|lower]/%x[0,0|lower|suffix 2]
Up31:%x[-2,0|lower]/%x[0,0|lower]
Up32:%x[0,0|class]/%x[@1,0|class]
Up33:%x[0,0|class]/%x[1,0|class]
Up34:%x[0,0|class]/%first
Up35:%x[-1,0|class]/%x[0,0|class]
Up36:%x[0,0|shape]/%x[0,0|lower|suffix 1]
Up37:%x[0,0|shape]/%x[0,0|lower|suffix 2]
Up38:%x[0,0|shape]/%x[0,0|lower|suffix 3]
Up39:%x[0,0|lower|suffix 2]/%x[1,0|lower]
)";

constexpr std::string_view for_names = R"(
Un0:%x[-4,0|lower]
Un1:%x[4,0|lower]
Un2:%x[-1,0|lower|prefix 4]
Un3:%x[1,0|lower|prefix 4]
Un4:%x[0,0|lower|prefix 7]
Un5:%x[-2,0|shape]
Un6:%x[2,0|shape]
Un7:%x[-1,0|lower]/%x[0,0|shape]
Un8:%x[0,0|shape]/%x[1,0|lower]
Un9:%x[0,0|shape]/%x[1,0|shape]
Un10:%x[-1,0|shape]/%x[0,0|shape]
Bn11:%x[-1,0|class]/%x[0,0|class]/%x[1,0|class]
)";

constexpr std::string_view for_chunks = R"(
Uc0:
Uc1:%x[0,0|lower]
Uc2:%x[-1,0|lower]
Uc3:%x[-2,0|lower]
Uc4:%x[1,0|lower]
Uc5:%x[2,0|lower]
Uc6:%x[0,0]
Uc7:%x[0,0|lower|prefix 2]
Uc8:%x[0,0|lower|prefix 3]
Uc9:%x[0,0|lower|prefix 4]
Uc10:%x[0,0|lower|prefix 5]
Uc11:%x[0,0|shape]
Uc12:%x[-1,0|shape]
Uc13:%x[1,0|shape]
Uc14:%x[0,0|lower|suffix 1]
Uc15:%x[0,0|lower|suffix 2]
Uc16:%x[-1,0|lower|suffix 2]
Uc17:%x[1,0|lower|suffix 2]
Uc18:%x[0,0|lower|suffix 3]
Uc19:%x[0,0|lower|suffix 4]
Uc20:%x[0,0|lower|suffix 5]
Uc21:%x[0,0|lower]/%x[1,0|lower]
Uc22:%x[-1,0|lower]/%x[0,0|lower]
Uc23:%x[-2,0|lower]/%x[-1,0|lower]
Uc24:%x[1,0|lower]/%x[2,0|lower]
Uc25:%x[0,0|shape]/%x[1,0|shape]
Uc26:%x[-1,0|shape]/%x[0,0|shape]
Uc27:%x[-1,0|class]/%x[0,0|class]/%x[1,0|class]
Bc28:%x[0,0|lower]
Bc29:%x[-1,0|lower]
Bc30:%x[-2,0|lower]
Bc31:%x[1,0|lower]
Bc32:%x[0,0|lower|suffix 3]
Bc33:%x[-1,0|lower|suffix 3]
)";

constexpr std::string_view with_words = R"(
U{0}.0:%x[0,{0}]
U{0}.1:%x[0,{0}|prefix 2]
U{0}.2:%x[-1,{0}]
U{0}.3:%x[-2,{0}]
U{0}.4:%x[-3,{0}]
U{0}.5:%x[1,{0}]
U{0}.6:%x[2,{0}]
U{0}.7:%x[3,{0}]
U{0}.8:%x[0,0|lower]/%x[0,{0}]
U{0}.9:%x[0,0|lower]/%x[1,{0}|prefix 2]
U{0}.10:%x[0,0|lower]/%x[-1,{0}]
U{0}.11:%x[0,0|lower]/%x[1,{0}]
U{0}.12:%x[-1,0|lower]/%x[0,{0}]
U{0}.13:%x[-1,0|lower]/%x[0,{0}|prefix 2]
U{0}.14:%x[-1,0|lower]/%x[1,{0}]
U{0}.15:%x[-2,0|lower]/%x[0,{0}]
U{0}.16:%x[1,0|lower]/%x[0,{0}]
U{0}.17:%x[2,0|lower]/%x[0,{0}]
U{0}.18:%x[0,{0}]/%x[1,{0}]
U{0}.19:%x[0,{0}|prefix 2]/%x[1,{0}|prefix 2]
U{0}.20:%x[0,{0}|prefix 2]/%x[1,0|lower]
U{0}.21:%x[-1,{0}|prefix 2]/%x[0,{0}|prefix 2]
U{0}.22:%x[-1,{0}|prefix 2]/%x[0,0|lower]
U{0}.23:%x[-1,{0}]/%x[0,{0}]
U{0}.24:%x[-1,{0}]/%x[1,0|lower]
U{0}.25:%x[-2,{0}]/%x[-1,{0}]
U{0}.26:%x[1,{0}]/%x[2,{0}]
U{0}.27:%x[0,0|shape]/%x[0,{0}]
U{0}.28:%x[-1,0|shape]/%x[-1,{0}]
U{0}.29:%x[1,0|shape]/%x[1,{0}]
U{0}.30:%x[0,0|lower|suffix 2]/%x[0,{0}]
U{0}.31:%x[0,0|lower|suffix 3]/%x[0,{0}]
U{0}.32:%x[-1,0|lower]/%x[-1,{0}]/%x[0,{0}]
U{0}.33:%x[1,0|lower]/%x[0,{0}]/%x[1,{0}]
U{0}.34:%x[0,{0}]/%x[1,{0}]/%x[2,{0}]
U{0}.35:%x[-1,{0}]/%x[0,{0}]/%x[1,{0}]
U{0}.36:%x[-1,{0}]/%x[0,0|lower]/%x[1,{0}]
U{0}.37:%x[-2,{0}]/%x[-1,{0}]/%x[0,{0}]
B{0}.38:%x[0,0|lower]/%x[1,{0}]
B{0}.39:%x[-1,0|lower]/%x[-2,{0}]
)";

// Characters and pairs of them, their sorts, and the lengths of the known words around.
constexpr std::string_view for_words = R"(
Uc0:%x[-1,0|mask]
Uc1:%x[0,0|mask]
Uc2:%x[1,0|mask]
Up0:%x[-2,0|mask]/%x[-1,0|mask]
Up1:%x[-1,0|mask]/%x[0,0|mask]
Up2:%x[0,0|mask]/%x[1,0|mask]
Up3:%x[1,0|mask]/%x[2,0|mask]
Up4:%x[-1,0|mask]/%x[1,0|mask]
Us0:%x[-1,0|sort]/%x[0,0|sort]/%x[1,0|sort]
Ur0:%x[0,0|mask|repeats]/%x[1,0|mask|repeats]/%x[2,0|mask|repeats]
Uw0:%x[0,0|mask|begins "words"]/%x[0,0|mask|ends "words"]/%x[0,0|mask|inside "words"]
Uw1:%x[-1,0|mask|begins "words"]/%x[0,0|mask|begins "words"]/%x[1,0|mask|begins "words"]
Uw2:%x[-1,0|mask|ends "words"]/%x[0,0|mask|ends "words"]/%x[1,0|mask|ends "words"]
Uw3:%x[0,0|mask]/%x[0,0|mask|begins "words"]
Uw4:%x[0,0|mask]/%x[0,0|mask|ends "words"]
Uw5:%x[0,0|mask]/%x[0,0|mask|inside "words"]
)";

constexpr std::string_view for_names_in_characters = R"(
Uh0:
Uh1:%x[-2,0|fold]
Uh2:%x[-1,0|fold]
Uh3:%x[0,0|fold]
Uh4:%x[1,0|fold]
Uh5:%x[2,0|fold]
Uh6:%x[-2,0|mask]/%x[-1,0|mask]
Uh7:%x[-1,0|mask]/%x[0,0|mask]
Uh8:%x[0,0|mask]/%x[1,0|mask]
Uh9:%x[1,0|mask]/%x[2,0|mask]
Uh10:%x[-1,0|mask]/%x[1,0|mask]
Uh11:%x[-1,0|mask]/%x[0,0|mask]/%x[1,0|mask]
Uh12:%x[-1,0|sort]/%x[0,0|sort]/%x[1,0|sort]
Uh13:%x[0,0|mask]/%x[1,0|sort]
Uh14:%x[-1,0|sort]/%x[0,0|mask]
Uh15:%x[-3,0|mask]
Uh16:%x[3,0|mask]
Bh17:%x[0,0|mask]
Bh18:%x[-1,0|mask]
)";

struct Preset {
  std::string_view name;
  std::array<std::string_view, 2> of_tokens;
  std::string_view of_columns;  ///< For each further column, whose number replaces {0}.
  double c1 = 0;
  double c2 = 1;
  std::int64_t all_states_from = 0;
};

constexpr std::array<Preset, 5> presets = {{
    {"", {}, window},
    {"pos", {of_words, for_pos}, window, 0.03, 0.1, 20},
    {"chunk", {for_chunks}, with_words, 0.02, 0.2},
    {"ner", {of_words, for_names}, window, 0, 0.3, 5},
    {"segment", {for_words}, "", 0.03, 0.2, 1},
}};

}  // namespace

Task task_named(std::string_view name) {
  const auto* found = std::ranges::find(presets, name, &Preset::name);
  if (found != presets.end()) return static_cast<Task>(found - presets.begin());
  throw Error(fmt::format("the task must be segment, pos, chunk or ner, not '{}'", name));
}

std::string_view name_of(Task task) { return presets.at(static_cast<std::size_t>(task)).name; }

std::string templates_for(Task task, std::size_t columns, bool characters) {
  const Preset& preset = presets.at(static_cast<std::size_t>(task));
  // With no parts of speech to read, chunks need what would find those.
  const auto& of_tokens =
      task == Task::chunk && columns == 1 ? presets[1].of_tokens : preset.of_tokens;
  std::string text = task == Task::ner && characters
                         ? std::string(for_names_in_characters)
                         : std::string(of_tokens[0]).append(of_tokens[1]);
  for (std::size_t c = text.empty() ? 0 : 1; c < columns; ++c)
    text += fmt::format(fmt::runtime(preset.of_columns), c);
  return text + "B\n";
}

loglinear::Options options_for(Task task, loglinear::Algorithm algorithm) {
  const Preset& preset = presets.at(static_cast<std::size_t>(task));
  loglinear::Options options{.algorithm = algorithm,
                             .all_states_from = preset.all_states_from,
                             .all_possible_transitions = task != Task::none};
  if (loglinear::option_named("c1").belongs_to(algorithm)) options.c1 = preset.c1;
  if (loglinear::option_named("c2").belongs_to(algorithm)) options.c2 = preset.c2;
  return options;
}

}  // namespace markova::tagger
