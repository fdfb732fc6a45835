#pragma once

#include <map>
#include <string>
#include <vector>

#include "markova/corpus/series.hpp"
#include "markova/hmm/model.hpp"

// From a table's names for symbols and states to a model's numbers.

namespace markova::hmm {

/// It borrows the series, and places faults in its file.
[[nodiscard]] Data data_of(const corpus::Series& series);

/// A model's symbols.
class Alphabet {
 public:
  explicit Alphabet(const std::vector<std::string>& symbols);
  /// Gives a series of symbols the model's numbers. One that the model lacks is an InputError.
  void renumber(corpus::Series& series) const;

 private:
  std::map<std::string, double> numbers_;
};

/// Each row's label as a place in `names`, or -1. New labels are added to those.
[[nodiscard]] StatePath known_states(const corpus::Series& series, std::vector<std::string>& names);

}  // namespace markova::hmm
