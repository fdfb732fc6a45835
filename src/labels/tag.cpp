#include "markova/labels/tag.hpp"

namespace markova::labels {
namespace {

std::optional<Role> role_of(char letter) {
  switch (letter) {
    case 'B':
      return Role::begin;
    case 'I':
    case 'M':
      return Role::inside;
    case 'E':
    case 'L':
      return Role::end;
    case 'S':
    case 'U':
      return Role::single;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<Tag> parse_tag(std::string_view label) {
  if (label == "O") return Tag{};
  const bool bare = label.size() == 1;
  const bool typed = label.size() > 2 && (label[1] == '-' || label[1] == '_');
  if (!bare && !typed) return std::nullopt;
  const auto role = role_of(label[0]);
  if (!role) return std::nullopt;
  return Tag{*role, typed ? label.substr(2) : std::string_view()};
}

Kind kind_of(std::span<const std::string_view> labels) {
  bool typed = false;
  bool begins = false;
  bool outside = false;
  for (const std::string_view label : labels) {
    const auto tag = parse_tag(label);
    if (!tag) return Kind::plain;
    typed |= !tag->type.empty();
    begins |= tag->role == Role::begin;
    outside |= tag->role == Role::outside;
  }
  if (typed) return Kind::chunks;
  if (!begins) return Kind::plain;  // Such as the sizes S, M and L.
  return outside ? Kind::chunks : Kind::words;
}

}  // namespace markova::labels
