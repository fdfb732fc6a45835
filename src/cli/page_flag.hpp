#pragma once

#include "cli/common.hpp"
#include "markova/report/pages.hpp"

namespace markova::cli {

/// --html, or another flag that names a file for a picture.
class PageFlag {
 public:
  CLI::Option* declare(CLI::App& command, const std::string& help,
                       const std::string& flag = "--html");
  [[nodiscard]] bool given() const { return path_.has_value(); }
  [[nodiscard]] std::string path() const { return path_.value_or(""); }

  /// Throws, before any work is done, unless the file is new or an earlier picture.
  void check(const std::vector<std::string>& inputs) const;
  void write(std::string_view picture) const { store::write_file(*path_, picture); }
  void write(const report::Page& page) const { write(page.document()); }

 private:
  std::optional<std::string> path_;
};

}  // namespace markova::cli
