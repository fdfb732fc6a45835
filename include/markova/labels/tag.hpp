#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace markova::labels {

/// A token's place in a span. The letters are O; B; I or M; E or L; S or U.
enum class Role { outside, begin, inside, end, single };

/// A label read as a role and a type: "B-PER", "B_PER", or a bare "B" with no type.
struct Tag {
  Role role = Role::outside;
  std::string_view type;  ///< Points into the label.
};

/// Nullopt for a label of any other form, such as "NOUN" or "-LRB-".
[[nodiscard]] std::optional<Tag> parse_tag(std::string_view label);

/// What a set of labels marks: each token by itself, typed spans, or a division into words.
enum class Kind { plain, chunks, words };

/// One label that is not a tag makes the whole set plain.
[[nodiscard]] Kind kind_of(std::span<const std::string_view> labels);

}  // namespace markova::labels
