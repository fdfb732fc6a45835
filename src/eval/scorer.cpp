#include "markova/eval/scorer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <unordered_map>
#include <utility>
#include <vector>

namespace markova::eval {
namespace {

using labels::scheme_count;

// The scheme is known only at the end, so spans are counted under each.
struct SpanCounts {
  Counts lenient;
  std::array<Counts, scheme_count> strict;

  void add(std::size_t Counts::*field, std::bitset<scheme_count> schemes) {
    ++(lenient.*field);
    for (std::size_t s = 0; s < scheme_count; ++s) strict[s].*field += schemes[s] ? 1 : 0;
  }
};

using SpanCountsByType = std::map<std::string_view, SpanCounts>;

struct Label {
  labels::Tag tag;
  Counts tokens;
  SpanCounts* spans = nullptr;  ///< Of the tag's type.
};

// One sequence of the truth or of the guess.
struct Side {
  std::vector<Label*> labels;
  std::vector<labels::Tag> tags;
  std::vector<labels::Span> spans;

  void count_spans(std::size_t Counts::*field) {
    tags.clear();
    for (const Label* label : labels) tags.push_back(label->tag);
    labels::find_spans(tags, spans);
    for (const auto& span : spans) counts_of(span).add(field, span.schemes);
  }

  [[nodiscard]] SpanCounts& counts_of(const labels::Span& span) const {
    return *labels[span.begin]->spans;
  }
};

void count_matches(const Side& truth, const Side& guess) {
  auto other = guess.spans.begin();
  for (const auto& span : truth.spans) {
    while (other != guess.spans.end() && other->begin < span.begin) ++other;
    if (other == guess.spans.end()) return;
    if (other->begin == span.begin && other->end == span.end && other->type == span.type) {
      truth.counts_of(span).add(&Counts::correct, span.schemes & other->schemes);
    }
  }
}

// The scheme under which most true spans are well formed; the guesses break ties.
std::size_t best_scheme(const SpanCountsByType& types) {
  std::array<std::pair<std::size_t, std::size_t>, scheme_count> fit{};
  for (const auto& [type, counts] : types) {
    for (std::size_t s = 0; s < scheme_count; ++s) {
      fit[s].first += counts.strict[s].truth;
      fit[s].second += counts.strict[s].guessed;
    }
  }
  return static_cast<std::size_t>(std::ranges::max_element(fit) - fit.begin());
}

void report_spans(const SpanCountsByType& types, Report& report) {
  const std::size_t scheme = best_scheme(types);
  report.scheme = static_cast<labels::Scheme>(scheme);
  for (const auto& [type, counts] : types) {
    const Counts& strict = counts.strict[scheme];
    report.ill_formed_truth += counts.lenient.truth - strict.truth;
    report.ill_formed_guessed += counts.lenient.guessed - strict.guessed;
    const Counts& scored = report.mode == Mode::strict ? strict : counts.lenient;
    report.total += scored;
    if (report.unit == Unit::chunks && scored != Counts{}) report.by_type.emplace(type, scored);
  }
}

}  // namespace

struct Scorer::State {
  Report tally;                   ///< Only the mode and the counts of tokens and sequences.
  std::deque<std::string> names;  ///< What every string_view below points into.
  std::unordered_map<std::string_view, Label> labels;
  SpanCountsByType types;
  bool all_tags = true;
  Side truth, guess;

  Label& label_named(std::string_view name) {
    if (const auto found = labels.find(name); found != labels.end()) return found->second;
    name = names.emplace_back(name);
    const auto parsed = tally.mode == Mode::runs && name != "O"
                            ? labels::Tag{labels::Role::inside, name}
                            : labels::parse_tag(name);
    all_tags &= parsed.has_value();
    const auto tag = parsed.value_or(labels::Tag{});
    return labels[name] = {.tag = tag, .spans = &types[tag.type]};
  }
};

Scorer::Scorer(Mode mode) : state_(std::make_unique<State>()) { state_->tally.mode = mode; }
Scorer::Scorer(Scorer&&) noexcept = default;
Scorer& Scorer::operator=(Scorer&&) noexcept = default;
Scorer::~Scorer() = default;

void Scorer::add(std::span<const std::string_view> truth, std::span<const std::string_view> guess) {
  State& state = *state_;
  if (truth.size() != guess.size()) {
    throw Error(fmt::format("sequence {} has {} true labels but {} guessed ones",
                            state.tally.sequences, truth.size(), guess.size()));
  }
  if (truth.empty()) return;

  state.truth.labels.clear();
  state.guess.labels.clear();
  std::size_t correct = 0;
  for (std::size_t t = 0; t < truth.size(); ++t) {
    Label& expected = state.label_named(truth[t]);
    Label& guessed = guess[t] == truth[t] ? expected : state.label_named(guess[t]);
    ++expected.tokens.truth;
    ++guessed.tokens.guessed;
    if (&expected == &guessed) {
      ++expected.tokens.correct;
      ++correct;
    }
    state.truth.labels.push_back(&expected);
    state.guess.labels.push_back(&guessed);
  }
  state.tally.tokens += truth.size();
  state.tally.correct_tokens += correct;
  ++state.tally.sequences;
  if (correct == truth.size()) ++state.tally.correct_sequences;

  if (!state.all_tags) return;
  state.truth.count_spans(&Counts::truth);
  state.guess.count_spans(&Counts::guessed);
  count_matches(state.truth, state.guess);
}

Report Scorer::report() const {
  Report report = state_->tally;
  for (const auto& [name, label] : state_->labels) report.by_label.emplace(name, label.tokens);

  const std::vector<std::string_view> names(state_->names.begin(), state_->names.end());
  const labels::Kind kind =
      report.mode == Mode::runs ? labels::Kind::chunks : labels::kind_of(names);
  if (kind == labels::Kind::plain) {
    report.total = {report.tokens, report.tokens, report.correct_tokens};
  } else {
    report.unit = kind == labels::Kind::words ? Unit::words : Unit::chunks;
    report_spans(state_->types, report);
  }
  return report;
}

}  // namespace markova::eval
