#pragma once

#include <gtest/gtest.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <system_error>

namespace markova::test {

/// A fresh directory that is removed, with its contents, at the end of the scope.
class TempDir {
 public:
  TempDir() : root_((std::filesystem::temp_directory_path() / "markova-XXXXXX").string()) {
    if (mkdtemp(root_.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  }
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name = "") const { return root_ + "/" + name; }

  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

 private:
  std::string root_;
};

inline std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Public corpora may not be redistributed, so they lie beside the checkout, if anywhere.
inline std::string shared_path(const std::string& name) {
  return MARKOVA_SOURCE_DIR "/../shared/" + name;
}

}  // namespace markova::test

/// Declares `variable` as the path of a file under ../shared, or skips the test if it is absent.
#define SHARED_FILE_OR_SKIP(variable, name)                        \
  const std::string variable = ::markova::test::shared_path(name); \
  if (!std::filesystem::exists(variable)) GTEST_SKIP() << (variable) << " is absent"
