// An explanation in words, for a terminal and for a page.
#include <algorithm>
#include <map>

#include "markova/tagger/inspect.hpp"
#include "report/drawings.hpp"

namespace markova::report {
namespace {

using tagger::Explanation;
using tagger::Reason;
using tagger::RunnerUp;

/// A reason, or the sum of those that are not listed.
struct Line {
  double best = 0;
  double other = 0;
  std::string what, source, where;
};

/// What both forms say about one explanation.
class Wording {
 public:
  Wording(const Explanation& explanation, std::size_t reasons)
      : all_(explanation), reasons_(reasons) {}

  [[nodiscard]] std::string word(std::size_t t) const { return word_at(all_.words[t], t); }
  [[nodiscard]] std::string name(tagger::Label label) const {
    return legible(all_.model.labels()[label], 40);
  }

  /// Empty if every token is explained.
  [[nodiscard]] std::string left_out() const {
    if (all_.tokens.size() == all_.words.size()) return {};
    return fmt::format("{} of {}; these are {} to {}",
                       counted(all_.words.size() - all_.tokens.size(), "token"),
                       counted(all_.words.size()), counted(all_.tokens.front().position + 1),
                       counted(all_.tokens.back().position + 1));
  }

  /// Where `labels`, which start at `first`, leave the best path, other than at `skipped`.
  [[nodiscard]] std::string changes(std::span<const tagger::Label> labels, std::size_t first,
                                    std::optional<std::size_t> skipped = {}) const {
    constexpr std::size_t most = 6;
    std::string text;
    std::size_t count = 0;
    for (std::size_t t = first; t < first + labels.size(); ++t) {
      if (t == skipped || labels[t - first] == all_.label(t) || ++count > most) continue;
      text += fmt::format("{}{} as {}", count > 1 ? ", " : "", word(t), name(labels[t - first]));
      if (t < all_.tokens.front().position || t > all_.tokens.back().position)
        text += fmt::format(" (token {})", counted(t + 1));
    }
    return count > most ? fmt::format("{} and {} more", text, count - most) : text;
  }

  [[nodiscard]] std::string verdict(const Explanation::Token& token) const {
    const auto& [t, marginals, other] = token;
    const auto with_chance = [&](tagger::Label label) {
      return fmt::format("{} ({})", name(label), percent(std::min(token.marginals[label], 1.0F)));
    };
    if (!other) return with_chance(all_.label(t)) + " is the only legal label";
    const std::string also = changes(other->labels, other->first, t);
    return fmt::format("{} leads {} by {}{}", with_chance(all_.label(t)),
                       with_chance(all_.label(t, *other)),
                       weight(std::max(other->margin, 0.0)).substr(1),
                       also.empty() ? "" : ", which would take " + also);
  }

  /// The strongest reasons for and against, and then the rest as one.
  [[nodiscard]] std::vector<Line> lines(const RunnerUp& other) const {
    const std::vector<Repeated> all = merged(other);
    std::vector<Line> lines;
    Line rest;
    std::size_t unlisted = 0;
    for (std::size_t k = 0; k < all.size(); ++k) {
      const auto& [reason, times] = all[k];
      if ((reason.lead() > 0 ? k : all.size() - 1 - k) < reasons_) {
        lines.push_back(line_of(reason, other));
        if (times > 1) lines.back().where += fmt::format(" and {} more", times - 1);
        continue;
      }
      rest.best += reason.best;
      rest.other += reason.other;
      ++unlisted;
    }
    rest.what = counted(unlisted, "more feature");
    if (unlisted > 0) lines.push_back(rest);
    return lines;
  }

 private:
  struct Repeated {
    Reason reason;  ///< The sum, at the earliest position.
    std::size_t times = 0;
  };

  /// A feature that fires at several positions is one reason, or it would crowd out the others.
  [[nodiscard]] std::vector<Repeated> merged(const RunnerUp& other) const {
    std::map<std::tuple<Reason::Kind, std::string_view, chain::Move, chain::Move>, std::size_t>
        places;
    std::vector<Repeated> all;
    for (const Reason& reason : other.reasons) {
      const std::size_t t = reason.position;
      chain::Move best;
      chain::Move instead;
      if (reason.kind == Reason::Kind::move) {
        best = {all_.label(t - 1), all_.label(t)};
        instead = {all_.label(t - 1, other), all_.label(t, other)};
      }
      const auto [place, is_new] =
          places.try_emplace({reason.kind, reason.attribute, best, instead}, all.size());
      if (is_new) all.push_back({{reason.kind, t, reason.attribute}});
      auto& [sum, times] = all[place->second];
      sum.position = std::min(sum.position, t);
      sum.best += reason.best;
      sum.other += reason.other;
      ++times;
    }
    std::ranges::stable_sort(all, std::greater{},
                             [](const Repeated& r) { return r.reason.lead(); });
    return all;
  }

  [[nodiscard]] Line line_of(const Reason& reason, const RunnerUp& other) const {
    const std::size_t t = reason.position;
    Line line{reason.best, reason.other, legible(reason.attribute, 48),
              legible(tagger::template_of(all_.model, reason.attribute), 60), word(t)};
    if (reason.kind == Reason::Kind::normaliser) line.what = "the next step's normaliser";
    if (reason.kind == Reason::Kind::move) {
      line.what += fmt::format("{}{} → {}, not {} → {}", line.what.empty() ? "" : " with ",
                               name(all_.label(t - 1)), name(all_.label(t)),
                               name(all_.label(t - 1, other)), name(all_.label(t, other)));
    }
    return line;
  }

  const Explanation& all_;
  std::size_t reasons_;
};

std::string reasons_text(const std::vector<Line>& lines) {
  std::size_t what = 0;
  std::size_t where = 0;
  for (const Line& line : lines) {
    what = std::max(what, width_of(line.what));
    where = std::max(where, width_of(line.where));
  }
  std::string text;
  for (const Line& line : lines) {
    text += fmt::format("  {:>7}  {}{:{}}  {}{:{}}  {}", weight(line.best - line.other), line.where,
                        "", where - width_of(line.where), line.what, "", what - width_of(line.what),
                        line.source);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

Markup reasons_table(const std::vector<Line>& lines) {
  double largest = 0;
  for (const Line& line : lines) largest = std::max(largest, std::abs(line.best - line.other));
  Markup rows;
  for (const auto& [best, other, what, source, where] : lines) {
    rows.add(R"(<tr>{}<td class="n">{}</td><td class="n">{}</td><td>{}</td>)"
             "<td><code>{}</code></td><td><small><code>{}</code></small></td></tr>",
             bar_cell((best - other) / largest, weight(best - other)), weight(best), weight(other),
             where, what, source);
  }
  return table({">Lead", ">Winner", ">Runner-up", "At", "Feature", "Template"}, rows);
}

Markup sequence_part(const Explanation& all, std::size_t reasons) {
  const Wording wording(all, reasons);
  Markup part = lattice(all);
  if (!wording.left_out().empty()) part += omission(wording.left_out());
  Markup rows;
  for (std::size_t p = 0; p < all.paths.size(); ++p) {
    const double chance = std::exp(all.paths[p].log_probability);
    rows.add(R"(<tr><td>{}</td>{}<td class="n">{}</td><td>{}</td></tr>)", p + 1,
             bar_cell(chance, percent(chance)), number(all.paths[p].log_probability),
             p == 0 ? "the best" : wording.changes(all.paths[p].labels, 0));
  }
  part += table({"Path", ">Probability", ">Logarithm", "Differences"}, rows);

  std::vector<double> doubts;
  doubts.reserve(all.tokens.size());
  for (const auto& token : all.tokens)
    doubts.push_back(token.runner_up ? -token.runner_up->margin : -1e300);
  const std::vector<std::size_t> closest = highest(doubts, 2);
  for (std::size_t k = 0; k < all.tokens.size(); ++k) {
    const Explanation::Token& token = all.tokens[k];
    const bool has_reasons = token.runner_up && !token.runner_up->reasons.empty();
    part.add("<details{}><summary><b><bdi>{}</bdi></b>: {}</summary>{}</details>\n",
             Markup(std::ranges::count(closest, k) > 0 ? R"( open="")" : ""),
             wording.word(token.position), wording.verdict(token),
             has_reasons ? reasons_table(wording.lines(*token.runner_up))
                         : Markup("<p>No feature sets it apart.</p>"));
  }
  return part;
}

}  // namespace

std::string explanation_text(const Explanation& explanation, std::size_t reasons) {
  if (explanation.tokens.empty()) return {};
  const Wording wording(explanation, reasons);
  std::string text;
  for (std::size_t p = 0; p < explanation.paths.size(); ++p) {
    const auto& [labels, log_probability] = explanation.paths[p];
    text += fmt::format("Path {} ({}):", p + 1, percent(std::exp(log_probability)));
    for (std::size_t k = 0; p == 0 && k < explanation.tokens.size(); ++k) {
      const std::size_t t = explanation.tokens[k].position;
      text += fmt::format(" {}/{}", wording.word(t), wording.name(labels[t]));
    }
    text += p == 0 ? "\n" : fmt::format(" {}\n", wording.changes(labels, 0));
  }
  if (!wording.left_out().empty()) text += fmt::format("Left out: {}.\n", wording.left_out());
  for (const Explanation::Token& token : explanation.tokens) {
    text += fmt::format("{}: {}\n", wording.word(token.position), wording.verdict(token));
    if (token.runner_up) text += reasons_text(wording.lines(*token.runner_up));
  }
  return text;
}

Page explanation_page(std::span<const Explanation> explanations, std::size_t reasons,
                      std::size_t left_out) {
  Markup body(
      "<p>Circles give each label's probability in percent. A label's runner-up is the one on the "
      "best path that avoids it, and the features' leads add up to the gap between the two paths' "
      "log-probabilities. Open a token to see them.</p>");
  for (const Explanation& explanation : explanations) {
    std::string heading;
    for (const Explanation::Token& token : explanation.tokens)
      heading += word_at(explanation.words[token.position], token.position) + " ";
    body += section(heading.empty() ? "An empty sequence" : legible(heading, 90));
    if (!heading.empty()) body += sequence_part(explanation, reasons);
  }
  if (left_out > 0) body += omission(counted(left_out, "more sequence"));
  return {"Why each label won", body.text()};
}

}  // namespace markova::report
