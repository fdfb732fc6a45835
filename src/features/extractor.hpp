#pragma once

#include <string>
#include <vector>

#include "features/attributes.hpp"
#include "features/filter_tree.hpp"
#include "features/templates.hpp"
#include "markova/corpus/batch.hpp"

namespace markova::features {

/// Larger values would overflow `float` in a sum of squares.
inline constexpr float max_value = 1e12F;

/// Finds the attributes of tokens as fingerprints, without building their strings: first one for
/// each template, then the ready-made ones. It holds scratch, so each thread has its own.
class Extractor {
 public:
  /// `templates` must outlive the extractor.
  explicit Extractor(const Templates& templates)
      : Extractor(templates.views(), {templates.node(), templates.edge()}) {}
  /// For just these lines, whose macros refer to `views`.
  Extractor(const std::vector<View>& views, NodeAndEdge<std::vector<Template>> lines);

  /// Replaces `keys` with those of the sequences [first, last).
  void extract(const corpus::Batch& batch, std::size_t first, std::size_t last, Keys& keys);

  /// For lines that read their own token's cell and nothing else: writes a key for each.
  void extract_cell(std::string_view cell, text::Fingerprint* keys);
  /// The same for the place `distance` rows after the last token or, if negative, before the first.
  void extract_boundary(std::ptrdiff_t distance, text::Fingerprint* keys);

  /// The text of a token's attribute number `k`, valid until the next call.
  std::string_view spell(const corpus::Batch& batch, std::size_t sequence, std::size_t token,
                         bool of_edge, std::size_t k);

 private:
  /// A template is evaluated from its end, each step putting a macro and a literal in front.
  struct Step {
    std::ptrdiff_t piece;  ///< Relative to the current token's first.
    text::Piece literal;
  };
  struct Program {
    struct Line {
      text::Fingerprint tail;
      std::size_t steps;
    };
    std::vector<Line> lines;
    std::vector<Step> steps;
  };

  /// The filtered views of one column, with their pieces for the cells seen lately.
  struct Memo {
    std::size_t column;
    std::vector<std::size_t> views;
    FilterTree filters;
    std::vector<text::Fingerprint> cells;
    std::vector<text::Piece> pieces;  ///< [cells, views]
    std::size_t uses = 0;
  };

  [[nodiscard]] Program compile(const std::vector<Template>& templates) const;
  static text::Fingerprint* run(const Program& program, const text::Piece* here,
                                text::Fingerprint* keys);
  void fill_pieces(const corpus::Batch& batch, std::size_t first, std::size_t last);
  void fill_filtered(const corpus::Batch& batch, std::size_t first, std::size_t last, Memo& memo);
  void fill_whole(const corpus::Batch& batch, std::size_t first, std::size_t last,
                  std::size_t number);
  [[nodiscard]] text::Piece* row(std::size_t position) {
    return pieces_.data() + (reach_ + position) * views_.size();
  }
  void copy_values(const corpus::Batch& batch, std::size_t first, std::size_t last,
                   TokenLists<text::Fingerprint>& keys) const;

  const std::vector<View>& views_;
  NodeAndEdge<std::vector<Template>> lines_;
  /// The views in use: of bare cells, those that need the sequence, and the filtered ones.
  std::vector<std::size_t> plain_, whole_;
  std::vector<Memo> memos_;
  std::size_t reach_ = 0;  ///< The furthest that a macro looks.
  NodeAndEdge<Program> programs_;
  std::vector<text::Piece> after_;   ///< Of _B+1, _B+2, ...
  std::vector<text::Piece> pieces_;  ///< [reach + tokens + reach, views]
  std::string spelling_;
  /// For `spell`, per view: the sequence whose marks in a word list are known, and those.
  std::vector<std::pair<std::size_t, std::string>> marks_;
};

}  // namespace markova::features
