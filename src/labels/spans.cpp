#include "markova/labels/spans.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "markova/base/error.hpp"

namespace markova::labels {
namespace {

bool opens(Role role) { return role == Role::begin || role == Role::single; }
bool closes(Role role) { return role == Role::end || role == Role::single; }

bool same_type(const Tag& left, const Tag& right) {
  return left.role != Role::outside && right.role != Role::outside && left.type == right.type;
}

using Schemes = std::bitset<scheme_count>;
constexpr std::array<std::string_view, scheme_count> names = {"IOB2", "BIOES", "IOE2", "IOB1",
                                                              "IOE1"};

// These two give the schemes, in the order of `names`, in which a span may start or stop so.
// IOB1 and IOE1 mark a span's edge only where it touches another span of its type.
Schemes may_start(const Tag& before, const Tag& first) {
  if (!opens(first.role)) return 0b11100;
  return same_type(before, first) ? 0b01011 : 0b00011;
}
Schemes may_stop(const Tag& last, const Tag& after) {
  if (!closes(last.role)) return 0b11001;
  return same_type(last, after) ? 0b10110 : 0b00110;
}

Schemes schemes_of(std::span<const Tag> tags, std::size_t begin, std::size_t end) {
  return may_start(begin > 0 ? tags[begin - 1] : Tag{}, tags[begin]) &
         may_stop(tags[end - 1], end < tags.size() ? tags[end] : Tag{});
}

}  // namespace

std::string_view name_of(Scheme scheme) { return names[static_cast<std::size_t>(scheme)]; }

Scheme scheme_named(std::string_view name) {
  std::string upper(name);
  for (char& letter : upper) letter = std::toupper(static_cast<unsigned char>(letter));
  if (upper == "BIO") return Scheme::iob2;
  if (upper == "IOBES" || upper == "BILOU" || upper == "BMES") return Scheme::bioes;
  const auto* found = std::ranges::find(names, upper);
  if (found != names.end()) return static_cast<Scheme>(found - names.begin());
  throw Error("the scheme must be bio, bioes, bilou, bmes, iob1, ioe1 or ioe2, not '" +
              std::string(name) + "'");
}

bool fits(Scheme scheme, std::span<const Tag> tags) {
  using enum Scheme;
  const bool starts = std::ranges::any_of(tags, opens, &Tag::role);
  const bool ends = std::ranges::any_of(tags, closes, &Tag::role);
  if (scheme == iob1 || scheme == ioe1) return scheme == iob1 ? !ends : !starts;
  return starts == (scheme != ioe2) && ends == (scheme != iob2);
}

bool joined(const Tag& left, const Tag& right) {
  return !closes(left.role) && !opens(right.role) && same_type(left, right);
}

bool allows(Scheme scheme, const Tag& left, const Tag& right) {
  const auto bit = static_cast<std::size_t>(scheme);
  return joined(left, right) || ((left.role == Role::outside || may_stop(left, right)[bit]) &&
                                 (right.role == Role::outside || may_start(left, right)[bit]));
}

void find_spans(std::span<const Tag> tags, std::vector<Span>& spans) {
  spans.clear();
  for (std::size_t begin = 0, end = 1; begin < tags.size(); begin = end++) {
    if (tags[begin].role == Role::outside) continue;
    while (end < tags.size() && joined(tags[end - 1], tags[end])) ++end;
    spans.push_back({begin, end, tags[begin].type, schemes_of(tags, begin, end)});
  }
}

std::vector<Span> lenient_spans(std::span<const std::string_view> labels) {
  std::vector<Tag> tags;
  tags.reserve(labels.size());
  for (const std::string_view label : labels) tags.push_back(parse_tag(label).value_or(Tag{}));
  std::vector<Span> spans;
  find_spans(tags, spans);
  return spans;
}

std::vector<Span> strict_spans(std::span<const std::string_view> labels, Scheme scheme) {
  auto spans = lenient_spans(labels);
  std::erase_if(spans, [scheme](const Span& span) { return !span.well_formed(scheme); });
  return spans;
}

}  // namespace markova::labels
