#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "corpus/lines.hpp"
#include "corpus/parser.hpp"

namespace markova::corpus {
namespace {

using Json = nlohmann::json;

/// One line, which is one sequence.
class Record {
 public:
  Record(const Batch& lines, const Line& line) : file_(lines.file), line_(line.number) {
    const std::uint32_t begin = line.fields.front().offset;
    const Cell last = line.fields.back();
    const auto shallow = [&](int depth, Json::parse_event_t, const Json&) {
      if (depth > 64) fail("the JSON is nested more than 64 deep", "flatten it");
      return true;
    };
    const std::string_view text = lines.view({begin, last.offset + last.size - begin});
    // Watching the depth makes the parser half as fast.
    const bool may_be_deep = std::ranges::count(text, '[') + std::ranges::count(text, '{') > 64;
    try {
      json_ = Json::parse(text, may_be_deep ? Json::parser_callback_t(shallow) : nullptr);
    } catch (const Json::parse_error& error) {
      fail(fmt::format("the line is not JSON from byte {} on", error.byte),
           "write one whole object on each line");
    } catch (const Json::exception&) {
      fail("a number is too large", "scale it down");
    }
    if (!json_.is_object())
      fail("the line is not a JSON object", R"(write {"tokens": [...], "labels": [...]})");
  }

  /// The list under the first of `keys` that there is, or null.
  [[nodiscard]] const Json* list(std::span<const std::string> keys, bool required) const {
    for (const std::string& key : keys) {
      const auto found = json_.find(key);
      if (found == json_.end() || found->is_null()) continue;
      if (!found->is_array())
        fail(fmt::format("'{}' is not a list", key), "give an item for each token");
      return &*found;
    }
    if (required)
      fail(fmt::format("there is no key '{}'", fmt::join(keys, "' or '")),
           "name the keys with --fields");
    return nullptr;
  }

  [[nodiscard]] double weight() const {
    const Json weight = json_.value("weight", Json(1));
    if (!weight.is_number()) fail("'weight' is not a number", "write it without quotes");
    return weight;
  }

  [[nodiscard]] std::string text_of(const Json& item) const {
    if (item.is_number_integer()) return item.dump();
    if (!item.is_string() || item.get_ref<const std::string&>().find('\0') != std::string::npos)
      fail(fmt::format("found {} where text without NUL is due", item.type_name()), "give strings");
    return item;
  }

  /// An object's entries are attributes, as in CRFsuite's Python interface.
  void add(const Json& item, Batch& batch) const {
    if (!item.is_structured()) return batch.add_cell(text_of(item));
    for (const auto& [key, value] : item.items()) {
      if (item.is_array()) {
        batch.add_cell(text_of(value));
      } else if (value.is_number() || value.is_boolean()) {
        batch.add_cell(key, value.is_boolean() ? (value.get<bool>() ? 1 : 0) : value.get<double>());
      } else {
        batch.add_cell(key + ":" + text_of(value));
      }
    }
  }

  [[noreturn]] void fail(std::string cause, std::string remedy) const {
    throw InputError({file_, line_, std::move(cause), std::move(remedy)});
  }

 private:
  const std::string& file_;
  std::size_t line_;
  Json json_;
};

std::size_t columns_of(const Json& item) {
  return item.is_object() ? 0 : item.is_array() ? item.size() : 1;
}

class JsonlParser : public Parser {
 public:
  explicit JsonlParser(const ReadOptions& options) : labelled_(options.labelled) {
    if (options.fields == ReadOptions().fields) return;
    if (options.fields.size() < 2)
      throw Error("--fields needs at least the tokens and the labels, as in words,tags");
    keys_.clear();
    for (const std::string& field : options.fields) keys_.push_back({field});
  }

  [[nodiscard]] bool sequence_per_line() const override { return true; }

  bool learn_layout(const Batch& batch) override {
    for_each_line<' ', '\t'>(batch, [&](const Line& line) {
      if (columns_ || line.fields.empty()) return;
      const Record record(batch, line);
      const std::vector<const Json*> lists = lists_of(record);
      if (lists[0]->empty()) return;
      columns_ = columns_at(lists, 0);
      labelled_ |= lists.back() != nullptr;
    });
    return columns_.has_value();
  }

  void parse(Batch& batch) const override {
    const Batch lines{
        .text = std::exchange(batch.text, {}), .file = batch.file, .first_line = batch.first_line};
    batch.columns = columns_.value_or(1);
    for_each_line<' ', '\t'>(lines, [&](const Line& line) {
      if (line.fields.empty()) return;
      const Record record(lines, line);
      const std::vector<const Json*> lists = lists_of(record);
      for (std::size_t t = 0; t < lists[0]->size(); ++t) {
        if (columns_at(lists, t) != batch.columns)
          record.fail(fmt::format("token {} has {} columns, and the first had {}", t,
                                  columns_at(lists, t), batch.columns),
                      "give all tokens one shape");
        batch.lines.push_back(line.number);
        for (const bool attributes : {false, true}) {
          for (const Json* list : std::span(lists).first(lists.size() - 1)) {
            if ((*list)[t].is_object() == attributes) record.add((*list)[t], batch);
          }
        }
        if (labelled_)
          batch.add_label((*lists.back())[t].is_null() && batch.partial
                              ? "?"
                              : record.text_of((*lists.back())[t]));
        batch.end_token();
      }
      if (!lists[0]->empty()) batch.end_sequence(record.weight());
    });
  }

 private:
  [[nodiscard]] std::vector<const Json*> lists_of(const Record& record) const {
    std::vector<const Json*> lists;
    for (const auto& keys : keys_) {
      const Json* list = lists.emplace_back(record.list(keys, labelled_ || &keys != &keys_.back()));
      if (list != nullptr && list->size() != lists[0]->size()) {
        record.fail(
            fmt::format("there are {} tokens but {} {}", lists[0]->size(), list->size(), keys[0]),
            "give one for each token");
      }
    }
    return lists;
  }

  static std::size_t columns_at(std::span<const Json* const> lists, std::size_t t) {
    std::size_t count = 0;
    for (const Json* list : lists.first(lists.size() - 1)) count += columns_of((*list)[t]);
    return count;
  }

  /// For each column and then the labels, the keys that may hold it.
  std::vector<std::vector<std::string>> keys_ = {{"tokens", "words"},
                                                 {"labels", "tags", "ner_tags"}};
  bool labelled_;
  std::optional<std::size_t> columns_;
};

}  // namespace

std::unique_ptr<Parser> jsonl_parser(const ReadOptions& options) {
  return std::make_unique<JsonlParser>(options);
}

}  // namespace markova::corpus
