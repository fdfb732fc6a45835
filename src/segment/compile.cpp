// From a trained model to its fast form.
#include <cmath>
#include <set>

#include "segment/tables.hpp"
#include "segment/terms.hpp"
#include "tagger/state.hpp"
#include "text/characters.hpp"

namespace markova::segment {
namespace {

/// Thrown where a model has no fast form.
struct Unfit {};

void require(bool fits) {
  if (!fits) throw Unfit{};
}

Channel channel_of(const features::View& view) {
  constexpr std::array<std::string_view, 6> names = {"0|mask",
                                                     "0|sort",
                                                     "0|mask|repeats",
                                                     "0|mask|begins \"words\"",
                                                     "0|mask|ends \"words\"",
                                                     "0|mask|inside \"words\""};
  const auto* found = std::ranges::find(names, view.name);
  require(found != names.end() && view.fixed_row == 0);
  return static_cast<Channel>(found - names.begin());
}

/// Finds pilots for some different keys, for the fullest buckets first.
struct PerfectHash {
  explicit PerfectHash(const std::vector<std::uint64_t>& keys) {
    for (std::size_t spare = keys.size() / 32 + 8; !try_with(keys, spare);) spare *= 2;
  }

  bool try_with(const std::vector<std::uint64_t>& keys, std::size_t spare) {
    pilots.assign(keys.size() / 4 + spare / 8 + 1, 0);
    hashing = {pilots, keys.size() + spare};
    std::vector<std::vector<std::uint64_t>> buckets(pilots.size());
    for (const std::uint64_t key : keys) buckets[hashing.bucket_of(key)].push_back(key);
    std::ranges::stable_sort(buckets, std::greater{},
                             [](const auto& bucket) { return bucket.size(); });
    std::vector<bool> taken(hashing.slots + 1);
    const auto fits = [&](const std::vector<std::uint64_t>& bucket, std::uint16_t pilot) {
      std::size_t placed = 0;
      for (; placed < bucket.size() && !taken[hashing.slot_of(bucket[placed], pilot)]; ++placed)
        taken[hashing.slot_of(bucket[placed], pilot)] = true;
      if (placed == bucket.size()) return true;
      while (placed-- > 0) taken[hashing.slot_of(bucket[placed], pilot)] = false;
      return false;
    };
    return std::ranges::all_of(buckets, [&](const std::vector<std::uint64_t>& bucket) {
      if (bucket.empty()) return true;
      std::uint16_t& pilot = pilots[hashing.bucket_of(bucket[0])];
      while (!fits(bucket, pilot)) {
        if (++pilot == 0) return false;
      }
      return true;
    });
  }

  std::vector<std::uint16_t> pilots;
  Hashing hashing;
};

std::vector<std::uint64_t> without_repeats(std::vector<std::uint64_t> keys) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

class Compiler {
 public:
  explicit Compiler(const tagger::Model& model) : state_(model.state()) {
    const features::Templates& templates = state_.templates;
    require(!is_generative(state_.kind) && state_.kind != tagger::Kind::memm &&
            state_.labels.size() <= 4 && templates.edge().empty() &&
            templates.node().size() <= most_terms && state_.constraints.once.empty());
    for (const features::Template& line : templates.node()) add_term(line);
    for (const tagger::Feature& feature : model.features()) add_feature(feature);
    const auto& lists = templates.lists().texts;
    if (!lists.empty()) read_words(lists.begin()->second);
    number_symbols();
    hash_pairs();
    lay_out();
    enter_words();
  }

  [[nodiscard]] store::Bytes pack() const {
    std::vector<std::uint16_t> symbols(0x10000);
    for (char32_t code = 0; code < symbols.size(); ++code)
      symbols[code] = symbol_in(alphabet_, text::masked(code));
    store::Packer packer;
    packer.add("alphabet", alphabet_);
    packer.add("is_word", is_word_);
    packer.add("symbols", symbols);
    packer.add("pairs.pilots", hashes_[0].pilots);
    packer.add("skip_pairs.pilots", hashes_[1].pilots);
    packer.add("beginnings.pilots", hashes_[2].pilots);
    packer.add("beginnings", beginnings_);
    packer.add("terms", terms_);
    packer.add("weights", weights_);
    packer.add("edges", edges_);
    const store::Json& description = state_.file.description();
    const auto shape_of = [](const PairTable& table) {
      return store::Json{table.hashing.slots, table.start, table.width};
    };
    return packer.pack({{"kind", fast_kind},
                        {"labels", state_.labels},
                        {"pairs", shape_of(pairs_[0])},
                        {"skip_pairs", shape_of(pairs_[1])},
                        {"constraints", description.at("constraints")},
                        {"templates", state_.templates.text()},
                        {"options", state_.options},
                        {"training", state_.training}});
  }

 private:
  /// An attribute, with what each of its macros read: a code point, or a boundary's value.
  struct Attribute {
    std::size_t term;
    std::array<char32_t, 3> read{};
    std::uint32_t row = 0x01010101U * weight_bias;
  };

  void add_term(const features::Template& line) {
    require(line.macros.size() <= 3 && line.literals[0].ends_with(':') &&
            term_numbers_.emplace(line.literals[0], terms_.size()).second);
    Term& term = terms_.emplace_back();
    for (std::size_t m = 0; m < line.macros.size(); ++m) {
      const features::Macro macro = line.macros[m];
      require(std::abs(macro.offset) <= reach &&
              line.literals[m + 1] == (m + 1 < line.macros.size() ? "/" : ""));
      term.factors[m] = {channel_of(state_.templates.views()[macro.view]), macro.offset, 1};
    }
  }

  void add_feature(const tagger::Feature& feature) {
    const float steps = feature.weight / tagger::segment_weight_step;
    require(steps == std::round(steps) && std::abs(steps) < weight_bias);
    if (!feature.attribute) {
      edges_[*feature.previous * 4 + feature.label] = feature.weight;
      return;
    }
    if (*feature.attribute != last_name_) add_attribute(last_name_ = *feature.attribute);
    attributes_.back().row += static_cast<std::uint32_t>(static_cast<int>(steps))
                              << (8 * feature.label);
  }

  void add_attribute(std::string_view name) {
    const auto number = term_numbers_.find(name.substr(0, name.find(':') + 1));
    require(number != term_numbers_.end());
    Attribute& attribute = attributes_.emplace_back(Attribute{number->second});
    const std::u32string codes = text::decoded(name.substr(number->first.size()));
    std::size_t at = 0;
    for (std::size_t m = 0; m < 3 && terms_[attribute.term].factors[m].stride > 0; ++m) {
      require(at < codes.size());
      const bool is_boundary = codes.compare(at, 2, U"_B") == 0 && at + 3 < codes.size();
      const char32_t distance = is_boundary ? codes[at + 3] - '0' : 0;
      require(distance <= reach && is_boundary == (distance > 0));
      attribute.read[m] = !is_boundary           ? codes[at] + first_value
                          : codes[at + 2] == '-' ? reach - distance
                                                 : reach + distance - 1;
      at += is_boundary ? 5 : 2;
    }
    require(at == codes.size() + 1 || codes.empty());
  }

  void read_words(std::string_view lines) {
    words_.emplace_back();
    for (const char32_t code : text::decoded(lines)) {
      if (code == '\r' || code == '\n') {
        words_.emplace_back();
      } else if (code != ' ' && code != '\t') {
        words_.back() += text::masked(code);
      }
    }
  }

  void number_symbols() {
    std::set<char32_t> codes;
    for (const std::u32string& word : words_) codes.insert(word.begin(), word.end());
    for (const Attribute& attribute : attributes_) {
      for (std::size_t m = 0; m < 3; ++m) {
        if (terms_[attribute.term].factors[m].channel == symbol && attribute.read[m] >= first_value)
          codes.insert(attribute.read[m] - first_value);
      }
    }
    alphabet_.assign(codes.begin(), codes.end());
    is_word_.resize(first_known + alphabet_.size());
    require(is_word_.size() <= most_symbols);
    for (std::u32string& word : words_) {
      for (char32_t& code : word) code = symbol_in(alphabet_, code);
    }
    for (Attribute& attribute : attributes_) {
      for (std::size_t m = 0; m < 3; ++m) {
        char32_t& read = attribute.read[m];
        if (read >= first_value)
          read = value_of(terms_[attribute.term].factors[m].channel, read - first_value);
      }
    }
  }

  [[nodiscard]] std::uint32_t value_of(Channel channel, char32_t code) const {
    if (channel == symbol) return symbol_in(alphabet_, code);
    const std::size_t value =
        channel == sort ? text::sorts.find(static_cast<char>(code)) : code - '0';
    require(value < size_of(channel) - first_value);
    return first_value + value;
  }

  [[nodiscard]] std::size_t size_of(Channel channel) const {
    return channel == symbol ? is_word_.size() : first_value + features::longest_length_mark + 1;
  }

  /// The channel of a term that reads two symbols, or else `symbol`.
  [[nodiscard]] static Channel pairing_of(const Term& term) {
    const auto [one, two, three] = term.factors;
    if (one.channel != symbol || two.channel != symbol || two.stride == 0) return symbol;
    const int gap = two.offset - one.offset;
    require(three.stride == 0 && (gap == 1 || gap == 2));
    return gap == 1 ? pair : skip_pair;
  }

  void hash_pairs() {
    std::array<std::vector<std::uint64_t>, 2> keys;
    for (const Attribute& attribute : attributes_) {
      if (const Channel channel = pairing_of(terms_[attribute.term]); channel != symbol)
        keys.at(channel - pair).push_back(key_of_pair(attribute.read[0], attribute.read[1]));
    }
    for (const std::u32string& word : words_) {
      if (word.size() > 1) keys[0].push_back(key_of_pair(word[0], word[1]));
    }
    hashes_.reserve(3);
    for (std::size_t k = 0; k < 2; ++k) {
      keys_[k] = without_repeats(std::move(keys[k]));
      pairs_[k] = {hashes_.emplace_back(keys_[k]).hashing, 0, 2 - k};
    }
    for (Attribute& attribute : attributes_) {
      if (const Channel channel = pairing_of(terms_[attribute.term]); channel != symbol)
        attribute.read = {pairs_.at(channel - pair)
                              .hashing.slot_of(key_of_pair(attribute.read[0], attribute.read[1]))};
    }
  }

  // The terms that start with a symbol, or read a pair, share that one's record, and so its cache
  // lines.
  void lay_out() {
    std::array<std::size_t, channel_count> widths{};
    widths[pair] = pairs_[0].width;
    widths[skip_pair] = pairs_[1].width;
    const auto record_of = [](const Term& term) {
      const Channel first = term.factors[0].channel;
      return term.factors[0].stride > 0 && (first == symbol || first >= pair) ? first : sort;
    };
    for (Term& term : terms_) {
      if (const Channel channel = pairing_of(term); channel != symbol)
        term = {{{{channel, term.factors[0].offset, 1}}}};
      const Channel record = record_of(term);
      std::size_t size = 1;
      for (std::size_t m = 3; m-- > (record == sort ? 0 : 1);) {
        Term::Factor& factor = term.factors[m];
        if (factor.stride > 0) factor.stride = std::exchange(size, size * size_of(factor.channel));
        require(size < 1U << 20);
      }
      term.base = std::exchange(widths[record], widths[record] + size);
    }
    std::array<std::size_t, channel_count> starts{};
    std::size_t size = 0;
    for (const Channel record : {sort, symbol, pair, skip_pair}) {
      const std::size_t count = record == sort     ? 1
                                : record == symbol ? size_of(symbol)
                                                   : pairs_.at(record - pair).hashing.slots + 1;
      starts[record] = std::exchange(size, (size + count * widths[record] + 15) / 16 * 16);
    }
    require(size < 1U << 28);
    for (Term& term : terms_) {
      const Channel record = record_of(term);
      term.base += starts[record];
      if (record != sort) term.factors[0].stride = widths[record];
    }
    weights_.assign(size, Attribute{}.row);
    for (std::size_t k = 0; k < 2; ++k) {
      PairTable& table = pairs_[k];
      table = {table.hashing, starts[pair + k], widths[pair + k]};
      for (std::size_t slot = 0; slot <= table.hashing.slots; ++slot)
        std::fill_n(&weights_[table.start + slot * table.width], 2 - k, 0);
      for (const std::uint64_t key : keys_[k])
        weights_[table.start + table.hashing.slot_of(key) * table.width] = key;
    }
    for (const Attribute& attribute : attributes_) {
      const Term& term = terms_[attribute.term];
      std::size_t place = term.base;
      for (std::size_t m = 0; m < 3; ++m)
        place += std::size_t{attribute.read[m]} * term.factors[m].stride;
      weights_[place] = attribute.row;
    }
  }

  void enter_words() {
    const PairTable& pairs = pairs_[0];
    std::map<std::uint64_t, Beginning> found;
    for (const std::u32string& word : words_) {
      if (word.size() == 1) is_word_[word[0]] = 1;
      if (word.size() < 2) continue;
      std::uint32_t before = pairs.hashing.slot_of(key_of_pair(word[0], word[1]));
      std::uint32_t* slot = &weights_[pairs.start + before * pairs.width];
      word.size() == 2 ? slot[0] |= PairTable::is_word : slot[1] |= bit_of(word[2]);
      for (std::size_t i = 2; i < word.size(); ++i) {
        const Beginning fresh{before, static_cast<std::uint16_t>(word[i]), 0,
                              static_cast<std::uint32_t>(pairs.hashing.slots + 1 + found.size())};
        Beginning& beginning =
            found.try_emplace(Beginning::key_of(before, word[i]), fresh).first->second;
        i + 1 == word.size() ? beginning.last |= PairTable::is_word
                             : beginning.next |= 1U << word[i + 1] % 16;
        before = beginning.number;
      }
    }
    std::vector<std::uint64_t> keys;
    keys.reserve(found.size());
    for (const auto& [key, beginning] : found) keys.push_back(key);
    const Hashing hashing = hashes_.emplace_back(keys).hashing;
    beginnings_.resize(hashing.slots + 1);
    for (const auto& [key, beginning] : found) beginnings_[hashing.slot_of(key)] = beginning;
  }

  const tagger::Model::State& state_;
  std::vector<Term> terms_;
  std::map<std::string, std::size_t, std::less<>> term_numbers_;
  std::vector<Attribute> attributes_;
  std::string_view last_name_;
  std::vector<std::u32string> words_;
  std::vector<char32_t> alphabet_;
  std::vector<std::uint8_t> is_word_;
  std::array<std::vector<std::uint64_t>, 2> keys_;  ///< Of pairs, and of skip pairs.
  std::array<PairTable, 2> pairs_;
  std::vector<PerfectHash> hashes_;  ///< Of those, and of beginnings.
  std::vector<Beginning> beginnings_;
  std::vector<std::uint32_t> weights_;
  std::array<float, 16> edges_{};
};

}  // namespace

std::optional<store::Bytes> compile(const tagger::Model& model) {
  try {
    return Compiler(model).pack();
  } catch (const Unfit&) {
    return std::nullopt;
  }
}

}  // namespace markova::segment
