#include "corpus/chunker.hpp"

#include <utility>

#include "corpus/lines.hpp"
#include "text/unicode.hpp"

namespace markova::corpus {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t read_size = std::size_t{64} << 10;  // With its cells, a batch stays in cache.
constexpr std::size_t max_line_size = std::size_t{256} << 20;
constexpr std::size_t max_sequence_size = std::size_t{4095} << 20;  // Cells have 32-bit offsets.

}  // namespace

Chunker::Chunker(const std::string& path, const std::string& encoding, Cut cut)
    : decoder_(encoding), source_(path), cut_(cut) {}

std::string_view Chunker::peek() {
  while (!ended_ && rest_.size() < read_size && rest_.find('\n') == npos) append_more(rest_);
  return std::string_view(rest_).substr(
      rest_.starts_with(text::byte_order_mark) ? text::byte_order_mark.size() : 0);
}

bool Chunker::read(Batch& batch) {
  batch.clear();
  batch.file = source_.name();
  batch.first_line = line_;

  std::string& text = batch.text;
  text = rest_;
  std::size_t cut = ended_ ? text.size() : started_ ? 0 : last_boundary(text, 0);
  while (cut == 0 && !ended_) {
    const std::size_t from = text.size();
    append_more(text);
    if (cut_ != Cut::inside_long_lines) check_sizes(text, from);
    cut = ended_ ? text.size() : last_boundary(text, from);
  }
  rest_.assign(text, cut);
  text.resize(cut);

  if (!std::exchange(started_, true)) {
    if (text.starts_with(text::byte_order_mark)) text.erase(0, text::byte_order_mark.size());
    // A file with no line feed at all ends its lines with carriage returns, if with anything.
    if (text.find('\n') == npos) std::ranges::replace(text, '\r', '\n');
  }
  if (text.empty()) return false;
  if (ended_ && !text.ends_with('\n')) text += '\n';
  line_ += count_newlines(text);
  return true;
}

void Chunker::append_more(std::string& text) {
  const std::size_t from = text.size();
  text.resize(from + read_size);
  const std::size_t count = source_.read(std::span(text).subspan(from));
  text.resize(from + count);
  ended_ = count == 0;
  decoder_.decode(text, from, ended_);
}

// One past the last newline at or after `from` that ends a sequence, or 0.
std::size_t Chunker::last_boundary(std::string_view text, std::size_t from) const {
  for (std::size_t end = text.size(); end > from; --end) {
    if (text[end - 1] != '\n') continue;
    if (cut_ != Cut::at_blank_lines) return end;
    const std::size_t before = text.substr(0, end - 1).find_last_not_of(blanks);
    if (before == npos || text[before] == '\n') return end;
  }
  if (cut_ != Cut::inside_long_lines || text.size() < 4 * read_size) return 0;
  std::size_t end = text.size() - 1;  // Before the last character, which may be cut short.
  while (end > text.size() - 4 && (text[end] & 0xc0) == 0x80) --end;
  return end;
}

void Chunker::check_sizes(std::string_view text, std::size_t from) {
  const std::string_view fresh = text.substr(from);
  const std::size_t newline = fresh.find('\n');
  open_line_ += std::min(newline, fresh.size());
  if (open_line_ > max_line_size) {
    throw InputError({source_.name(), line_ + count_newlines(text.substr(0, from)),
                      "the line is longer than 256 MiB", "split it"});
  }
  if (newline != npos) open_line_ = fresh.size() - fresh.rfind('\n') - 1;
  if (text.size() > max_sequence_size) {
    throw InputError({source_.name(), line_, "the sequence is longer than 4,095 MiB",
                      "separate sequences with blank lines"});
  }
}

}  // namespace markova::corpus
