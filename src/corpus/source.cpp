#include "corpus/source.hpp"

#include <cerrno>

#include <string_view>

#include "markova/base/error.hpp"

namespace markova::corpus {

Source::Source(const std::string& path) : name_(path == "-" ? "standard input" : path) {
  using os::File;
  file_ = path == "-" ? File::standard_input() : File(os::path_of(path), File::Mode::read);
  if (!file_) throw FileError("open", name_, errno);
}

std::size_t Source::read(std::span<char> buffer) {
  if (!started_) return read_first(buffer);
  return inflater_ ? read_gzip(buffer) : read_raw(buffer);
}

std::size_t Source::read_raw(std::span<char> buffer) {
  if (const auto count = file_.read(buffer)) return *count;
  throw FileError("read", name_, errno);
}

std::size_t Source::read_first(std::span<char> buffer) {
  started_ = true;
  std::size_t count = read_raw(buffer);
  if (count == 1 && buffer[0] == store::gzip_magic[0]) count += read_raw(buffer.subspan(1));
  if (!std::string_view(buffer.data(), count).starts_with(store::gzip_magic)) return count;

  inflater_.emplace(name_);
  compressed_.assign(buffer.begin(), buffer.end());
  unread_ = {compressed_.data(), count};
  return read_gzip(buffer);
}

std::size_t Source::read_gzip(std::span<char> buffer) {
  do {
    if (const std::size_t count = inflater_->inflate(unread_, buffer); count > 0) return count;
    unread_ = {compressed_.data(), read_raw(compressed_)};
  } while (!unread_.empty());
  inflater_->check_end();
  return 0;
}

}  // namespace markova::corpus
