#include "corpus/source.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <new>
#include <string_view>

#include "markova/base/error.hpp"

namespace markova::corpus {

Source::Source(const std::string& path) : name_(path == "-" ? "standard input" : path) {
  if (path == "-") return;
  file_.reset(std::fopen(path.c_str(), "rbe"));
  struct stat status {};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) throw FileError("open", path, errno);
  if (S_ISDIR(status.st_mode)) throw FileError("open", path, EISDIR);
}

Source::~Source() {
  if (gzipped_) inflateEnd(&stream_);
}

std::size_t Source::read(std::span<char> buffer) {
  if (!started_) return read_first(buffer);
  return gzipped_ ? read_gzip(buffer) : read_raw(buffer);
}

std::size_t Source::read_raw(std::span<char> buffer) {
  const int descriptor = file_ ? fileno(file_.get()) : STDIN_FILENO;
  while (true) {
    const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) throw FileError("read", name_, errno);
  }
}

std::size_t Source::read_first(std::span<char> buffer) {
  constexpr std::string_view magic = "\x1F\x8B";
  started_ = true;
  std::size_t count = read_raw(buffer);
  if (count == 1 && buffer[0] == magic[0]) count += read_raw(buffer.subspan(1));
  if (!std::string_view(buffer.data(), count).starts_with(magic)) return count;

  constexpr int gzip_wrapper = 16;
  if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  gzipped_ = true;
  compressed_.assign(buffer.begin(), buffer.end());
  stream_.next_in = reinterpret_cast<Bytef*>(compressed_.data());
  stream_.avail_in = static_cast<uInt>(count);
  return read_gzip(buffer);
}

std::size_t Source::read_gzip(std::span<char> buffer) {
  const auto broken = [&](const std::string& how) {
    return InputError({name_, 0, "the gzip data is " + how, "copy or download the file again"});
  };
  stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream_.avail_out = static_cast<uInt>(buffer.size());
  while (true) {
    inside_member_ |= stream_.avail_in > 0;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_STREAM_END) {  // Another member may follow.
      inflateReset(&stream_);
      inside_member_ = false;
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      throw broken("damaged");
    }
    if (stream_.avail_out < buffer.size()) return buffer.size() - stream_.avail_out;
    if (stream_.avail_in > 0) continue;

    stream_.next_in = reinterpret_cast<Bytef*>(compressed_.data());
    stream_.avail_in = static_cast<uInt>(read_raw(compressed_));
    if (stream_.avail_in > 0) continue;
    if (inside_member_) throw broken("truncated");
    return 0;
  }
}

}  // namespace markova::corpus
