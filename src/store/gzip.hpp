#pragma once

#include "markova/store/file.hpp"

namespace markova::store {

/// Damaged data is an InputError that names `origin`.
[[nodiscard]] Bytes inflated(std::string_view gzip, const std::string& origin);

}  // namespace markova::store
