#include "features/extractor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace markova::features {
namespace {

constexpr std::size_t no_sequence = std::numeric_limits<std::size_t>::max();

text::Piece piece_of(const corpus::Batch& batch, corpus::Cell cell) {
  return text::piece_of(batch.view(cell), batch.text.size() - cell.offset);
}

}  // namespace

Extractor::Extractor(const std::vector<View>& views, NodeAndEdge<std::vector<Template>> lines)
    : views_(views), lines_(std::move(lines)), marks_(views.size()) {
  std::vector<bool> used(views.size());
  for (const auto* kind : {&lines_.node, &lines_.edge}) {
    for (const Template& line : *kind) {
      for (const Macro& macro : line.macros) {
        reach_ = std::max<std::size_t>(reach_, std::abs(macro.offset));
        used[macro.view] = true;
      }
    }
  }
  for (std::size_t v = 0; v < views_.size(); ++v) {
    if (!used[v]) continue;
    if (views_[v].is_plain() || !views_[v].reads_own_cell()) {
      (views_[v].is_plain() ? plain_ : whole_).push_back(v);
      continue;
    }
    const auto found = std::ranges::find(memos_, views_[v].column, &Memo::column);
    Memo& memo = found != memos_.end() ? *found : memos_.emplace_back(Memo{views_[v].column});
    memo.views.push_back(v);
    memo.filters.add(views_[v]);
  }
  programs_ = {compile(lines_.node), compile(lines_.edge)};
  for (std::ptrdiff_t k = 1; k <= static_cast<std::ptrdiff_t>(reach_); ++k) {
    for (const View& view : views_) {
      pieces_.push_back(text::piece_of(view.boundary(k - 1 - reach_)));
      after_.push_back(text::piece_of(view.boundary(k)));
    }
  }
}

Extractor::Program Extractor::compile(const std::vector<Template>& templates) const {
  Program program;
  for (const Template& line : templates) {
    program.lines.push_back({text::fingerprint(line.literals.back()), line.macros.size()});
    for (std::size_t k = line.macros.size(); k-- > 0;) {
      const Macro macro = line.macros[k];
      program.steps.push_back(
          {macro.offset * std::ssize(views_) + static_cast<std::ptrdiff_t>(macro.view),
           text::piece_of(line.literals[k])});
    }
  }
  return program;
}

text::Fingerprint* Extractor::run(const Program& program, const text::Piece* here,
                                  text::Fingerprint* keys) {
  const Step* step = program.steps.data();
  for (const auto [tail, steps] : program.lines) {
    text::Fingerprint key = tail;
    const Step* const end = step + steps;
    if (tail == 0 && step < end) {  // Most lines end in a macro, which saves a product.
      key = step->literal.before(here[step->piece].fingerprint);
      ++step;
    }
    for (; step < end; ++step) key = step->literal.before(here[step->piece].before(key));
    *keys++ = key;
  }
  return keys;
}

void Extractor::fill_pieces(const corpus::Batch& batch, std::size_t first, std::size_t last) {
  const std::size_t needed = (last - first + 2 * reach_) * views_.size();
  if (pieces_.size() < needed) pieces_.resize(needed);
  text::Piece* pieces = row(0);
  for (std::size_t t = first; t < last; ++t, pieces += views_.size()) {
    const corpus::Cell* cells = batch.cells.data() + batch.first_cell[t];
    for (const std::size_t v : plain_) pieces[v] = piece_of(batch, cells[views_[v].column]);
  }
  std::ranges::copy(after_, pieces);
  for (Memo& memo : memos_) fill_filtered(batch, first, last, memo);
  for (const std::size_t v : whole_) fill_whole(batch, first, last, v);
}

void Extractor::fill_filtered(const corpus::Batch& batch, std::size_t first, std::size_t last,
                              Memo& memo) {
  // A few sentences do not pay for setting up a large memo.
  const std::size_t slots =
      batch.tokens() > 256 || memo.cells.size() > 64 || ++memo.uses > 16 ? 32'768 : 64;
  const std::size_t count = memo.views.size();
  if (memo.cells.size() != slots) {
    memo.cells.assign(slots, ~text::Fingerprint{0});
    memo.pieces.resize(slots * count);
  }
  for (std::size_t t = first; t < last; ++t) {
    const corpus::Cell cell = batch.cells[batch.first_cell[t] + memo.column];
    const text::Fingerprint key = piece_of(batch, cell).fingerprint;
    const std::size_t slot = (key * 0x9e3779b97f4a7c15 >> 40) & (slots - 1);
    text::Piece* known = memo.pieces.data() + slot * count;
    if (memo.cells[slot] != key) {
      memo.filters.apply(batch.view(cell), known);
      memo.cells[slot] = key;
    }
    text::Piece* pieces = row(t - first);
    for (const std::size_t view : memo.views) pieces[view] = *known++;
  }
}

void Extractor::fill_whole(const corpus::Batch& batch, std::size_t first, std::size_t last,
                           std::size_t number) {
  const View& view = views_[number];
  const std::string marks = view.is_marked() ? view.marks(batch, first, last) : "";
  const std::size_t stride = views_.size();
  text::Piece* place = row(0) + number;
  text::Piece piece;
  for (std::size_t t = first; t < last; ++t, place += stride) {
    if (view.is_marked()) {
      piece = text::piece_of({&marks[t - first], 1});
    } else if (t <= first + 1 || t + 1 == last) {  // In between, nothing changes.
      piece = text::piece_of(view.at(batch, first, last, t));
    }
    *place = piece;
  }
}

void Extractor::extract(const corpus::Batch& batch, std::size_t first, std::size_t last,
                        Keys& keys) {
  const std::size_t begin = batch.first_token[first];
  const std::size_t end = batch.first_token[last];
  const std::size_t tokens = end - begin;
  const std::size_t ready_made =
      batch.first_cell[end] - batch.first_cell[begin] - tokens * batch.columns;
  const std::size_t node_keys = tokens * programs_.node.lines.size() + ready_made;
  const std::size_t edge_keys = tokens * programs_.edge.lines.size();
  if (std::max(node_keys, edge_keys) >= no_id / 2) {
    throw batch.error_at(begin, "the sequence has 2^31 attributes or more", "split it");
  }
  for (auto& [sequence, marks] : marks_) sequence = no_sequence;
  keys.node.items.resize(node_keys);
  keys.edge.items.resize(edge_keys);
  keys.node.first.resize(tokens + 1);
  keys.edge.first.resize(tokens + 1);

  text::Fingerprint* node = keys.node.items.data();
  text::Fingerprint* edge = keys.edge.items.data();
  for (std::size_t s = first; s < last; ++s) {
    const std::size_t start = batch.first_token[s];
    const std::size_t stop = batch.first_token[s + 1];
    fill_pieces(batch, start, stop);
    const text::Piece* here = row(0);
    for (std::size_t t = start; t < stop; ++t, here += views_.size()) {
      node = run(programs_.node, here, node);
      for (std::size_t c = batch.first_cell[t] + batch.columns; c < batch.first_cell[t + 1]; ++c) {
        *node++ = piece_of(batch, batch.cells[c]).fingerprint;
      }
      if (t > start && edge_keys > 0) edge = run(programs_.edge, here, edge);
      keys.node.first[t - begin + 1] = node - keys.node.items.data();
      keys.edge.first[t - begin + 1] = edge - keys.edge.items.data();
    }
  }
  keys.edge.items.resize(keys.edge.first.back());
  copy_values(batch, begin, end, keys.node);
}

void Extractor::extract_cell(std::string_view cell, text::Fingerprint* keys) {
  pieces_.resize(views_.size());
  for (const std::size_t v : plain_) pieces_[v] = text::piece_of(cell);
  for (Memo& memo : memos_) {
    memo.pieces.resize(memo.views.size());
    memo.filters.apply(cell, memo.pieces.data());
    for (std::size_t k = 0; k < memo.views.size(); ++k) pieces_[memo.views[k]] = memo.pieces[k];
  }
  run(programs_.node, pieces_.data(), keys);
}

void Extractor::extract_boundary(std::ptrdiff_t distance, text::Fingerprint* keys) {
  pieces_.clear();
  for (const View& view : views_) pieces_.push_back(text::piece_of(view.boundary(distance)));
  run(programs_.node, pieces_.data(), keys);
}

void Extractor::copy_values(const corpus::Batch& batch, std::size_t first, std::size_t last,
                            TokenLists<text::Fingerprint>& keys) const {
  keys.values.clear();
  if (batch.values.empty()) return;
  keys.values.resize(keys.items.size());
  float* value = keys.values.data();
  for (std::size_t t = first; t < last; ++t) {
    value = std::fill_n(value, programs_.node.lines.size(), 1);
    for (std::size_t c = batch.first_cell[t] + batch.columns; c < batch.first_cell[t + 1]; ++c) {
      if (std::abs(*value++ = batch.values[c]) <= max_value) continue;
      throw batch.error_at(
          t,
          fmt::format("attribute '{}' has the value {:g}, beyond the limit of {:g}",
                      batch.view(batch.cells[c]), batch.values[c], max_value),
          "scale it down");
    }
  }
}

std::string_view Extractor::spell(const corpus::Batch& batch, std::size_t sequence,
                                  std::size_t token, bool of_edge, std::size_t k) {
  const auto& lines = of_edge ? lines_.edge : lines_.node;
  if (k >= lines.size()) return batch.column(token, batch.columns + k - lines.size());
  const std::ptrdiff_t first = batch.first_token[sequence];
  const std::ptrdiff_t last = batch.first_token[sequence + 1];
  const Template& line = lines[k];
  spelling_ = line.literals[0];
  for (std::size_t m = 0; m < line.macros.size(); ++m) {
    const std::ptrdiff_t row = static_cast<std::ptrdiff_t>(token) + line.macros[m].offset;
    const View& view = views_[line.macros[m].view];
    if (row < first || row >= last) {
      spelling_ += view.boundary(row < first ? row - first : row - last + 1);
    } else if (view.is_plain()) {
      spelling_ += batch.column(row, view.column);
    } else if (view.is_marked()) {
      auto& [marked, marks] = marks_[line.macros[m].view];
      if (std::exchange(marked, sequence) != sequence) marks = view.marks(batch, first, last);
      spelling_ += marks[row - first];
    } else {
      spelling_ += view.at(batch, first, last, row);
    }
    if (!line.literals[m + 1].empty()) spelling_ += line.literals[m + 1];
  }
  return spelling_;
}

}  // namespace markova::features
