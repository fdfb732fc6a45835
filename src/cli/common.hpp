#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <string_view>

#include "markova/corpus/reader.hpp"
#include "markova/loglinear/options.hpp"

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

/// Declares one entry of the table of options, to be stored in `options`.
CLI::Option* declare(CLI::App& command, const loglinear::Option& option,
                     loglinear::Options& options);

/// Writes all of `text` to standard output at once, or throws.
void print(std::string_view text);

}  // namespace markova::cli
