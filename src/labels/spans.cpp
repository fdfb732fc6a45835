#include "markova/labels/spans.hpp"

#include <array>

namespace markova::labels {
namespace {

bool opens(Role role) { return role == Role::begin || role == Role::single; }
bool closes(Role role) { return role == Role::end || role == Role::single; }

bool same_type(const Tag& left, const Tag& right) {
  return left.role != Role::outside && right.role != Role::outside && left.type == right.type;
}

bool joined(const Tag& left, const Tag& right) {
  return !closes(left.role) && !opens(right.role) && same_type(left, right);
}

// IOB1 and IOE1 mark a span's edge only where it touches another span of its type.
std::bitset<scheme_count> schemes_of(std::span<const Tag> tags, std::size_t begin,
                                     std::size_t end) {
  const bool opened = opens(tags[begin].role);
  const bool closed = closes(tags[end - 1].role);
  const bool follows = begin > 0 && same_type(tags[begin - 1], tags[begin]);
  const bool precedes = end < tags.size() && same_type(tags[end - 1], tags[end]);
  const auto bit = [](Scheme scheme, bool holds) {
    return static_cast<unsigned>(holds) << static_cast<unsigned>(scheme);
  };
  return bit(Scheme::iob2, opened && !closed) | bit(Scheme::bioes, opened && closed) |
         bit(Scheme::ioe2, !opened && closed) | bit(Scheme::iob1, !closed && (!opened || follows)) |
         bit(Scheme::ioe1, !opened && (!closed || precedes));
}

}  // namespace

std::string_view name_of(Scheme scheme) {
  constexpr std::array<std::string_view, scheme_count> names = {"IOB2", "BIOES", "IOE2", "IOB1",
                                                                "IOE1"};
  return names[static_cast<std::size_t>(scheme)];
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
