#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace markova::features {

inline constexpr int max_offset = 1000;

/// %x[offset,column]
struct Macro {
  int offset = 0;
  std::size_t column = 0;
};

/// One line: literals[0] macros[0] literals[1] ... literals[n].
struct Template {
  std::vector<std::string> literals;
  std::vector<Macro> macros;
  std::size_t line = 0;
};

/// A file of CRF++ feature templates (docs/templates.md).
class Templates {
 public:
  /// No templates, for data whose attributes are ready-made; labels still depend on each other.
  Templates() = default;
  /// `origin` names the text in messages.
  Templates(std::string_view text, std::string origin);

  /// Each column's tokens within two places, their pairs beside the current one, and transitions.
  [[nodiscard]] static Templates standard(std::size_t columns);

  /// The lines that count, as they were written.
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Template>& node() const { return node_; }  ///< U lines.
  [[nodiscard]] const std::vector<Template>& edge() const { return edge_; }  ///< Further B lines.
  [[nodiscard]] bool transitions() const { return transitions_; }  ///< A B line without macros.

  /// How many columns a token needs.
  [[nodiscard]] std::size_t columns() const;
  /// Throws an InputError at the first line that reads more than the training data's `columns`.
  void check_columns(std::size_t columns) const;

 private:
  std::string text_, origin_;
  std::vector<Template> node_, edge_;
  bool transitions_ = true;
};

}  // namespace markova::features
