#include "markova/eval/report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "markova/base/error.hpp"

namespace markova::eval {
namespace {

using Json = nlohmann::ordered_json;

double share(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

constexpr std::array<std::string_view, 3> mode_names = {"lenient", "strict", "runs"};

std::string_view name_of(Mode mode) { return mode_names.at(static_cast<std::size_t>(mode)); }

const char* name_of(Unit unit) {
  if (unit == Unit::tokens) return "tokens";
  return unit == Unit::chunks ? "chunks" : "words";
}

std::string scores_text(const Counts& counts) {
  return fmt::format("precision: {:6.2f}%; recall: {:6.2f}%; FB1: {:6.2f}",
                     100 * counts.precision(), 100 * counts.recall(), 100 * counts.f1());
}

std::string table_text(const std::map<std::string, Counts>& rows) {
  std::string text;
  for (const auto& [name, counts] : rows) {
    text += fmt::format("{:>17}: {}  {}\n", name, scores_text(counts), counts.guessed);
  }
  return text;
}

Json scores_json(const Counts& counts) {
  return {
      {"precision", counts.precision()}, {"recall", counts.recall()}, {"f1", counts.f1()},
      {"truth", counts.truth},           {"guessed", counts.guessed}, {"correct", counts.correct}};
}

Json table_json(const std::map<std::string, Counts>& rows) {
  Json table = Json::object();
  for (const auto& [name, counts] : rows) table[name] = scores_json(counts);
  return table;
}

}  // namespace

Mode mode_named(std::string_view name) {
  const auto found = std::ranges::find(mode_names, name);
  if (found != mode_names.end()) return static_cast<Mode>(found - mode_names.begin());
  throw Error(fmt::format("mode must be 'lenient', 'strict' or 'runs', not '{}'", name));
}

double Counts::precision() const { return share(correct, guessed); }
double Counts::recall() const { return share(correct, truth); }
double Counts::f1() const { return share(2 * correct, truth + guessed); }

Counts& Counts::operator+=(const Counts& other) {
  truth += other.truth;
  guessed += other.guessed;
  correct += other.correct;
  return *this;
}

double Report::accuracy() const { return share(correct_tokens, tokens); }
double Report::headline() const { return unit == Unit::tokens ? accuracy() : total.f1(); }

std::string Report::text() const {
  if (unit == Unit::tokens) {
    return fmt::format(
        "processed {} tokens in {} sequences; correct: {} tokens, {} sequences.\n"
        "accuracy: {:6.2f}%\n{}",
        tokens, sequences, correct_tokens, correct_sequences, 100 * accuracy(),
        table_text(by_label));
  }
  return fmt::format(
      "processed {0} tokens with {2} {1}; found: {3} {1}; correct: {4}.\n"
      "accuracy: {5:6.2f}%; {6}\n{7}"
      "mode: {8}; scheme: {9}; ill-formed: {10} in the truth, {11} in the guess.\n",
      tokens, unit == Unit::chunks ? "phrases" : "words", total.truth, total.guessed, total.correct,
      100 * accuracy(), scores_text(total), table_text(by_type), name_of(mode),
      labels::name_of(scheme), ill_formed_truth, ill_formed_guessed);
}

std::string Report::json() const {
  Json object = {{"unit", name_of(unit)}, {"mode", name_of(mode)}, {"accuracy", accuracy()}};
  object.update(scores_json(total));
  object["tokens"] = tokens;
  object["correct_tokens"] = correct_tokens;
  object["sequences"] = sequences;
  object["correct_sequences"] = correct_sequences;
  if (unit != Unit::tokens) {
    object["scheme"] = labels::name_of(scheme);
    object["ill_formed_truth"] = ill_formed_truth;
    object["ill_formed_guessed"] = ill_formed_guessed;
  }
  object["by_type"] = table_json(by_type);
  object["by_label"] = table_json(by_label);
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace markova::eval
