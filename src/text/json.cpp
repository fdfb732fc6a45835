#include "text/json.hpp"

#include <fmt/format.h>

#include <cmath>

namespace markova::text {

void put_json(std::string& out, std::string_view string) {
  out += '"';
  for (const char byte : string) {
    if (byte == '"' || byte == '\\') out += '\\';
    if (static_cast<unsigned char>(byte) < ' ') {
      out += fmt::format("\\u{:04x}", static_cast<int>(byte));
    } else {
      out += byte;
    }
  }
  out += '"';
}

void put_json(std::string& out, double number) {
  if (!(std::abs(number) < 1e12)) {
    out += fmt::format("{:e}", number);
    return;
  }
  constexpr std::int64_t million = 1'000'000;
  const std::int64_t millionths = std::llround(number * million);
  if (millionths < 0) out += '-';
  const fmt::format_int whole(std::abs(millionths) / million);
  const fmt::format_int decimals(million + std::abs(millionths) % million);
  std::size_t count = 6;
  while (count > 1 && decimals.data()[count] == '0') --count;
  out.append(whole.data(), whole.size()).append(1, '.').append(decimals.data() + 1, count);
}

}  // namespace markova::text
