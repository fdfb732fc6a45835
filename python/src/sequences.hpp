#pragma once

#include "bindings.hpp"
#include "markova/corpus/batch.hpp"

namespace markova::python {

/// What a position of a sequence is.
enum class Items {
  attributes,  ///< A dict, a list of strings or a vector.
  tokens,      ///< A string, or a row of strings that may end with a dict of attributes.
  either,      ///< Tokens, if the first is a string.
};

/// Turns Python sequences into batches, with the GIL held.
class Converter {
 public:
  explicit Converter(Items items) : items_(items) {}

  /// Clears `batch` for the sequences to come, and goes on counting them for messages.
  void start(corpus::Batch& batch);
  /// `labels` may be None.
  void add(nb::handle sequence, nb::handle labels, double weight = 1);
  void count_from_zero() { sequences_ = 0; }

  /// Whether None in place of a sequence's labels says that they are all unknown.
  bool all_labelled = false;
  /// If set, receives each cell's value before it is rounded to `float`.
  std::vector<double>* exact_values = nullptr;

 private:
  void add_token(nb::handle item);
  void add_attributes(nb::handle item);
  void add_sparse_rows(nb::handle matrix);
  void add_dict(nb::handle dict);
  void add_value(nb::handle value);
  void add_members(nb::handle members);
  bool add_vector(nb::handle vector);
  void add_numbered(std::size_t index, double value);
  void add_named(std::string_view last, double value);
  void add_label(nb::handle label);
  [[nodiscard]] double number_of(nb::handle value) const;
  [[noreturn]] void refuse(const std::string& what, nb::handle found, const char* remedy) const;

  Items items_;
  corpus::Batch* batch_ = nullptr;
  std::optional<std::size_t> columns_;
  std::size_t sequences_ = 0;
  std::string prefix_;  ///< The keys above the value in hand, each followed by a colon.
  int depth_ = 0;
};

/// Walks some iterables side by side, all but the first of which may be None.
class Together {
 public:
  /// Each has a name for messages. Unequal lengths are an Error that gives both.
  explicit Together(std::vector<std::pair<const char*, nb::handle>> iterables);

  /// Moves to the next items, or returns false at the end.
  bool next();
  /// None for an iterable that is.
  [[nodiscard]] nb::handle operator[](std::size_t k) const { return lanes_[k].item; }

 private:
  struct Lane {
    const char* name;
    nb::object iterator, item;
    std::size_t count = 0;

    bool advance();
  };
  [[noreturn]] void mismatch(const Lane& lane, std::size_t first, std::size_t other) const;

  std::vector<Lane> lanes_;
};

/// Enough cells to be worth releasing the GIL for, and few enough to stay in cache.
[[nodiscard]] inline bool is_full(const corpus::Batch& batch) {
  return batch.cells.size() >= 32'768 || batch.tokens() + batch.sequences() >= 8192;
}

}  // namespace markova::python
