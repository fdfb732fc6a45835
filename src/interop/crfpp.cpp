// CRF++'s two forms of model. Both have labels, templates, keys and one array of weights, in which
// a U key owns one for each label and a B key one for each pair.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/memory.hpp"
#include "interop/draft.hpp"
#include "interop/formats.hpp"
#include "interop/trie.hpp"
#include "tagger/state.hpp"

namespace markova::interop {
namespace {

using Word = std::uint32_t;

struct Header {
  Word version = 100;
  Word type = 0;
  double cost_factor = 1;  ///< CRF++ does not use it either.
  Word weights = 0;
  Word columns = 0;
};

/// CRF++ keeps the blanks that end a template's line, and so they end its keys too.
std::string_view trimmed(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

class Importer {
 public:
  Importer(const Scanner& file, std::vector<std::string> labels,
           const std::vector<std::string>& templates)
      : file_(file), draft_(file, std::move(labels)) {
    file.require(!templates.empty(), "template");
    for (const std::string& line : templates) {
      file.require(line.find_first_of("UB") == 0, "template");
      draft_.templates.append(line).push_back('\n');
    }
  }

  template <class Weight>
  void add(Key key, std::span<const Weight> weights) {
    file_.require(key.name.starts_with('U') || key.name.starts_with('B'), "keys");
    const std::size_t width = draft_.width(key.name[0] == 'B');
    used_ += width;
    file_.require(used_ <= weights.size() && key.value <= weights.size() - width, "keys");
    draft_.start(key.name[0] == 'B', trimmed(key.name));
    for (std::size_t k = 0; k < width; ++k) draft_.add(k, weights[key.value + k]);
  }

  [[nodiscard]] tagger::Model finish(std::size_t weights, const Origin& origin) {
    file_.require(used_ == weights, "keys");
    return std::move(draft_).finish(origin.encoding);
  }

 private:
  const Scanner& file_;
  Draft draft_;
  std::size_t used_ = 0;  ///< Each weight belongs to one key.
};

/// A count of bytes, which hold strings that end in NULs.
std::vector<std::string> read_strings(Scanner& file) {
  std::string_view rest = file.take(file.read());
  file.require(rest.ends_with('\0'), "names");
  std::vector<std::string> strings;
  for (std::size_t size = 0; !rest.empty(); rest.remove_prefix(size + 1)) {
    size = rest.find('\0');
    if (size > 0) strings.emplace_back(trimmed(rest.substr(0, size)));
  }
  return strings;
}

std::vector<std::string> read_section(Scanner& file) {
  std::vector<std::string> lines;
  for (std::string_view line; !(line = file.line()).empty();) lines.emplace_back(trimmed(line));
  return lines;
}

/// A model as CRF++ orders it: labels and keys by their bytes, and U lines before B lines.
struct Exported {
  explicit Exported(const tagger::Model::State& model) {
    if (model.templates.text().empty() || !model.templates.are_plain()) {
      throw Error(
          "CRF++ has only U and B templates with %x[row,column], and the model has others or none; "
          "choose another format");
    }
    labels.assign(model.labels.begin(), model.labels.end());
    std::ranges::sort(labels);
    for (const std::string& label : model.labels) {
      if (label.empty() || label.find_first_of("\r\n") != std::string::npos) refuse(label);
      ranks_.push_back(std::ranges::lower_bound(labels, label) - labels.begin());
    }
    for (std::string_view rest = model.templates.text(); !rest.empty();) {
      templates.push_back(rest.substr(0, rest.find('\n')));
      rest.remove_prefix(templates.back().size() + 1);
    }
    std::ranges::stable_sort(templates, std::greater{}, [](auto line) { return line[0]; });

    const loglinear::Features all = features_of(model.layout, model.weights);
    add_keys(model, all);
    const std::size_t count = labels.size();
    // A bare B line that is repeated has two sets of weights here, and one key that counts often.
    const std::string_view bare = model.templates.transition_line();
    const auto repeats = static_cast<float>(std::ranges::count(templates, bare));
    for (const Key key : keys) {
      const bool of_edge = key.name[0] == 'B';
      float* row = weights.data() + key.value;
      const auto add = [&](chain::Move move, float weight) {
        row[(of_edge ? ranks_[move.from] * count : 0) + ranks_[move.to]] += weight;
      };
      const bool is_bare = key.name == bare;
      for (std::size_t k = 0; is_bare && k < all.moves.size(); ++k)
        add(all.moves[k], all.move_weights[k] / repeats);
      const auto& names = of_edge ? model.attributes.edge : model.attributes.node;
      const text::Id a = names.find(text::fingerprint(key.name));
      if (a == text::no_id) continue;
      const loglinear::FeatureLists& lists = of_edge ? all.edge : all.node;
      for (std::size_t k = lists.first[a]; k < lists.first[a + 1]; ++k)
        add(loglinear::move_of(lists.targets[k]),
            lists.weights[k] * (is_bare ? 1 - 1 / repeats : 1));
    }
    header.weights = weights.size();
    header.columns = model.templates.columns();
  }

  Header header;
  std::vector<std::string_view> labels, templates;
  std::vector<Key> keys;
  Buffer<float> weights;

 private:
  [[noreturn]] static void refuse(std::string_view name) {
    throw Error(fmt::format("CRF++ could not have the name {:?}; choose another format", name));
  }

  void add_keys(const tagger::Model::State& model, const loglinear::Features& all) {
    for (const bool of_edge : {false, true}) {
      const auto& names = of_edge ? model.attributes.edge : model.attributes.node;
      for (text::Id a = 0; a < (of_edge ? all.edge : all.node).attributes(); ++a) {
        if (!names[a].starts_with(of_edge ? 'B' : 'U') || trimmed(names[a]) != names[a] ||
            names[a].find_first_of(std::string_view("\0\n", 2)) != std::string_view::npos)
          refuse(names[a]);
        if (names[a] != model.templates.transition_line()) keys.push_back({names[a]});
      }
    }
    if (model.templates.transitions()) keys.push_back({model.templates.transition_line()});
    std::ranges::sort(keys, {}, &Key::name);
    std::size_t total = 0;
    for (Key& key : keys) {
      key.value = total;
      total += labels.size() * (key.name[0] == 'B' ? labels.size() : 1);
    }
    constexpr const char* remedy = "drop the rare attributes, or choose another format";
    if (total > std::numeric_limits<std::int32_t>::max())
      throw Error(fmt::format("CRF++ would need {} weights, which is too many; {}", total, remedy));
    require_memory(32.0 * total, "a weight for every label of every attribute", remedy);
    weights.assign(total, 0);
  }

  std::vector<std::size_t> ranks_;  ///< Per label of the model, its number in CRF++.
};

}  // namespace

tagger::Model read_crfpp(std::string_view bytes, const Origin& origin) {
  Scanner file(bytes, origin.name, "CRF++", Scanner::Form::binary);
  const auto header = file.read<Header>();
  file.require(header.version / 100 == 1 && header.type == 0, "header");
  const Word trie_size = file.read();
  std::vector<std::string> labels = read_strings(file);
  Importer importer(file, std::move(labels), read_strings(file));
  const std::string_view trie = file.take(trie_size);
  const std::string_view unaligned = file.take(header.weights * sizeof(float));
  file.require_end();
  Buffer<float> weights(header.weights);
  std::ranges::copy(unaligned, reinterpret_cast<char*>(weights.data()));
  for_each_key(trie, file, [&](Key key) { importer.add<float>(key, weights); });
  return importer.finish(weights.size(), origin);
}

tagger::Model read_crfpp_text(std::string_view bytes, const Origin& origin) {
  Scanner file(bytes, origin.name, "CRF++", Scanner::Form::text);
  file.require(file.count_in(file.line_after("version: "), "version") / 100 == 1, "version");
  file.line_after("cost-factor: ");
  const std::uint64_t count = file.count_in(file.line_after("maxid: "), "header");
  file.line_after("xsize: ");
  file.require(file.line().empty(), "header");
  std::vector<std::string> labels = read_section(file);
  Importer importer(file, std::move(labels), read_section(file));
  std::vector<Key> keys;
  for (std::string_view line; !(line = file.line()).empty();) {
    const std::size_t space = line.find(' ');
    const std::uint64_t base = file.count_in(line.substr(0, space), "key");
    file.require(space != std::string_view::npos && base < text::no_id, "key");
    keys.push_back({line.substr(space + 1), static_cast<Word>(base)});
  }
  Buffer<double> weights;
  while (weights.size() < count) weights.push_back(file.weight_in(file.line()));
  file.require_end();
  for (const Key key : keys) importer.add<double>(key, weights);
  return importer.finish(count, origin);
}

std::string write_crfpp(const tagger::Model& model) {
  const Exported parts(model.state());
  const auto joined = [](const std::vector<std::string_view>& strings) {
    std::string text;
    for (const std::string_view string : strings) text.append(string).push_back('\0');
    return text;
  };
  const std::string labels = joined(parts.labels);
  std::string templates = joined(parts.templates);
  while ((labels.size() + templates.size()) % 4 != 0) templates.push_back('\0');
  const std::string trie = trie_of(parts.keys);
  if (trie.size() > std::numeric_limits<Word>::max())
    throw Error("the attributes are too many for CRF++'s format; drop the rare ones");

  std::string file;
  append_bytes(file, parts.header);
  append_bytes<Word>(file, trie.size());
  for (const std::string& strings : {labels, templates}) {
    append_bytes<Word>(file, strings.size());
    file += strings;
  }
  file += trie;
  file.append(reinterpret_cast<const char*>(parts.weights.data()),
              parts.weights.size() * sizeof(float));
  return file;
}

std::string write_crfpp_text(const tagger::Model& model) {
  const Exported parts(model.state());
  std::string file = fmt::format(
      "version: 100\ncost-factor: 1\nmaxid: {}\nxsize: {}\n\n{}\n\n{}\n\n", parts.header.weights,
      parts.header.columns, fmt::join(parts.labels, "\n"), fmt::join(parts.templates, "\n"));
  const auto end = std::back_inserter(file);
  for (const Key key : parts.keys) fmt::format_to(end, "{} {}\n", key.value, key.name);
  file.push_back('\n');
  for (const double weight : parts.weights) fmt::format_to(end, "{:.16f}\n", weight);
  return file;
}

}  // namespace markova::interop
