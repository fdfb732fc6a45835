#include "base/digest.hpp"

#include <xxhash.h>

namespace markova {

void Digest::add_bytes(std::span<const std::byte> bytes) {
  value_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), value_);
}

}  // namespace markova
