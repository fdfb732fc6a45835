#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include "corpus/lines.hpp"
#include "corpus/parser.hpp"

namespace markova::corpus {
namespace {

struct Field {
  Cell name;
  double value = 1;
};

InputError misplaced_colon(const Batch& batch, std::size_t line, std::string cause) {
  return InputError({batch.file, line, std::move(cause), R"(write \: for a colon in a name)"});
}

// Reads `name` or `name:value`, and unescapes the name where it lies.
Field parse_field(Batch& batch, Cell cell, std::size_t line) {
  char* const begin = batch.text.data() + cell.offset;
  const char* end = begin + cell.size;
  char* out = begin;
  const char* in = begin;
  for (; in != end && *in != ':'; *out++ = *in++) {
    if (*in == '\\' && in + 1 != end && (in[1] == ':' || in[1] == '\\')) ++in;
  }
  if (out == begin) {
    throw misplaced_colon(batch, line, fmt::format("'{}' has no name", batch.view(cell)));
  }
  Field field{.name = {cell.offset, static_cast<std::uint32_t>(out - begin)}};
  while (end > in && end[-1] == ' ') --end;
  if (end - in <= 1) return field;

  const std::string_view number(in + 1, end);
  const auto [stop, error] =
      fast_float::from_chars(number.data() + (number[0] == '+' ? 1 : 0), end, field.value);
  if (stop != end || error == std::errc::invalid_argument) {
    throw misplaced_colon(
        batch, line,
        fmt::format("the value '{}' of '{}' is not a number", number, batch.view(field.name)));
  }
  return field;
}

class CrfsuiteParser : public Parser {
 public:
  explicit CrfsuiteParser(bool labelled) : labelled_(labelled) {}

  void parse(Batch& batch) const override {
    batch.columns = 0;
    double weight = 1;
    for_each_line<'\t'>(batch, [&](const Line& line) {
      if (is_blank(batch, line)) {
        end_open_sequence(batch, weight);
        weight = 1;
        return;
      }
      const Field label = parse_field(batch, line.fields[0], line.number);
      if (batch.view(label.name) == "@weight") {
        weight = label.value;
      } else {
        add_item(batch, line, label.name);
      }
    });
    end_open_sequence(batch, weight);
  }

 private:
  void add_item(Batch& batch, const Line& line, Cell label) const {
    if (labelled_ && batch.view(label).starts_with('@')) {
      throw InputError({batch.file, line.number,
                        fmt::format("unknown declaration '{}'", batch.view(label)),
                        "only @weight may start with @"});
    }
    batch.lines.push_back(line.number);
    batch.labels.push_back(label);
    for (const Cell cell : line.fields.subspan(1)) {
      const Field attribute = parse_field(batch, cell, line.number);
      batch.add_stored_cell(attribute.name, attribute.value);
    }
    batch.end_token();
  }

  bool labelled_;
};

}  // namespace

std::unique_ptr<Parser> crfsuite_parser(const ReadOptions& options) {
  return std::make_unique<CrfsuiteParser>(options.labelled);
}

}  // namespace markova::corpus
