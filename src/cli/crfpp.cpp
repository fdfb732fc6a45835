#include "cli/commands.hpp"

namespace markova::cli {

void add_crfpp(CLI::App&) {}

}  // namespace markova::cli
