#pragma once

#include <string_view>

namespace markova {

/// Refuses a need that is known to exceed the memory this process may have, before any of it is
/// allocated. The message reads "<what> needs 12.0 GB of memory, and 8.0 GB exist; <remedy>".
void require_memory(double bytes, std::string_view what, std::string_view remedy);

}  // namespace markova
