#pragma once

#include "features/extractor.hpp"
#include "loglinear/kernels.hpp"

namespace markova::tagger {

/// Most templates read a single cell, and text repeats itself. So what a cell adds to the scores of
/// the tokens around it is worked out when it is first met, and kept. The sums are the same
/// whatever has been kept. It serves one column and one thread.
class CellScores {
 public:
  /// The weights that attributes have. All must outlive the scores.
  struct Source {
    const std::vector<features::View>& views;
    const text::StringIndex& attributes;
    const loglinear::Layout& layout;
    const float* weights;
  };

  /// Takes from `lines` those that are better scored by the cell.
  [[nodiscard]] static std::vector<CellScores> take_from(std::vector<features::Template>& lines,
                                                         const Source& source);

  /// Adds to the scores of one sequence, whose first token is `first`.
  void add_to(Rows<float> node, const corpus::Batch& batch, std::size_t first);

 private:
  /// `lines` are in the order of their offsets.
  CellScores(std::size_t column, const std::vector<features::Template>& lines,
             const Source& source);

  void find_cells(const corpus::Batch& batch, std::size_t first, std::ptrdiff_t length,
                  std::ptrdiff_t begin, std::ptrdiff_t end);
  void score_new_cells();

  Source source_;
  std::size_t column_;
  std::vector<int> offsets_;           ///< Ascending. A cell has a row of scores for each.
  std::vector<std::uint32_t> counts_;  ///< Per offset: how many lines have it.
  std::size_t lines_;
  features::Extractor extractor_;

  text::StringTable known_;
  Buffer<float> scores_;  ///< [known cells, offsets, labels]

  Buffer<text::Id> cells_;
  features::TokenLists<text::Fingerprint> keys_;  ///< Of the new cells, a list for each row.
  features::Ids ids_;
  loglinear::EntryMaker entry_maker_;
  loglinear::Entries entries_;
};

}  // namespace markova::tagger
