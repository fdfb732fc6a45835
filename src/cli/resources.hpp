#pragma once

#include <functional>
#include <string>
#include <vector>

#include "markova/base/resources.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}  // namespace CLI

namespace markova::cli {

/// --checkpoint, --checkpoint-every and --memory, and the ranks of mpirun.
class ResourceFlags {
 public:
  void declare(CLI::App& command, bool with_memory);

  /// Runs `job`, as one rank of many if mpirun started the program. A failure then ends them all.
  /// `data` are the files that the ranks share out. When it has saved `output`, the checkpoint
  /// goes.
  void run(const std::vector<std::string>& data, const std::string& output,
           const std::function<void(const Resources&)>& job) const;

 private:
  Resources resources_;
  std::string memory_;
};

}  // namespace markova::cli
