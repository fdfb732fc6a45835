#include "tagger/cell_scores.hpp"

#include <map>

namespace markova::tagger {
namespace {

using features::Template;

constexpr int furthest = 8;
constexpr std::size_t most_floats_of_cell = 512;  // Beyond it, few would stay in cache.
constexpr std::size_t most_cells = 1 << 16;
constexpr std::size_t most_floats = 1 << 22;
constexpr std::ptrdiff_t cells_at_once = 512;

int offset_of(const Template& line) { return line.macros[0].offset; }

std::optional<std::size_t> only_column_of(const Template& line,
                                          const std::vector<features::View>& views) {
  if (line.macros.empty() || std::abs(offset_of(line)) > furthest) return std::nullopt;
  const std::size_t column = views[line.macros[0].view].column;
  const auto is_same_cell = [&](const features::Macro& macro) {
    return macro.offset == offset_of(line) && views[macro.view].reads_own_cell() &&
           views[macro.view].column == column;
  };
  return std::ranges::all_of(line.macros, is_same_cell) ? std::optional(column) : std::nullopt;
}

/// A kept row costs about as much as two look-ups, unless it is short.
bool is_worth_it(std::size_t lines, std::size_t rows, std::size_t stride) {
  return rows * stride <= most_floats_of_cell && lines >= (stride <= 8 ? 3 : 2 * rows);
}

std::vector<Template> without_offsets(std::vector<Template> lines) {
  for (Template& line : lines) {
    for (features::Macro& macro : line.macros) macro.offset = 0;
  }
  return lines;
}

}  // namespace

std::vector<CellScores> CellScores::take_from(std::vector<Template>& lines, const Source& source) {
  std::map<std::size_t, std::vector<Template>> by_column;
  for (const Template& line : lines) {
    if (const auto column = only_column_of(line, source.views)) by_column[*column].push_back(line);
  }
  std::vector<CellScores> all;
  for (auto& [column, own] : by_column) {
    std::ranges::stable_sort(own, {}, offset_of);
    CellScores scores(column, own, source);
    if (!is_worth_it(own.size(), scores.offsets_.size(), source.layout.stride)) continue;
    std::erase_if(lines, [&](const Template& line) {
      return only_column_of(line, source.views) == scores.column_;
    });
    all.push_back(std::move(scores));
  }
  return all;
}

CellScores::CellScores(std::size_t column, const std::vector<Template>& lines, const Source& source)
    : source_(source),
      column_(column),
      lines_(lines.size()),
      extractor_(source.views, {without_offsets(lines), {}}) {
  for (const Template& line : lines) {
    if (offsets_.empty() || offsets_.back() != offset_of(line)) {
      offsets_.push_back(offset_of(line));
      counts_.push_back(0);
    }
    ++counts_.back();
  }
}

void CellScores::add_to(Rows<float> node, const corpus::Batch& batch, std::size_t first) {
  const auto length = static_cast<std::ptrdiff_t>(node.rows());
  const std::ptrdiff_t end = length + offsets_.back();
  for (std::ptrdiff_t begin = offsets_[0]; begin < end; begin += cells_at_once) {
    if (scores_.size() > most_floats || known_.size() > most_cells) {
      known_ = text::StringTable();
      scores_.clear();
    }
    find_cells(batch, first, length, begin, std::min(end, begin + cells_at_once));
    if (keys_.tokens() > 0) score_new_cells();
    loglinear::spread(scores_.data(), cells_, begin, offsets_, node);
  }
}

/// Numbers the cells at the positions [begin, end) of a sequence, which may lie outside it.
void CellScores::find_cells(const corpus::Batch& batch, std::size_t first, std::ptrdiff_t length,
                            std::ptrdiff_t begin, std::ptrdiff_t end) {
  keys_.clear();
  cells_.resize(end - begin);
  const auto room_for_keys = [&] {
    for (const std::uint32_t count : counts_) keys_.first.push_back(keys_.first.back() + count);
    keys_.items.resize(keys_.first.back());
    return keys_.items.data() + keys_.items.size() - lines_;
  };
  for (std::ptrdiff_t t = begin; t < end; ++t) {
    const std::ptrdiff_t beyond = t < 0 ? t : std::max<std::ptrdiff_t>(t - length + 1, 0);
    const corpus::Cell cell =
        beyond == 0 ? batch.cells[batch.first_cell[first + t] + column_] : corpus::Cell{};
    constexpr text::Fingerprint of_no_text = text::Fingerprint{1} << 62;
    const text::Fingerprint key =
        beyond == 0 ? text::piece_of(batch.view(cell), batch.text.size() - cell.offset).fingerprint
                    : of_no_text + beyond;
    cells_[t - begin] = known_.intern(key, [&] {
      beyond == 0 ? extractor_.extract_cell(batch.view(cell), room_for_keys())
                  : extractor_.extract_boundary(beyond, room_for_keys());
      return std::string_view();
    });
  }
}

void CellScores::score_new_cells() {
  const loglinear::Layout& layout = source_.layout;
  features::look_up(source_.attributes, keys_, ids_.node);
  entry_maker_.make(layout, ids_, {}, entries_);
  const std::size_t known = scores_.size();
  const std::size_t size = known + keys_.tokens() * layout.stride;
  // Once it is large, growing further would copy it again and again.
  if (size > most_floats / 16) scores_.reserve(most_floats + cells_at_once * most_floats_of_cell);
  scores_.resize(size);
  score_nodes(layout, entries_, 0, {source_.weights},
              {scores_.data() + known, keys_.tokens(), layout.labels});
}

}  // namespace markova::tagger
