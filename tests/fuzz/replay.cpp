// Runs each file FOLDER/TARGET/NAME through its target: markova_fuzz FOLDER.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>

#include "targets.hpp"

int main(int argc, char** argv) {
  std::size_t count = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(argc > 1 ? argv[1] : ".")) {
    if (!entry.is_regular_file()) continue;
    std::cout << entry.path()
              << std::endl;  // NOLINT(performance-avoid-endl): a crash would lose it.
    std::ifstream file(entry.path(), std::ios::binary);
    markova::fuzz::run(entry.path().parent_path().filename().string(),
                       std::string(std::istreambuf_iterator<char>(file), {}));
    ++count;
  }
  return count > 0 ? 0 : 1;
}
