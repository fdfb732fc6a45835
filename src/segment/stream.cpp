#include "markova/segment/stream.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/threads.hpp"
#include "corpus/chunker.hpp"
#include "corpus/parser.hpp"
#include "text/characters.hpp"
#include "text/json.hpp"

namespace markova::segment {
namespace {

/// Turns text into output as it comes, and so has the state of one line.
class Printer {
 public:
  Printer(const Segmenter& segmenter, const Request& request, const OutputOptions& options)
      : segmenter_(segmenter), request_(request), options_(options) {}

  void print(std::string_view text, std::string& out) {
    while (!text.empty()) {
      const std::size_t newline = text.find('\n');
      const bool ends = newline != std::string_view::npos;
      text::decode(text.substr(0, newline), pending_);
      text.remove_prefix(ends ? newline + 1 : text.size());
      while (ends && pending_.ends_with('\r')) pending_.pop_back();
      print_pending(ends, out);
    }
  }

 private:
  void print_pending(bool ends, std::string& out) {
    if (options_.jsonl && !std::exchange(opened_, true)) out += R"({"words":[)";
    std::size_t at = 0;
    for (std::size_t size = 1; size > 0; at += size, offset_ += size) {
      tokens_.words.clear();
      tokens_.entities.clear();
      const std::u32string_view text = std::u32string_view(pending_).substr(at);
      size = segmenter_.cut_piece(text, ends, 0, request_, tokens_);
      options_.jsonl ? print_json(text, out) : print_text(text, out);
    }
    pending_.erase(0, at);
    if (!ends) return;
    if (options_.jsonl) out += request_.entities ? R"(],"entities":[)" + entities_ + "]}" : "]}";
    out += '\n';
    entities_.clear();
    offset_ = 0;
    opened_ = after_token_ = false;
  }

  void print_text(std::u32string_view text, std::string& out) {
    auto entity = tokens_.entities.begin();
    for (const Token& word : tokens_.words) {
      const bool blank = word.end - word.begin == 1 && is_space(text[word.begin]);
      if (options_.delimiter && after_token_) out += *options_.delimiter;
      if (!options_.delimiter && after_token_ && !blank) out += ' ';
      after_token_ = options_.delimiter || !blank;
      const bool in_entity = entity != tokens_.entities.end() && entity->begin <= word.begin;
      if (in_entity && entity->begin == word.begin) out += '[';
      text::encode(text.substr(word.begin, word.end - word.begin), out);
      if (request_.pos && !blank) out.append("/").append(word.tag);
      if (in_entity && entity->end == word.end) out.append("]").append((entity++)->tag);
    }
  }

  static bool is_space(char32_t code) { return code == ' ' || code == '\t' || code == U'\u3000'; }

  static double rounded(double confidence) { return std::round(confidence * 1e4) / 1e4; }

  void print_json(std::u32string_view text, std::string& out) {
    const auto open = [&](const Token& token, std::string& list, bool follows) {
      list += follows ? R"(,{"text":)" : R"({"text":)";
      text::put_json(list, text::encoded(text.substr(token.begin, token.end - token.begin)));
      list.append(R"(,"start":)").append(fmt::format_int(offset_ + token.begin).c_str());
      list.append(R"(,"end":)").append(fmt::format_int(offset_ + token.end).c_str());
      if (request_.confidence)
        text::put_json(list += R"(,"confidence":)", rounded(token.confidence));
    };
    for (const Token& word : tokens_.words) {
      open(word, out, std::exchange(after_token_, true));
      if (request_.pos) {
        text::put_json(out += R"(,"pos":)", word.tag);
        text::put_json(out += R"(,"pos_confidence":)", rounded(word.tag_confidence));
      }
      out += '}';
    }
    for (const Token& entity : tokens_.entities) {
      open(entity, entities_, !entities_.empty());
      text::put_json(entities_ += R"(,"type":)", entity.tag);
      entities_ += '}';
    }
  }

  Segmenter segmenter_;
  const Request& request_;
  const OutputOptions& options_;
  std::u32string pending_;  ///< Of the line, and not yet cut.
  std::size_t offset_ = 0;  ///< Of `pending_` in the line.
  bool opened_ = false, after_token_ = false;
  std::string entities_;
  Tokens tokens_;
};

}  // namespace

void segment_file(const Segmenter& segmenter, const std::string& path, const std::string& encoding,
                  Request request, const OutputOptions& options, std::size_t thread_count,
                  const std::function<void(std::string_view)>& write) {
  request.confidence = options.jsonl && request.mode == Mode::words;
  struct Item {
    Printer printer;
    corpus::Batch batch;
    std::string out;
    bool in_order = false;
  };
  corpus::Chunker chunker(path, encoding, corpus::Chunker::Cut::inside_long_lines);
  const Threads threads(thread_count);
  Printer of_long_lines(segmenter, request, options);
  std::vector<Item> items(threads.slots(), {of_long_lines});
  bool inside_line = false;
  threads.pipeline(
      [&](std::size_t slot) {
        Item& item = items[slot];
        if (!chunker.read(item.batch)) return false;
        const bool was_inside = std::exchange(inside_line, !item.batch.text.ends_with('\n'));
        item.in_order = was_inside || inside_line;
        return true;
      },
      [&](std::size_t slot) {
        Item& item = items[slot];
        corpus::check_text(item.batch, encoding);
        item.out.clear();
        if (!item.in_order) item.printer.print(item.batch.text, item.out);
      },
      [&](std::size_t slot) {
        Item& item = items[slot];
        if (item.in_order) of_long_lines.print(item.batch.text, item.out);
        write(item.out);
      });
}

}  // namespace markova::segment
