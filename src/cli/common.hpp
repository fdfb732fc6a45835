#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <string_view>

#include "markova/chain/rules.hpp"
#include "markova/corpus/reader.hpp"
#include "markova/loglinear/options.hpp"
#include "markova/segment/dictionary.hpp"

namespace markova::cli {

/// --format, --encoding and --fields.
class DataFlags {
 public:
  void declare(CLI::App& command, std::string_view default_format);
  /// `usual` with the flags that were given.
  [[nodiscard]] corpus::ReadOptions over(corpus::ReadOptions usual) const;

 private:
  std::string format_;
  std::string encoding_ = "UTF-8";
  std::vector<std::string> fields_;
};

/// --scheme, --forbid and --once.
class ConstraintFlags {
 public:
  void declare(CLI::App& command);
  [[nodiscard]] chain::Constraints value() const;

 private:
  std::string scheme_;
  chain::Constraints constraints_;
};

/// --dict, --force and --dict-encoding.
class DictionaryFlags {
 public:
  void declare(CLI::App& command);
  [[nodiscard]] bool given() const { return !soft_.empty() || !forced_.empty(); }
  [[nodiscard]] segment::Dictionary load() const;

 private:
  std::vector<std::string> soft_, forced_;
  std::string encoding_ = "UTF-8";
};

/// Entries of the table of options. They are kept as text, since a task may change their defaults.
class OptionFlags {
 public:
  CLI::Option* declare(CLI::App& command, const loglinear::Option& option);
  /// `usual` with the flags that were given.
  [[nodiscard]] loglinear::Options over(loglinear::Options usual = {}) const;

 private:
  std::vector<std::pair<const loglinear::Option*, std::string>> given_;
};

/// Throws unless a model can be saved at `output`, and that is none of the `inputs`.
void check_output(const std::string& output, const std::vector<std::string>& inputs);

/// Writes all of `text` to standard output at once, or throws.
void print(std::string_view text);

}  // namespace markova::cli
