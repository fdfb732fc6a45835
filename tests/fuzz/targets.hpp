#pragma once

#include <string_view>

namespace markova::fuzz {

/// Gives the bytes to the named parser, and uses what it makes. Refusing them is no failure.
void run(std::string_view target, std::string_view bytes);

}  // namespace markova::fuzz
