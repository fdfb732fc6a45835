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

/// Runs `step` once, takes what it used from `in`, and returns its status and what it wrote.
template <class Step>
std::pair<int, std::size_t> advance(z_stream& stream, std::string_view& in, std::span<char> out,
                                    const Step& step) {
  const std::size_t given = std::min(in.size(), most_at_once);
  const std::size_t room = std::min(out.size(), most_at_once);
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = given;
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = room;
  const int status = step(&stream, given == in.size() ? Z_FINISH : Z_NO_FLUSH);
  in.remove_prefix(given - stream.avail_in);
  return {status, room - stream.avail_out};
}

}  // namespace

Inflater::Inflater(std::string origin)
    : origin_(std::move(origin)), stream_(std::make_unique<z_stream>()) {
  if (inflateInit2(stream_.get(), gzip_window) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() { inflateEnd(stream_.get()); }

std::size_t Inflater::inflate(std::string_view& in, std::span<char> out) {
  while (true) {
    inside_member_ |= !in.empty();
    const auto [status, count] = advance(*stream_, in, out, ::inflate);
    if (status == Z_STREAM_END) {  // Another member may follow.
      inflateReset(stream_.get());
      inside_member_ = false;
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      fail("damaged");
    }
    if (count > 0 || in.empty()) return count;
  }
}

void Inflater::check_end() const {
  if (inside_member_) fail("truncated");
}

void Inflater::fail(std::string_view how) const {
  throw InputError(
      {origin_, 0, "the gzip data is " + std::string(how), "copy or download the file again"});
}

Bytes inflated(std::string_view gzip, const std::string& origin) {
  Inflater inflater(origin);
  const auto out = std::make_shared<Buffer<char>>();
  std::size_t filled = 0;
  for (std::size_t count = 1; count > 0; filled += count) {
    if (filled == out->size()) {
      const std::size_t size = filled + std::max(filled, 3 * gzip.size()) + 4096;
      require_memory(2.0 * static_cast<double>(size), "the gzip data", "check the file");
      out->resize(size);
    }
    count = inflater.inflate(gzip, std::span(*out).subspan(filled));
  }
  inflater.check_end();
  return {{out->data(), filled}, out};
}

std::string gzipped(std::string_view bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, 7, Z_DEFLATED, gzip_window, 9, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, deflateEnd);
  std::string gzip, piece(std::size_t{1} << 20, '\0');
  while (true) {
    const auto [status, count] = advance(stream, bytes, piece, deflate);
    gzip.append(piece, 0, count);
    if (status == Z_STREAM_END) return gzip;
  }
}

}  // namespace markova::store
