// CRFsuite's model: a header of offsets, the features, two string tables (CQDB) and two indices.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "interop/draft.hpp"
#include "interop/formats.hpp"
#include "tagger/state.hpp"

namespace markova::interop {
namespace {

using Word = std::uint32_t;

constexpr Word version = 100;
constexpr Word byte_order = 0x62445371;
constexpr std::size_t hash_tables = 256;

struct Header {
  std::array<char, 4> magic = {'l', 'C', 'R', 'F'};
  Word size = 0;
  std::array<char, 4> type = {'F', 'O', 'M', 'C'};
  Word version = interop::version;
  Word unused = 0;
  Word labels = 0, attributes = 0;
  Word features_at = 0, labels_at = 0, attributes_at = 0, by_label_at = 0, by_attribute_at = 0;
};

#pragma pack(push, 4)
struct Record {
  Word is_transition, source, label;
  double weight;
};
#pragma pack(pop)

/// Moves into a chunk, and returns its size.
Word enter(Scanner& file, Word offset, std::string_view tag) {
  file.seek(offset, "header");
  file.require(file.take(tag.size()) == tag, "header");
  const Word size = file.read();
  file.require(size <= file.rest().size() + 8, "header");
  return size;
}

std::vector<std::string_view> read_strings(Scanner& file, std::uint64_t offset, Word count) {
  std::size_t room = enter(file, offset, "CQDB");
  file.read();
  file.require(file.read() == byte_order && file.read() == count && count <= room / 4, "names");
  const std::uint64_t by_id = offset + file.read();
  std::vector<std::string_view> strings(count);
  for (Word id = 0; id < count; ++id) {
    file.seek(by_id + std::uint64_t{4} * id, "names");
    file.seek(offset + file.read(), "names");
    file.require(file.read() == id, "names");
    const Word size = file.read();
    file.require(size > 0 && size <= room, "names");
    room -= size;  // Overlapping records must not add up to more than the file.
    strings[id] = file.take(size - 1);
    file.require(file.read<char>() == '\0', "names");
  }
  return strings;
}

/// Bob Jenkins's lookup3 with seed 0, over the string and its NUL.
Word hash_of(std::string_view name) {
  const auto size = static_cast<Word>(name.size() + 1);
  std::array<Word, 3> state;
  state.fill(0xdeadbeef + size);
  for (std::size_t at = 0;; at += 12) {
    const std::string_view bytes = name.substr(at, 12);
    for (std::size_t i = 0; i < bytes.size(); ++i)
      state[i / 4] += Word{static_cast<unsigned char>(bytes[i])} << i % 4 * 8;
    if (at + 12 >= size) break;
    for (std::size_t i = 0; const int turn : {4, 6, 8, 16, 19, 4}) {
      Word& before = state[(i + 2) % 3];
      state[i % 3] = (state[i % 3] - before) ^ std::rotl(before, turn);
      before += state[++i % 3];
    }
  }
  for (std::size_t i = 1; const int turn : {14, 11, 25, 16, 4, 14, 24}) {
    const Word before = state[i++ % 3];
    state[i % 3] = (state[i % 3] ^ before) - std::rotl(before, turn);
  }
  return state[2];
}

class Writer {
 public:
  [[nodiscard]] std::string file(const tagger::Model::State& model) && {
    const loglinear::Features all = features_of(model.layout, model.weights);
    if (!all.edge.targets.empty()) {
      throw Error(
          "CRFsuite's transitions cannot depend on attributes, and the model's do; train it "
          "without B lines that have macros");
    }
    std::vector<std::string_view> names;
    std::vector<Word> by_attribute = {0};
    Header header;
    append_bytes(file_, header);
    header.features_at = open("FEAT");
    put(all.size());
    for (text::Id a = 0; a < all.node.attributes(); ++a) {
      if (all.node.first[a] == all.node.first[a + 1]) continue;
      for (std::size_t k = all.node.first[a]; k < all.node.first[a + 1]; ++k) {
        append_bytes(file_, Record{0, static_cast<Word>(names.size()), all.node.targets[k],
                                   all.node.weights[k]});
      }
      names.push_back(model.attributes.node[a]);
      by_attribute.push_back(all.node.first[a + 1]);
    }
    std::vector<Word> by_label(all.labels + 1, by_attribute.back());
    for (std::size_t k = 0; k < all.moves.size(); ++k)
      append_bytes(file_, Record{1, all.moves[k].from, all.moves[k].to, all.move_weights[k]});
    for (std::size_t label = 0; label <= all.labels; ++label) {
      by_label[label] +=
          std::ranges::lower_bound(all.moves, label, {}, &chain::Move::from) - all.moves.begin();
    }
    close(header.features_at);

    header.labels = all.labels;
    header.attributes = names.size();
    header.labels_at = put_strings({model.labels.begin(), model.labels.end()});
    header.attributes_at = put_strings(names);
    header.by_label_at = put_index("LFRF", by_label, 2);
    header.by_attribute_at = put_index("AFRF", by_attribute, 0);
    if (file_.size() > std::numeric_limits<std::int32_t>::max())
      throw Error(
          "the model is too large for CRFsuite's format; train it with --c1 or --min-count");
    header.size = file_.size();
    std::memcpy(file_.data(), &header, sizeof header);
    return std::move(file_);
  }

 private:
  void put(Word word) { append_bytes(file_, word); }
  void set(std::size_t at, Word word) { std::memcpy(file_.data() + at, &word, sizeof word); }
  /// Leaves room for some words, and returns where.
  std::size_t reserve(std::size_t words) {
    file_.append(4 * words, '\0');
    return file_.size() - 4 * words;
  }
  std::size_t open(std::string_view tag) {
    file_.append(tag);
    return reserve(1) - tag.size();
  }
  void close(std::size_t chunk) { set(chunk + 4, file_.size() - chunk); }

  Word put_strings(const std::vector<std::string_view>& strings) {
    struct Slot {
      Word hash, record;
    };
    const std::size_t chunk = open("CQDB");
    for (const Word word : {Word{0}, byte_order, static_cast<Word>(strings.size())}) put(word);
    const std::size_t places = reserve(1 + 2 * hash_tables);
    std::vector<Word> records;
    std::vector<std::vector<Slot>> tables(hash_tables);
    for (const std::string_view name : strings) {
      if (name.find('\0') != std::string_view::npos)
        throw Error("a name holds a NUL, at which CRFsuite would cut it; train without it");
      const Slot slot{hash_of(name), static_cast<Word>(file_.size() - chunk)};
      tables[slot.hash % hash_tables].push_back(slot);
      put(records.size());
      put(name.size() + 1);
      file_.append(name).push_back('\0');
      records.push_back(slot.record);
    }
    for (std::size_t k = 0; k < hash_tables; ++k) {
      std::vector<Slot> slots(2 * tables[k].size());
      for (const Slot slot : tables[k]) {
        std::size_t at = (slot.hash >> 8) % slots.size();
        while (slots[at].record != 0) at = (at + 1) % slots.size();
        slots[at] = slot;
      }
      set(places + 4 + 8 * k, slots.empty() ? 0 : file_.size() - chunk);
      set(places + 8 + 8 * k, slots.size());
      for (const Slot slot : slots) append_bytes(file_, slot);
    }
    set(places, strings.empty() ? 0 : file_.size() - chunk);
    for (const Word record : records) put(record);
    close(chunk);
    return chunk;
  }

  /// List k has the features from `first[k]` up to `first[k + 1]`.
  Word put_index(std::string_view tag, const std::vector<Word>& first, std::size_t spare) {
    file_.resize((file_.size() + 3) / 4 * 4);
    const std::size_t chunk = open(tag);
    const std::size_t lists = first.size() - 1;
    put(lists + spare);
    const std::size_t places = reserve(lists + spare);
    for (std::size_t k = 0; k < lists; ++k) {
      set(places + 4 * k, file_.size());
      put(first[k + 1] - first[k]);
      for (Word feature = first[k]; feature < first[k + 1]; ++feature) put(feature);
    }
    close(chunk);
    return chunk;
  }

  std::string file_;
};

}  // namespace

tagger::Model read_crfsuite(std::string_view bytes, const Origin& origin) {
  Scanner file(bytes, origin.name, "CRFsuite", Scanner::Form::binary);
  const auto header = file.read<Header>();
  file.require(header.magic == Header().magic && header.type == Header().type &&
                   header.version == version && header.size >= sizeof header,
               "header");
  file.take(header.size - sizeof header);

  const auto labels = read_strings(file, header.labels_at, header.labels);
  const auto names = read_strings(file, header.attributes_at, header.attributes);
  const Word size = enter(file, header.features_at, "FEAT");
  const Word count = file.read();
  file.require(size == 12 + count * sizeof(Record), "features");
  std::vector<Record> records(count);
  for (Record& record : records) record = file.read<Record>();
  const auto key = [](Record r) { return std::tuple(+r.is_transition, +r.source, +r.label); };
  if (!std::ranges::is_sorted(records, {}, key)) std::ranges::sort(records, {}, key);

  Draft draft(file, {labels.begin(), labels.end()});
  Record last{2};
  for (const Record record : records) {
    const bool moves = record.is_transition == 1;
    file.require(record.is_transition <= 1 && record.label < labels.size() &&
                     record.source < (moves ? labels : names).size(),
                 "features");
    if (record.is_transition != last.is_transition || (!moves && record.source != last.source))
      draft.start(moves, moves ? "" : names[record.source]);
    draft.add(record.label + (moves ? record.source * labels.size() : 0), record.weight);
    last = record;
  }
  return std::move(draft).finish(origin.encoding);
}

std::string write_crfsuite(const tagger::Model& model) { return Writer().file(model.state()); }

}  // namespace markova::interop
