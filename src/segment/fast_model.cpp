// The fast form of a word model, checked and applied.
#include <cmath>

#include "segment/tables.hpp"
#include "segment/terms.hpp"
#include "tagger/state.hpp"
#include "text/characters.hpp"

namespace markova::segment {
namespace {

/// A model file's arrays. They are copied, since huge pages make them a third faster to search.
struct Tables {
  explicit Tables(const store::Container& file);
  Tables(const Tables&) = delete;

  [[nodiscard]] std::uint32_t symbol_of(char32_t code) const {
    return code < symbols.size() ? symbols[code] : symbol_in(alphabet, text::masked(code));
  }
  [[nodiscard]] const std::uint32_t* record(const PairTable& table, std::size_t slot) const {
    return weights.data() + table.start + slot * table.width;
  }
  /// Null if no word starts so.
  [[nodiscard]] const Beginning* after(std::uint32_t before, std::uint32_t symbol) const {
    const Beginning& found = beginnings[of_beginnings.slot_of(Beginning::key_of(before, symbol))];
    return found.before == before && (found.last & ~PairTable::is_word) == symbol ? &found
                                                                                  : nullptr;
  }

  Buffer<char> memory;
  std::span<const char32_t> alphabet;      ///< Ascending.
  std::span<const std::uint8_t> is_word;   ///< Per symbol.
  std::vector<std::uint8_t> sorts;         ///< Likewise: its value in that channel.
  std::span<const std::uint16_t> symbols;  ///< Per code point below 0x10000.
  PairTable pairs, skip_pairs;
  Hashing of_beginnings;
  std::span<const Beginning> beginnings;
  std::span<const Term> terms;
  std::span<const std::uint32_t> weights;  ///< Four steps each, plus the bias.

 private:
  [[nodiscard]] bool is_sound() const;
};

Tables::Tables(const store::Container& file) {
  const std::string_view whole = file.bytes().view;
  copy_into(memory, whole);
  const auto read = [&]<class T>(std::span<const T>& view, const std::string& name) {
    view = file.array<T>(name);
    const auto offset = reinterpret_cast<const char*>(view.data()) - whole.data();
    view = {reinterpret_cast<const T*>(memory.data() + offset), view.size()};
  };
  read(alphabet, "alphabet");
  read(is_word, "is_word");
  read(symbols, "symbols");
  read(beginnings, "beginnings");
  read(of_beginnings.pilots, "beginnings.pilots");
  read(terms, "terms");
  read(weights, "weights");
  of_beginnings.slots = beginnings.size() - 1;
  for (const auto& [table, name] : {std::pair(&pairs, "pairs"), {&skip_pairs, "skip_pairs"}}) {
    read(table->hashing.pilots, std::string(name) + ".pilots");
    const auto shape = file.description().at(name).get<std::array<std::uint32_t, 3>>();
    *table = {{table->hashing.pilots, shape[0]}, shape[1], shape[2]};
  }
  file.require(is_sound(), "tables");
  for (std::uint8_t value = 0; value < first_known; ++value) sorts.push_back(value);
  for (const char32_t code : alphabet) sorts.push_back(symbol_in({}, code));
}

// Whether no search and no term can point outside its array.
bool Tables::is_sound() const {
  const auto fits = [&](const PairTable& table, std::size_t least_width) {
    return !table.hashing.pilots.empty() && table.hashing.slots > 0 && table.width >= least_width &&
           table.width < 256 &&
           table.start + (table.hashing.slots + 1) * table.width <= weights.size();
  };
  if (symbols.size() != 0x10000 || is_word.size() != first_known + alphabet.size() ||
      is_word.size() > most_symbols || std::ranges::max(symbols) >= is_word.size() ||
      terms.size() > most_terms || weights.size() >= 1U << 31 || !fits(pairs, 2) ||
      !fits(skip_pairs, 1) || of_beginnings.pilots.empty() || beginnings.size() < 2)
    return false;
  std::array<std::uint64_t, channel_count> most{};
  most.fill(first_value + features::longest_length_mark);
  most[symbol] = is_word.size() - 1;
  most[pair] = pairs.hashing.slots;
  most[skip_pair] = skip_pairs.hashing.slots;
  return std::ranges::all_of(terms, [&](const Term& term) {
    std::uint64_t place = term.base;
    for (const auto [channel, offset, stride] : term.factors) {
      if (channel >= channel_count || offset < -reach || offset > reach || stride > weights.size())
        return false;
      place += most[channel] * stride;
    }
    return place < weights.size();
  });
}

class FastScorer : public WordModel::Scorer {
 public:
  FastScorer(const Tables& tables, const chain::Rules& rules, const chain::Edges<float>& edges)
      : tables_(tables), rules_(rules), edges_(edges) {}

  chain::Lattice<float> score(std::u32string_view text, std::span<const std::uint32_t> breaks,
                              Rows<float> node) override {
    make_room(text.size());
    for (std::size_t k = 0, first = 0, last = 0; first < text.size(); ++k, first = last) {
      last = k < breaks.size() ? breaks[k] : text.size();
      const auto size = static_cast<std::ptrdiff_t>(last - first);
      read_symbols(text.data() + first, size);
      aim(tables_.pairs, 1, size, row(pair));
      aim(tables_.skip_pairs, 2, size, row(skip_pair));
      mark_characters(text.data() + first, size);
      mark_words(size);
      add_terms(terms_, row(symbol), tables_.weights.data(), size, node[first]);
      rules_.restrict_ends(node.slice(first, last));
    }
    return {.node = node, .edges = &edges_, .breaks = breaks};
  }

 private:
  [[nodiscard]] std::uint32_t* row(Channel channel) { return rows_[channel]; }

  void make_room(std::size_t length) {
    const std::size_t needed = length + 2 * std::size_t{reach} + most_lanes;
    if (needed <= longer_.size()) return;
    const std::size_t stride =
        needed * 3 / 2 | 8;  // No large power of two, which caches map alike.
    channels_.assign(channel_count * stride, 0);
    longer_.resize(stride);
    for (std::size_t channel = 0; channel < channel_count; ++channel) {
      rows_[channel] = channels_.data() + channel * stride + reach;
      for (int k = 0; channel < pair && k < reach; ++k) rows_[channel][k - reach] = k;
    }
    terms_.clear();
    for (const Term& term : tables_.terms) {
      BoundTerm& bound = terms_.emplace_back(BoundTerm{.base = term.base});
      for (const auto [channel, offset, step] : term.factors) {
        if (step == 0) continue;
        bound.place[bound.factors] = static_cast<std::int32_t>(channel * stride) + offset;
        bound.stride[bound.factors++] = step;
      }
    }
  }

  void read_symbols(const char32_t* text, std::ptrdiff_t size) {
    std::uint32_t* const symbols = row(symbol);
    for (std::ptrdiff_t t = 0; t < size; ++t) symbols[t] = tables_.symbol_of(text[t]);
    for (int k = 0; k < reach; ++k) symbols[size + k] = reach + k;
  }

  /// Finds the slot in which each pair would be, and has it fetched while other work goes on.
  void aim(const PairTable table, int gap, std::ptrdiff_t size, std::uint32_t* slots) {
    const std::uint32_t* const symbols = row(symbol);
    const std::uint32_t* const records = tables_.record(table, 0);
    for (std::ptrdiff_t t = -reach; t + gap < size + reach; ++t) {
      const std::uint32_t slot = table.hashing.slot_of(key_of_pair(symbols[t], symbols[t + gap]));
      slots[t] = slot;
      __builtin_prefetch(records + slot * table.width);
      if (gap == 1) __builtin_prefetch(records + (slot + 1) * table.width - 1);
    }
  }

  void mark_characters(const char32_t* text, std::ptrdiff_t size) {
    const std::uint32_t* const symbols = row(symbol);
    std::uint32_t* const of_sort = row(sort);
    std::uint32_t* const again = row(repeats);
    const std::uint8_t* const sorts = tables_.sorts.data();
    bool doubtful = false;
    for (std::ptrdiff_t t = 0; t < size; ++t) {
      of_sort[t] = sorts[symbols[t]];
      const std::uint32_t one = symbols[t - 1] == symbols[t] ? 1 : 0;
      const std::uint32_t two = symbols[t - 2] == symbols[t] ? 1 : 0;
      again[t] = first_value + one + 2 * (two & ~one);
      doubtful |= symbols[t] < first_known;
    }
    for (std::ptrdiff_t t = 0; doubtful && t < size; ++t) {  // Unknown characters share symbols.
      const auto same = [&](std::ptrdiff_t other) {
        return other >= 0 && text::masked(text[other]) == text::masked(text[t]);
      };
      if (symbols[t] < first_known)
        again[t] = first_value + (same(t - 1) ? 1 : same(t - 2) ? 2 : 0);
    }
  }

  void mark_words(std::ptrdiff_t size) {
    const std::uint32_t* const symbols = row(symbol);
    const auto [ignored, sorts, again, begin, end, within, slots, skips] = rows_;
    const std::uint32_t* const records = tables_.record(tables_.pairs, 0);
    const std::uint32_t* const skip_records = tables_.record(tables_.skip_pairs, 0);
    const std::size_t width = tables_.pairs.width;
    const std::size_t skip_width = tables_.skip_pairs.width;
    std::uint32_t* const longer = longer_.data();
    std::size_t count = 0;
    for (std::ptrdiff_t t = -reach; t < size; ++t) {
      const std::uint32_t* record = records + slots[t] * width;
      const std::uint32_t hit =
          0U - ((record[0] & ~PairTable::is_word) == key_of_pair(symbols[t], symbols[t + 1]));
      slots[t] &= hit;
      skips[t] &=
          0U - (skip_records[skips[t] * skip_width] == key_of_pair(symbols[t], symbols[t + 2]));
      begin[t] = end[t + 1] = first_value + ((record[0] & hit & PairTable::is_word) != 0 ? 2 : 0);
      within[t] = first_value;
      longer[count] = t;
      count += (record[1] & hit & bit_of(symbols[t + 2])) != 0 ? 1 : 0;
    }
    slots[size] &=
        0U - (records[slots[size] * width] == key_of_pair(symbols[size], symbols[size + 1]));
    for (std::uint32_t* marks : {begin, end, within}) {
      for (int k = 0; k < reach; ++k) marks[k - reach] = k;
    }
    for (std::uint32_t* marks : {sorts, again, begin, end, within}) {
      for (int k = 0; k < reach; ++k) marks[size + k] = reach + k;
    }
    for (const std::size_t t : std::span(longer, count)) {
      std::uint32_t before = slots[t];
      for (std::size_t last = t + 2; std::cmp_less(last, size); ++last) {
        const Beginning* found = tables_.after(before, symbols[last]);
        if (found == nullptr) break;
        if ((found->last & PairTable::is_word) != 0) {
          const std::uint32_t mark =
              first_value + std::min(last + 1 - t, features::longest_length_mark);
          begin[t] = mark;
          end[last] = std::max(end[last], mark);
          for (std::size_t i = t + 1; i < last; ++i) within[i] = std::max(within[i], mark);
        }
        if ((found->next >> symbols[last + 1] % 16 & 1) == 0) break;
        before = found->number;
      }
    }
  }

  const Tables& tables_;
  const chain::Rules& rules_;
  const chain::Edges<float>& edges_;
  std::vector<std::uint32_t> channels_;
  std::array<std::uint32_t*, channel_count> rows_{};  ///< Each at its first character.
  std::vector<std::uint32_t> longer_;  ///< Where a word of three characters or more may start.
  std::vector<BoundTerm> terms_;
};

chain::Edges<float> edges_in(const store::Container& file, std::size_t labels) {
  const auto scores = file.array<float>("edges");
  file.require(labels > 0 && labels <= 4 && scores.size() == 16 &&
                   std::ranges::all_of(scores, [](float x) { return std::abs(x) < 1e3; }),
               "edges");
  return chain::Edges<float>(Rows(scores.data(), labels, labels));
}

class FastModel : public WordModel {
 public:
  explicit FastModel(const store::Container& file)
      : tables_(file),
        rules_(file.description().at("labels").get<std::vector<std::string>>(),
               tagger::constraints_of(file.description().at("constraints"))),
        edges_(rules_.restricted(edges_in(file, rules_.names().size()))) {}

  [[nodiscard]] std::unique_ptr<Scorer> scorer() const override {
    return std::make_unique<FastScorer>(tables_, rules_, edges_);
  }
  [[nodiscard]] const chain::Rules& rules() const override { return rules_; }
  [[nodiscard]] bool has_list() const override { return std::ranges::max(tables_.is_word) > 0; }

  [[nodiscard]] bool knows(std::u32string_view word) const override {
    if (word.size() < 2) return !word.empty() && tables_.is_word[tables_.symbol_of(word[0])] != 0;
    const std::uint32_t key = key_of_pair(tables_.symbol_of(word[0]), tables_.symbol_of(word[1]));
    std::uint32_t before = tables_.pairs.hashing.slot_of(key);
    std::uint32_t last = *tables_.record(tables_.pairs, before);
    if ((last & ~PairTable::is_word) != key) return false;
    for (const char32_t code : word.substr(2)) {
      const Beginning* found = tables_.after(before, tables_.symbol_of(code));
      if (found == nullptr) return false;
      before = found->number;
      last = found->last;
    }
    return (last & PairTable::is_word) != 0;
  }

 private:
  Tables tables_;
  chain::Rules rules_;
  chain::Edges<float> edges_;
};

}  // namespace

std::uint32_t symbol_in(std::span<const char32_t> alphabet, char32_t code) {
  const auto found = std::ranges::lower_bound(alphabet, code);
  if (found != alphabet.end() && *found == code) return first_known + (found - alphabet.begin());
  return first_value + text::sorts.find(static_cast<char>(text::sort_of(code)));
}

std::unique_ptr<WordModel> fast_word_model(const store::Container& file) {
  try {
    return std::make_unique<FastModel>(file);
  } catch (const store::Json::exception&) {
    file.require(false, "description");
    return nullptr;
  }
}

}  // namespace markova::segment
