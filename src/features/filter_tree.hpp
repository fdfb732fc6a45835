#pragma once

#include "features/view.hpp"

namespace markova::features {

/// Applies the filters of several views to a cell. Those that views begin with in common run once.
class FilterTree {
 public:
  /// `view` must outlive the tree.
  void add(const View& view);

  /// Writes a piece for each view, in the order that they were added.
  void apply(std::string_view cell, text::Piece* pieces);

 private:
  struct Branch {
    std::size_t parent = 0;
    const Filter* filter = nullptr;
    std::string value;
  };
  std::vector<Branch> branches_{1};  ///< The first is the cell itself, and parents come first.
  std::vector<std::size_t> leaves_;  ///< Per view.
};

}  // namespace markova::features
