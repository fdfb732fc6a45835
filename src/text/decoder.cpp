#include "text/decoder.hpp"

#include <strings.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "markova/base/error.hpp"

namespace markova::text {

Decoder::Decoder(const std::string& encoding) {
  // People write Latin-1 and euc_jp; iconv knows them as LATIN1 and EUCJP.
  std::string compact = encoding;
  std::erase_if(compact, [](char c) { return c == '-' || c == '_'; });
  if (strcasecmp(compact.c_str(), "UTF8") == 0) return;
  for (const std::string& name : {encoding, compact}) {
    iconv_t opened = iconv_open("UTF-8", name.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) == -1) continue;
    converter_.reset(opened);
    return;
  }
  throw Error("unknown --encoding '" + encoding + "'; `iconv --list` prints the names");
}

void Decoder::decode(std::string& text, std::size_t from, bool last) {
  if (!converter_) return;
  pending_.append(text, from);
  text.resize(from);

  char* in = pending_.data();
  std::size_t in_left = pending_.size();
  std::array<char, std::size_t{1} << 15> buffer;
  // Returns 0 or the reason for stopping. Without input, it releases a character that was waiting
  // for a combining mark.
  const auto convert = [&](char** input) {
    char* out = buffer.data();
    std::size_t out_left = buffer.size();
    const bool failed = iconv(converter_.get(), input, &in_left, &out, &out_left) == SIZE_MAX;
    const int reason = failed ? errno : 0;
    text.append(buffer.data(), out);
    return reason;
  };
  while (in_left > 0) {
    const int reason = convert(&in);
    if (reason == EINVAL && !last) break;
    if (reason == EINVAL || reason == EILSEQ) {
      text += '\xFF';
      ++in;
      --in_left;
    }
  }
  pending_.erase(0, pending_.size() - in_left);
  if (last) convert(nullptr);
}

}  // namespace markova::text
