#include "store/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include "base/memory.hpp"
#include "markova/base/error.hpp"
#include "markova/base/matrix.hpp"

namespace markova::store {
namespace {

constexpr int gzip_window = MAX_WBITS + 16;
constexpr std::size_t most_at_once = std::size_t{1} << 30;  // zlib counts in 32 bits.

/// Runs `step` once from `in` onto the end of `out`, and returns its status.
template <class Step>
int advance(z_stream& stream, std::string_view& in, Buffer<char>& out, const Step& step) {
  const std::size_t given = std::min(in.size(), most_at_once);
  const std::size_t room = std::min(std::max(out.size(), 3 * given) + 4096, most_at_once);
  require_memory(2.0 * static_cast<double>(out.size() + room), "the gzip data", "check the file");
  out.resize(out.size() + room);
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = given;
  stream.next_out = reinterpret_cast<Bytef*>(out.data() + out.size() - room);
  stream.avail_out = room;
  const int status = step(&stream, given == in.size() ? Z_FINISH : Z_NO_FLUSH);
  in.remove_prefix(given - stream.avail_in);
  out.resize(out.size() - stream.avail_out);
  return status;
}

}  // namespace

Bytes inflated(std::string_view gzip, const std::string& origin) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, inflateEnd);
  const auto out = std::make_shared<Buffer<char>>();
  for (int status = Z_OK; status != Z_STREAM_END || !gzip.empty();) {
    if (status == Z_STREAM_END) inflateReset(&stream);  // Another member follows.
    status = advance(stream, gzip, *out, inflate);
    const bool starved = status == Z_BUF_ERROR && stream.avail_out > 0;
    if (!starved && (status == Z_OK || status == Z_BUF_ERROR || status == Z_STREAM_END)) continue;
    throw InputError({origin, 0,
                      starved ? "the gzip data is truncated" : "the gzip data is damaged",
                      "copy it again"});
  }
  return {{out->data(), out->size()}, out};
}

std::string gzipped(std::string_view bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, 7, Z_DEFLATED, gzip_window, 9, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, deflateEnd);
  Buffer<char> out;
  while (advance(stream, bytes, out, deflate) != Z_STREAM_END) continue;
  return {out.data(), out.size()};
}

}  // namespace markova::store
