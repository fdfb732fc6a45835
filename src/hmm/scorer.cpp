#include "markova/hmm/scorer.hpp"

#include "hmm/passes.hpp"

namespace markova::hmm {

void Scorer::add(const Data& piece, bool open) {
  const Passes passes(piece, *model_.emission, 1);
  const std::vector<std::size_t>& bounds = passes.bounds();
  Worker worker;
  std::size_t first = 0;  // The sequences [first, last) are whole.
  std::size_t last = bounds.size() - 1;
  if (std::exchange(is_open_, open)) {
    passes.follow(model_, 0, bounds[++first], worker, open_);
    if (open && first == last) return;
    ended_ += std::exchange(open_, {}).log_likelihood;
  }
  if (open) {
    --last;
    passes.follow(model_, bounds[last], bounds[last + 1], worker, open_);
  }
  if (first == last) return;
  Data whole{piece.frames.slice(bounds[first], bounds[last])};
  for (std::size_t s = first; s < last; ++s) whole.lengths.push_back(bounds[s + 1] - bounds[s]);
  if (!piece.states.empty()) whole.states = piece.states.subspan(bounds[first], whole.frames.rows);
  ended_ += model_.log_likelihood(whole, threads_);
}

}  // namespace markova::hmm
