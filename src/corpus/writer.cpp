#include "markova/corpus/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "corpus/conllu_fields.hpp"
#include "markova/labels/spans.hpp"
#include "text/json.hpp"
#include "text/unicode.hpp"

namespace markova::corpus {
namespace {

constexpr auto npos = std::string_view::npos;

class Writer {
 public:
  Writer(const Batch& batch, Format format, std::string& text)
      : batch_(batch), format_(format), text_(text), labelled_(!batch.labels.empty()) {}

  void write(const std::vector<std::string>& fields) {
    if (format_ == Format::conllu) choose_fields(fields);
    constexpr std::array writers = {&Writer::columns,   &Writer::conllu,   &Writer::crfsuite,
                                    &Writer::segmented, &Writer::word_tag, &Writer::jsonl};
    const auto writer = writers.at(static_cast<std::size_t>(format_));
    for (std::size_t s = 0; s < batch_.sequences(); ++s) {
      first_ = batch_.first_token[s];
      last_ = batch_.first_token[s + 1];
      weight_ = batch_.weights[s];
      if (first_ == last_) continue;
      if (writer != &Writer::crfsuite && writer != &Writer::jsonl) require_bare_tokens();
      (this->*writer)();
      text_.push_back('\n');
    }
  }

 private:
  [[noreturn]] void refuse(std::size_t token, std::string_view what,
                           std::string remedy = "choose --to jsonl") const {
    const std::string& name = format_names()[static_cast<std::size_t>(format_)];
    throw batch_.error_at(token, fmt::format("the format {} cannot hold {}", name, what),
                          std::move(remedy));
  }

  void require_bare_tokens() const {
    if (weight_ != 1) refuse(first_, "a sequence's weight");
    if (batch_.first_cell[last_] - batch_.first_cell[first_] != (last_ - first_) * batch_.columns ||
        batch_.columns == 0)
      refuse(first_, "ready-made attributes");
  }

  /// Refuses an empty cell, and one with any of the `barred` bytes.
  [[nodiscard]] std::string_view checked(std::size_t token, std::string_view cell,
                                         std::string_view barred = "\t\r\n") const {
    if (cell.empty() || cell.find_first_of(barred) != npos)
      refuse(token, fmt::format("{:?}", cell));
    return cell;
  }

  [[nodiscard]] std::string_view word(std::size_t token, std::string_view cell,
                                      std::string_view barred = " \t\r\n\v\f") const {
    return checked(token, cell, cell.find(text::ideographic_space) == npos ? barred : cell);
  }

  /// Its label follows its last column.
  [[nodiscard]] std::string_view cell(std::size_t token, std::size_t column) const {
    return column < batch_.columns ? batch_.column(token, column) : label(token);
  }
  [[nodiscard]] std::size_t width() const { return batch_.columns + (labelled_ ? 1 : 0); }
  [[nodiscard]] std::string_view label(std::size_t token) const {
    return labelled_ ? batch_.view(batch_.labels[token]) : "_";
  }
  [[nodiscard]] float value(std::size_t cell) const {
    return batch_.values.empty() ? 1 : batch_.values[cell];
  }

  void columns() {
    for (std::size_t t = first_; t < last_; ++t) {
      const bool spaces_separate = text_.empty() || width() == 1;
      if (cell(t, 0) == "-DOCSTART-") refuse(t, "the token -DOCSTART-");
      for (std::size_t c = 0; c < width(); ++c) {
        const std::string_view text = cell(t, c);
        const bool padded = text.starts_with(' ') || text.ends_with(' ');
        text_ += checked(t, text, spaces_separate || padded ? " \t\r\n" : "\t\r\n");
        text_ += c + 1 < width() ? '\t' : '\n';
      }
    }
  }

  void choose_fields(const std::vector<std::string>& fields) {
    if (fields.size() != batch_.columns + 1) {
      refuse(0, fmt::format("{} columns and a label in {} fields", batch_.columns, fields.size()),
             "name a field for each with --fields, such as form,xpos,misc");
    }
    for (std::size_t c = 0; c < fields.size(); ++c) {
      auto& column = column_of_field_[conllu_field_named(fields[c])];
      if (column) throw Error(fmt::format("--fields has {} twice", fields[c]));
      column = c;
    }
  }

  void conllu() {
    for (std::size_t t = first_; t < last_; ++t) {
      for (std::size_t f = 0; f < column_of_field_.size(); ++f) {
        const auto column = column_of_field_[f];
        if (f > 0) text_ += '\t';
        text_ += column  ? checked(t, cell(t, *column))
                 : f > 0 ? "_"
                         : std::to_string(t - first_ + 1);
      }
      text_ += '\n';
    }
  }

  void put_escaped(std::size_t token, std::string_view name) {
    for (const char byte : checked(token, name)) {
      if (byte == ':' || byte == '\\') text_ += '\\';
      text_ += byte;
    }
  }

  void crfsuite() {
    if (batch_.columns > 0) refuse(first_, "columns", "give -t or -m to turn them into attributes");
    if (weight_ != 1) text_ += fmt::format("@weight:{}\n", weight_);
    for (std::size_t t = first_; t < last_; ++t) {
      if (label(t).starts_with('@') || label(t).find_first_not_of(' ') == npos)
        refuse(t, fmt::format("the label {:?}", label(t)));
      put_escaped(t, label(t));
      for (std::size_t c = batch_.first_cell[t]; c < batch_.first_cell[t + 1]; ++c) {
        text_ += '\t';
        put_escaped(t, batch_.view(batch_.cells[c]));
        if (value(c) != 1) text_ += fmt::format(":{}", value(c));
      }
      text_ += '\n';
    }
  }

  /// Characters that are all tagged as parts of words are joined; other tokens are words already.
  void segmented() {
    std::vector<labels::Tag> tags;
    for (std::size_t t = first_; t < last_; ++t) {
      const std::string_view token = word(t, cell(t, 0));
      const auto tag = labels::parse_tag(label(t));
      if (tag && tag->role != labels::Role::outside &&
          token.size() == text::code_point_size(token[0]))
        tags.push_back(*tag);
    }
    const bool of_characters = tags.size() == last_ - first_;
    for (std::size_t k = 0; k < last_ - first_; ++k) {
      if (k > 0 && !(of_characters && joined(tags[k - 1], tags[k]))) text_ += ' ';
      text_ += cell(first_ + k, 0);
    }
  }

  void word_tag() {
    if (batch_.columns > 1) refuse(first_, "a second column");
    for (std::size_t t = first_; t < last_; ++t) {
      if (t > first_) text_ += ' ';
      text_ += word(t, cell(t, 0));
      if (labelled_) text_.append("/").append(word(t, label(t), " \t\r\n\v\f/]"));
    }
  }

  void put_json(std::string_view string) { text::put_json(text_, string); }

  void put_token(std::size_t t) {
    const std::size_t attributes = batch_.first_cell[t] + batch_.columns;
    if (batch_.columns > 0 && attributes < batch_.first_cell[t + 1])
      refuse(t, "both columns and attributes", "give -t to make attributes of the columns");
    if (batch_.columns == 1) return put_json(cell(t, 0));
    if (batch_.columns > 1)
      return text::put_json_list(text_, 0, batch_.columns, [&](auto c) { put_json(cell(t, c)); });
    std::map<std::string_view, float> sums;  // An object has each key once.
    for (std::size_t c = attributes; c < batch_.first_cell[t + 1]; ++c)
      sums[batch_.view(batch_.cells[c])] += value(c);
    text_ += '{';
    for (const auto& [name, sum] : sums) {
      if (name != sums.begin()->first) text_ += ',';
      put_json(name);
      text_ += fmt::format(":{}", sum);
    }
    text_ += '}';
  }

  void jsonl() {
    text_ += R"({"tokens":)";
    text::put_json_list(text_, first_, last_, [&](auto t) { put_token(t); });
    if (labelled_) {
      text_ += R"(,"labels":)";
      text::put_json_list(text_, first_, last_, [&](auto t) { put_json(label(t)); });
    }
    text_ += weight_ == 1 ? "}" : fmt::format(R"(,"weight":{}}})", weight_);
  }

  const Batch& batch_;
  Format format_;
  std::string& text_;
  bool labelled_;
  std::array<std::optional<std::size_t>, conllu_fields> column_of_field_;
  std::size_t first_ = 0, last_ = 0;  ///< The tokens of the sequence being written.
  float weight_ = 1;
};

}  // namespace

void write(const Batch& batch, Format format, const std::vector<std::string>& fields,
           std::string& text) {
  if (batch.tokens() > 0) Writer(batch, format, text).write(fields);
}

}  // namespace markova::corpus
