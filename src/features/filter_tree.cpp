#include "features/filter_tree.hpp"

#include <algorithm>

namespace markova::features {

void FilterTree::add(const View& view) {
  std::size_t at = 0;
  for (const Filter& filter : view.filters) {
    const auto is_next = [&](const Branch& branch) {
      return branch.parent == at && branch.filter != nullptr && branch.filter->name == filter.name;
    };
    const std::size_t next = std::ranges::find_if(branches_, is_next) - branches_.begin();
    if (next == branches_.size()) branches_.push_back({at, &filter});
    at = next;
  }
  leaves_.push_back(at);
}

void FilterTree::apply(std::string_view cell, text::Piece* pieces) {
  branches_[0].value = cell;
  for (Branch& branch : std::span(branches_).subspan(1))
    branch.value = branch.filter->apply(branches_[branch.parent].value);
  for (const std::size_t leaf : leaves_) *pieces++ = text::piece_of(branches_[leaf].value);
}

}  // namespace markova::features
