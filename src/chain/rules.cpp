#include "markova/chain/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/memory.hpp"
#include "base/sorting.hpp"
#include "chain/tables.hpp"
#include "markova/base/error.hpp"

namespace markova::chain {

using labels::Role;
using labels::Tag;

Constraints Constraints::with(const Constraints& more) const {
  Constraints both = more;
  if (!both.scheme) both.scheme = scheme;
  both.forbidden.insert(both.forbidden.end(), forbidden.begin(), forbidden.end());
  both.once.insert(both.once.end(), once.begin(), once.end());
  sort_unique(both.once);
  sort_unique(both.forbidden);
  return both;
}

Rules::Rules(std::vector<std::string> names, const Constraints& constraints)
    : names_(std::move(names)), by_name_(names_.size()), fields_(names_.size()) {
  std::iota(by_name_.begin(), by_name_.end(), 0);
  const auto name_of = [this](Label label) -> const std::string& { return names_[label]; };
  std::ranges::sort(by_name_, {}, name_of);
  if (const auto twice = std::ranges::adjacent_find(by_name_, {}, name_of);
      twice != by_name_.end()) {
    throw Error(fmt::format("the label '{}' is listed twice", names_[*twice]));
  }
  const std::vector<std::string_view> views(names_.begin(), names_.end());
  const bool plain = !constraints.scheme && labels::kind_of(views) == labels::Kind::plain;
  for (const std::string_view name : views) {
    const auto tag = plain && name != "O" ? Tag{Role::inside, name} : labels::parse_tag(name);
    if (!tag) {
      throw Error(
          fmt::format("a scheme needs tags such as B-X and O, and the label '{}' is none", name));
    }
    tags_.push_back(*tag);
  }
  if (constraints.scheme) forbid_by(*constraints.scheme);
  for (const auto& [from, to] : constraints.forbidden) {
    if (from.empty()) {
      never_first_.push_back(label_named(to));
    } else if (to.empty()) {
      never_last_.push_back(label_named(from));
    } else {
      forbidden_.push_back({label_named(from), label_named(to)});
    }
  }
  sort_unique(forbidden_);
  number_fields(constraints.once);
}

void Rules::forbid_by(labels::Scheme scheme) {
  const auto count = static_cast<Label>(tags_.size());
  require_memory(64.0 * count * count, "a scheme for so many labels", "tag without one");
  // Under the wrong scheme no span could be completed, and all tokens would quietly come out as O.
  if (!fits(scheme, tags_)) {
    throw Error(
        fmt::format("the labels are not those of the scheme {}; name the scheme that they follow",
                    name_of(scheme)));
  }
  for (Label i = 0; i < count; ++i) {
    if (!allows(scheme, {}, tags_[i])) never_first_.push_back(i);
    if (!allows(scheme, tags_[i], {})) never_last_.push_back(i);
    for (Label j = 0; j < count; ++j) {
      if (!allows(scheme, tags_[i], tags_[j])) forbidden_.push_back({i, j});
    }
  }
}

void Rules::number_fields(const std::vector<std::string>& once) {
  std::map<std::string_view, std::uint64_t> bits;
  for (const std::string& name : once) {
    bool found = false;
    for (std::size_t j = 0; j < tags_.size(); ++j) {
      if (tags_[j].role == Role::outside || (name != "*" && name != tags_[j].type)) continue;
      if (!bits.contains(tags_[j].type) && bits.size() == 64) {
        throw Error("at most 64 fields can be once-only; name those that are");
      }
      fields_[j] = bits.emplace(tags_[j].type, std::uint64_t{1} << bits.size() % 64).first->second;
      once_ |= fields_[j];
      found = true;
    }
    if (!found && name != "*") {
      throw Error(fmt::format("there is no field '{}'; that of B-X and I-X is X", name));
    }
  }
}

Label Rules::label_named(std::string_view name) const {
  const auto found = std::ranges::lower_bound(
      by_name_, name, {}, [this](Label label) { return std::string_view(names_[label]); });
  if (found == by_name_.end() || names_[*found] != name) {
    throw Error(fmt::format("'{}' is not one of the labels", name));
  }
  return *found;
}

std::vector<labels::Span> Rules::spans_of(std::span<const Label> path) const {
  std::vector<Tag> tags;
  tags.reserve(path.size());
  for (const Label label : path) tags.push_back(tags_[label]);
  std::vector<labels::Span> spans;
  find_spans(tags, spans);
  return spans;
}

std::uint64_t Rules::repeated_in(std::span<const Label> path) const {
  std::uint64_t seen = 0;
  std::uint64_t repeated = 0;
  for (std::size_t t = 0; once_ != 0 && t < path.size(); ++t) {
    const std::uint64_t opened = t == 0 ? field_of(path[0]) : opened_by({path[t - 1], path[t]});
    repeated |= seen & opened;
    seen |= opened;
  }
  return repeated;
}

template <std::floating_point Real>
Edges<Real> Rules::restricted(const Edges<Real>& edges) const {
  std::vector<Move> moves;
  std::ranges::set_union(edges.moves(), forbidden_, std::back_inserter(moves));
  std::vector<Real> scores;
  scores.reserve(moves.size());
  for (const Move move : moves) {
    scores.push_back(std::ranges::binary_search(forbidden_, move) ? forbidden<Real>
                                                                  : edges.score(move));
  }
  Edges<Real> legal(edges.labels(), moves, edges.tables().rest);
  legal.assign(scores);
  return legal;
}

template <std::floating_point Real>
void Rules::restrict_ends(Rows<Real> node) const {
  if (node.rows() == 0) return;
  for (const Label label : never_first_) node[0][label] = forbidden<Real>;
  for (const Label label : never_last_) node[node.rows() - 1][label] = forbidden<Real>;
}

template <std::floating_point Real>
void keep_only(std::span<const Label> allowed, std::span<Real> scores) {
  for (std::size_t j = 0; !allowed.empty() && j < scores.size(); ++j) {
    if (std::ranges::count(allowed, j) == 0) scores[j] = forbidden<Real>;
  }
}

template Edges<float> Rules::restricted(const Edges<float>&) const;
template Edges<double> Rules::restricted(const Edges<double>&) const;
template void Rules::restrict_ends(Rows<float>) const;
template void Rules::restrict_ends(Rows<double>) const;
template void keep_only(std::span<const Label>, std::span<float>);
template void keep_only(std::span<const Label>, std::span<double>);

}  // namespace markova::chain
