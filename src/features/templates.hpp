#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "features/view.hpp"

namespace markova::features {

inline constexpr int max_offset = 1000;

struct Macro {
  int offset = 0;
  std::size_t view = 0;  ///< Its number in the templates.
};

/// The word lists that templates name, each as its lines.
struct WordLists {
  std::map<std::string, std::string> texts;
  /// If set, a name that `texts` lacks is a file, relative to this folder.
  std::optional<std::string> folder;
};

/// One line: literals[0] macros[0] literals[1] ... literals[n].
struct Template {
  std::vector<std::string> literals;
  std::vector<Macro> macros;
  std::size_t line = 0;
};

/// A file of feature templates, a superset of CRF++'s, or of Wapiti's patterns (docs/templates.md).
class Templates {
 public:
  /// No templates, for data whose attributes are ready-made; labels still depend on each other.
  Templates() = default;
  /// `origin` names the text in messages.
  Templates(std::string_view text, std::string origin, const WordLists& lists = {});

  /// The lines that count, as they were written. Wapiti's lose their comments, and start small.
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Template>& node() const { return node_; }  ///< U lines.
  [[nodiscard]] const std::vector<Template>& edge() const { return edge_; }  ///< Further B lines.
  [[nodiscard]] bool transitions() const { return transitions_; }  ///< A B line without macros.
  [[nodiscard]] const std::string& transition_line() const { return transition_line_; }
  /// Whether CRF++ has all that they use.
  [[nodiscard]] bool are_plain() const;

  [[nodiscard]] const std::vector<View>& views() const { return views_; }
  /// Those that are used.
  [[nodiscard]] const WordLists& lists() const { return lists_; }

  /// How many columns a token needs.
  [[nodiscard]] std::size_t columns() const;
  /// Throws an InputError at the first line that reads more than the training data's `columns`.
  void check_columns(std::size_t columns) const;

 private:
  class LineParser;

  std::string text_, origin_, transition_line_;
  std::size_t wapiti_line_ = 0;  ///< The first that only Wapiti could read; 0 for none.
  WordLists lists_;
  std::vector<View> views_;
  std::map<std::string, std::size_t> view_numbers_;  ///< By how they are written.
  /// By the filters before them, and their names.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const WordList>> word_lists_;
  std::vector<Template> node_, edge_;
  bool transitions_ = true;
};

}  // namespace markova::features
