#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "cli/common.hpp"
#include "markova/report/pages.hpp"

namespace markova::cli {

/// --html, or another flag that names a file for a picture.
class PageFlag {
 public:
  CLI::Option* declare(CLI::App& command, const std::string& help,
                       const std::string& flag = "--html") {
    return command.add_option(flag, path_, help)->type_name("FILE");
  }
  [[nodiscard]] bool given() const { return path_.has_value(); }
  [[nodiscard]] std::string path() const { return path_.value_or(""); }

  /// Throws, before any work is done, unless the file is new or an earlier picture.
  void check(const std::vector<std::string>& inputs) const;
  void write(std::string_view picture) const { store::write_file(*path_, picture); }
  void write(const report::Page& page) const { write(page.document()); }

 private:
  std::optional<std::string> path_;
};

inline void PageFlag::check(const std::vector<std::string>& inputs) const {
  if (!path_) return;
  if (*path_ == "-") throw Error("a picture goes to a file; give its name in place of -");
  check_output(*path_, inputs);
  namespace fs = std::filesystem;
  // A model that the command has yet to write counts too.
  const auto place_of = [](const std::string& path) {
    return fs::absolute(path).lexically_normal();
  };
  for (const std::string& input : inputs) {
    if (!input.empty() && place_of(input) == place_of(*path_))
      throw Error(fmt::format("the picture would overwrite {}; give it another name", input));
  }
  // With its own name forgotten, the flag takes that of the data, which is then no known input.
  if (!fs::is_regular_file(*path_)) return;
  std::string start(32, '\0');
  const auto size = std::ifstream(*path_).read(start.data(), std::ssize(start)).gcount();
  if (size > 0 && !report::is_picture(start))
    throw Error(
        fmt::format("the picture would overwrite {}, which is not one; give another name", *path_));
}

}  // namespace markova::cli
