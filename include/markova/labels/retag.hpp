#pragma once

#include <string>

#include "markova/labels/spans.hpp"

namespace markova::labels {

/// Writes the spans of one scheme's tags in another's.
class Retagger {
 public:
  /// Takes the names of `scheme_named`, of which BILOU and BMES bring their own letters.
  explicit Retagger(std::string_view scheme);

  /// All `labels` are tags. They are read leniently, so the result is always well formed.
  [[nodiscard]] std::vector<std::string> retagged(std::span<const std::string_view> labels) const;

 private:
  Scheme scheme_;
  std::string_view letters_ = "IEBS";  ///< By 2 · (marks a start) + (marks an end).
};

}  // namespace markova::labels
