#include "segment/cutter.hpp"

#include <limits>
#include <utility>

#include "text/characters.hpp"

namespace markova::segment {
namespace {

constexpr std::size_t longest_known = 16;  ///< Of the model's words that are looked for.

}  // namespace

Cutter::Cutter(const WordModel& model) : model_(model), scorer_(model.scorer()) {
  for (const labels::Tag& tag : model.rules().tags())
    opens_.push_back(tag.role == labels::Role::begin || tag.role == labels::Role::single);
}

void Cutter::cut(std::u32string_view text, const Request& request) {
  text_ = text;
  units_.find(text);
  matches_.all.clear();
  index_ =
      request.dictionary && request.dictionary->size() > 0 ? &request.dictionary->index() : nullptr;
  if (index_)
    index_->find({units_.usual.data(), text.size()},
                 request.pos || request.entities || request.confidence, matches_);
  if (!matches_.all.empty()) choose_forced();

  lattice_ = scorer_->score(text, units_.breaks, node_.resize(text.size(), opens_.size()));
  summed_ = false;
  decode();
  if (!matches_.all.empty()) {
    if (choose_soft()) decode();
    while (split_banned()) decode();
  }
  if (!request.new_words) split_unknown();
}

void Cutter::decode() {
  const std::size_t size = text_.size();
  const Gap* gaps = units_.gaps.data();
  for (const auto& [first, last] : units_.settled) {
    for (std::size_t t = first; t <= last && t < size; ++t) {
      for (std::size_t j = 0; gaps[t] != Gap::open && j < opens_.size(); ++j) {
        if ((opens_[j] != 0) == (gaps[t] == Gap::joined))
          node_[t][j] = -std::numeric_limits<float>::infinity();
      }
    }
  }
  path_.resize(size);
  legal_ = chain::viterbi(lattice_, std::span(path_), workspace_).has_value();
  const bool ruled = legal_;
  if (!ruled) {  // A small corpus may not have shown every label; the rules are then applied after.
    lattice_ = scorer_->score(text_, units_.breaks, node_.view());
    legal_ = chain::viterbi(lattice_, std::span(path_), workspace_).has_value();
  }
  starts_.resize(size + 1);
  std::uint8_t* const starts = starts_.data();
  const std::uint8_t* const opens = opens_.data();
  const chain::Label* const path = path_.data();
  if (!legal_) std::fill_n(starts, size, 1);
  for (std::size_t t = 0, count = legal_ ? size : 0; t < count; ++t) starts[t] = opens[path[t]];
  for (std::size_t t = 0; !ruled && t < size; ++t)
    starts[t] = gaps[t] == Gap::open ? starts[t] : gaps[t] == Gap::cut;
  starts[size] = 1;
}

float Cutter::chance_of_cut(std::size_t t) {
  if (units_.gaps[t] != Gap::open || !legal_) return units_.gaps[t] == Gap::joined ? 0 : 1;
  if (!std::exchange(summed_, true))
    std::ignore =
        chain::marginals(lattice_, {marginals_.resize(text_.size(), opens_.size())}, workspace_);
  float chance = 0;
  for (std::size_t j = 0; j < opens_.size(); ++j)
    chance += static_cast<float>(opens_[j]) * marginals_[t][j];
  return chance;
}

bool Cutter::is_free(std::size_t begin, std::size_t end) const {
  return units_.gaps[begin] != Gap::joined && units_.gaps[end] != Gap::joined &&
         held_[begin] + held_[end] == 0 &&
         (!index_->has_forced ||
          std::all_of(&taken_[begin], &taken_[end], [](std::uint8_t taken) { return taken == 0; }));
}

void Cutter::choose(std::size_t begin, const Match& match) {
  chosen_[begin] = &match;
  for (std::size_t t = begin + 1; t < match.end; ++t) held_[t] = 1;
}

void Cutter::choose_forced() {
  chosen_.assign(text_.size(), nullptr);
  taken_.assign(text_.size() + 1, 0);
  held_.assign(text_.size() + 1, 0);
  for (std::size_t t = 0; index_->has_forced && t < text_.size(); ++t) {
    const Match* match =
        matches_.first_at(t, [&](const Match& m) { return m.wish.forced && is_free(t, m.end); });
    if (match == nullptr) continue;
    choose(t, *match);
    std::fill(&taken_[t], &taken_[match->end], 1);
    units_.cut(t);
    units_.cut(match->end);
  }
}

// First come the entries at whose ends the model cuts already, and then those for which it has to
// change its mind. Returns whether it has.
bool Cutter::choose_soft() {
  const auto is_soft = [&](std::size_t t, const Match& m) {
    return !m.wish.bans() && is_free(t, m.end);
  };
  for (std::size_t t = 0; t < text_.size(); ++t) {
    if (starts_[t] == 0) continue;
    const Match* match =
        matches_.first_at(t, [&](const Match& m) { return starts_[m.end] != 0 && is_soft(t, m); });
    if (match != nullptr) choose(t, *match);
  }
  bool changed = false;
  for (std::size_t t = 0; t < text_.size(); ++t) {
    if (held_[t] != 0) continue;
    const Match* match = matches_.first_at(t, [&](const Match& m) {
      if (m.end <= (chosen_[t] ? chosen_[t]->end : t + 1) || !is_soft(t, m)) return false;
      const float least = 1 / (1000 + std::max(m.wish.frequency, 0.0F));
      return chance_of_cut(t) >= least && chance_of_cut(m.end) >= least;
    });
    if (match == nullptr) continue;
    choose(t, *match);
    changed = true;
  }
  for (std::size_t t = 0; t < text_.size(); t = chosen_[t] ? chosen_[t]->end : t + 1) {
    if (chosen_[t] == nullptr || chosen_[t]->end == t + 1) continue;
    units_.cut(t);
    units_.cut(chosen_[t]->end);
  }
  return changed;
}

std::size_t Cutter::end_of_word(std::size_t begin) const {
  if (!matches_.all.empty() && chosen_[begin] && chosen_[begin]->end > begin + 1)
    return chosen_[begin]->end;
  std::size_t end = begin + 1;
  while (starts_[end] == 0) ++end;
  return end;
}

// Cuts each banned word where the model minds least.
bool Cutter::split_banned() {
  bool changed = false;
  for (std::size_t begin = 0, end = 0; index_->has_bans && begin < text_.size(); begin = end) {
    end = end_of_word(begin);
    if (!matches_.first_at(begin, [&](const Match& m) { return m.end == end && m.wish.bans(); }))
      continue;
    std::size_t best = begin;
    for (std::size_t t = begin + 1; t < end; ++t) {
      if (units_.gaps[t] == Gap::open && (best == begin || chance_of_cut(t) > chance_of_cut(best)))
        best = t;
    }
    units_.cut(best);
    changed |= best != begin;
  }
  return changed;
}

bool Cutter::is_known(std::size_t begin, std::size_t end) const {
  if (units_.gaps[begin] == Gap::joined || units_.gaps[end] == Gap::joined) return false;
  const Match* own = matches_.first_at(begin, [&](const Match& m) { return m.end == end; });
  if (own != nullptr) return !own->wish.bans();
  return end - begin <= longest_known && model_.knows(text_.substr(begin, end - begin));
}

void Cutter::split_unknown() {
  for (std::size_t begin = 0, end = 0; begin < text_.size(); begin = end) {
    end = end_of_word(begin);
    if (is_known(begin, end)) continue;
    for (std::size_t from = begin, to = 0; from < end; from = to) {
      to = std::min(end, from + longest_known);
      while (to > from + 1 && !is_known(from, to)) --to;
      while (units_.gaps[to] == Gap::joined) ++to;
      starts_[to] = 1;
      units_.cut(to);
    }
  }
}

const Matches::Match* Cutter::entry_of(const Token& word) const {
  const Match* entry = matches_.all.empty() ? nullptr : chosen_[word.begin];
  return entry != nullptr && entry->end == word.end ? entry : nullptr;
}

void Cutter::list(std::vector<Token>& words, bool tagged) {
  const std::size_t size = text_.size();
  const bool plain = matches_.all.empty();
  ends_.resize(size + 1);
  std::uint32_t* const ends = ends_.data();
  const std::uint8_t* const starts = starts_.data();
  const std::uint8_t* const held = held_.data();
  std::size_t count = 0;
  for (std::size_t t = 1; t <= size; ++t) {
    ends[count] = t;
    count += starts[t] & (plain ? 1 : held[t] ^ 1);
  }
  for (std::size_t begin = 0; const std::size_t end : std::span(ends, count)) {
    Token& word = words.emplace_back();
    word.begin = std::exchange(begin, end);
    word.end = end;
    if (const Match* entry = tagged ? entry_of(word) : nullptr)
      word.tag = index_->tags[entry->wish.tag];
  }
}

void Cutter::add_confidence(std::span<Token> words) {
  decode();  // For the cuts that were settled last.
  const auto& breaks = units_.breaks;
  std::size_t first = 0;
  std::size_t last = 0;
  for (Token& word : words) {
    const auto next = std::ranges::upper_bound(breaks, word.begin);
    const std::size_t run_end = next == breaks.end() ? text_.size() : *next;
    if (!legal_ || entry_of(word) != nullptr || is_blank(text_[word.begin])) continue;
    if (run_end != last) {
      first = next == breaks.begin() ? 0 : *(next - 1);
      last = run_end;
      chain::Lattice<float> run = lattice_;
      run.node = run.node.slice(first, last);
      run.breaks = {};
      if (!run.terms.first.empty())
        run.terms.first = run.terms.first.subspan(first, last - first + 1);
      distribution_.reset(run, model_.rules());
    }
    word.confidence = static_cast<float>(
        distribution_.span_probability(word.begin - first, word.end - first, ""));
  }
}

void Cutter::add_known(Mode mode, std::vector<Token>& words, std::size_t first) const {
  const std::vector<Token> plain(words.begin() + static_cast<std::ptrdiff_t>(first), words.end());
  words.resize(first);
  for (const Token& word : plain) {
    const std::size_t limit = mode == Mode::all ? plain.back().end : word.end;
    for (std::size_t begin = word.begin; begin < word.end; ++begin) {
      const Match* longest = matches_.first_at(begin, [](const Match&) { return true; });
      std::size_t furthest =
          std::max<std::size_t>(begin + longest_known, longest ? longest->end : 0);
      if (begin == word.begin) furthest = std::max(furthest, word.end);
      for (std::size_t end = begin + 1; end <= std::min(limit, furthest); ++end) {
        if (begin == word.begin && end == word.end) {
          words.push_back(word);
        } else if (end > begin + 1 && is_known(begin, end)) {
          words.push_back({begin, end});
        }
      }
    }
  }
}

}  // namespace markova::segment
