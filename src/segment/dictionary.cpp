// A dictionary's entries, and the lines that they are read from.
#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "corpus/table.hpp"
#include "markova/base/error.hpp"
#include "segment/index.hpp"
#include "text/characters.hpp"
#include "text/unicode.hpp"

namespace markova::segment {
namespace {

using Index = Dictionary::Index;
constexpr auto npos = std::string_view::npos;

/// The bytes of white space that `text` starts or ends with, counting one character.
std::size_t blank_at(std::string_view text, bool at_end) {
  for (const std::string_view blank :
       {std::string_view(" "), {"\t"}, {"\r"}, text::ideographic_space}) {
    if (at_end ? text.ends_with(blank) : text.starts_with(blank)) return blank.size();
  }
  return 0;
}

std::string_view trimmed(std::string_view text) {
  while (const std::size_t size = blank_at(text, false)) text.remove_prefix(size);
  while (const std::size_t size = blank_at(text, true)) text.remove_suffix(size);
  return text;
}

bool is_within(std::string_view field, char least, char most) {
  return !field.empty() &&
         std::ranges::all_of(field, [&](char byte) { return byte >= least && byte <= most; });
}
bool is_count(std::string_view field) { return is_within(field, '0', '9'); }
bool is_tag(std::string_view field) { return is_within(field, 'a', 'z'); }

std::optional<double> number_in(std::string_view field) {
  double number = 0;
  const auto [end, error] = fast_float::from_chars(field.begin(), field.end(), number);
  const bool whole = error == std::errc{} && end == field.end() && field.back() <= '9';
  return whole ? std::optional(number) : std::nullopt;
}

/// Takes the last field off `line`, if it is not the only one and passes `test`.
std::string_view take_last(std::string_view& line, bool (*test)(std::string_view)) {
  std::size_t start = line.size();
  while (start > 0 && line[start - 1] > ' ' && line[start - 1] < 0x7f) --start;
  const std::string_view field = line.substr(start);
  if (blank_at(line.substr(0, start), true) == 0 || !test(field)) return {};
  line = trimmed(line.substr(0, start));
  return field;
}

[[noreturn]] void refuse_order(std::string_view tag, std::string_view count) {
  throw Error(fmt::format("the tag '{}' comes before the frequency {}", tag, count));
}

/// The separator of a line that a spreadsheet has written as `word,frequency[,tag]`, or else 0.
char separator_in(std::string_view line) {
  const std::size_t last = line.find_last_not_of("abcdefghijklmnopqrstuvwxyz");
  if (last == npos || !(is_count(line.substr(last, 1)) || line[last] == ',' || line[last] == ';'))
    return 0;
  static const RE2 row(R"(.*[^0-9,;](,[0-9]+(,[a-z]*)?|,,[a-z]*|;[0-9]+(;[a-z]*)?|;;[a-z]*))");
  std::string fields;
  return line.find_first_of(",;") != npos &&
                 RE2::FullMatch({line.data(), line.size()}, row, &fields)
             ? fields[0]
             : '\0';
}

bool is_header(std::string_view line) {
  static const RE2 header(
      R"x((?i)"?(word|词|词语)"?[\t,; ]+"?(freq|frequency|count|tag|词频|词性).*)x");
  return RE2::FullMatch({line.data(), line.size()}, header);
}

Index::Word parse(std::string_view line, Index& index, bool forced) {
  const bool quoted = line.starts_with('"') && line.find("\"\t") != npos;
  const char separator = quoted ? '\t' : line.find('\t') == npos ? separator_in(line) : '\0';
  std::string plain;
  if (separator != 0)
    line = plain = fmt::format("{}\t", fmt::join(corpus::cells_of(line, separator), "\t"));
  if (const std::size_t tab = line.find('\t'); tab != npos) {
    std::optional<double> frequency;
    std::string_view tag;
    for (std::string_view rest = trimmed(line.substr(tab)); !rest.empty();) {
      const std::string_view field = rest.substr(0, rest.find_first_of(" \t"));
      const std::optional<double> number = number_in(field);
      if (number && !tag.empty()) refuse_order(tag, field);
      if (!tag.empty() || (number && frequency))
        throw Error(fmt::format("'{}' is one field too many", field));
      if (number) frequency = number;
      if (!number) tag = field;
      rest = trimmed(rest.substr(field.size()));
    }
    return index.stage(trimmed(line.substr(0, tab)), frequency, tag, forced);
  }
  const std::string_view tag = take_last(line, is_tag);
  const std::string_view count = take_last(line, is_count);
  if (std::string_view rest = line; tag.empty() && !count.empty()) {
    if (const auto early = take_last(rest, is_tag); !early.empty()) refuse_order(early, count);
  }
  return index.stage(line, count.empty() ? std::nullopt : number_in(count), tag, forced);
}

/// `for_each_line` calls its argument with each line and its number.
template <class Lines>
void load_lines(Index& index, const std::string& origin, bool forced, const Lines& for_each_line) {
  std::vector<Index::Word> staged;
  for_each_line([&](std::size_t number, std::string_view line) {
    const std::string_view content = trimmed(line);
    if (content.empty() || (staged.empty() && is_header(content))) return;
    try {
      // A tab after the word counts, even with nothing behind it.
      const bool ends_word = line.find('\t', content.end() - line.begin()) != npos;
      staged.push_back(
          parse(ends_word ? line.substr(content.begin() - line.begin()) : content, index, forced));
    } catch (const Error& error) {
      throw InputError({origin, number, error.what(),
                        "write the word, then its frequency and tag if it has them; a tab after "
                        "the word keeps its own spaces"});
    }
  });
  index.insert(staged);
}

}  // namespace

Dictionary::Dictionary() : index_(std::make_unique<Index>()) {}
Dictionary::Dictionary(const Dictionary& other) : index_(std::make_unique<Index>(*other.index_)) {}
Dictionary& Dictionary::operator=(Dictionary other) {
  index_.swap(other.index_);
  return *this;
}
Dictionary::~Dictionary() = default;

void Dictionary::add(const Entry& entry) {
  const Index::Word word = index_->stage(entry.word, entry.frequency, entry.tag, entry.forced);
  const std::size_t before = size();
  index_->insert({&word, 1});
  if (size() == before) index_->codes.resize(word.first);
}

void Dictionary::load(const std::string& path, const std::string& encoding, bool forced) {
  load_lines(*index_, path, forced,
             [&](const auto& visit) { corpus::for_each_text_line(path, encoding, visit); });
}

void Dictionary::load_text(std::string_view lines, const std::string& origin, bool forced) {
  if (lines.starts_with(text::byte_order_mark)) lines.remove_prefix(text::byte_order_mark.size());
  load_lines(*index_, origin, forced, [&](const auto& visit) {
    const char newline = lines.find('\n') == npos ? '\r' : '\n';
    for (std::size_t number = 1; !lines.empty(); ++number) {
      const std::string_view line = lines.substr(0, lines.find(newline));
      if (text::find_invalid_utf8(line) != npos)
        throw InputError({origin, number, "the line is not UTF-8 text", "give its encoding"});
      visit(number, line);
      lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    }
  });
}

std::size_t Dictionary::size() const { return index_->words.size(); }

std::vector<Entry> Dictionary::entries() const {
  std::vector<Entry> all;
  all.reserve(size());
  for (const Index::Word& word : index_->words) {
    const Wish wish = index_->slots[index_->place_of(index_->hash_of(word))].wish;
    all.push_back({text::encoded(index_->text_of(word)),
                   wish.frequency < 0 ? std::nullopt : std::optional<double>(wish.frequency),
                   index_->tags[wish.tag], wish.forced});
  }
  return all;
}

}  // namespace markova::segment
