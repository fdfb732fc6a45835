#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace markova::interop {

/// Walks through another tool's model file, and never past its end. Each failure is an InputError
/// that names the `part`, and in a text file the line.
class Scanner {
 public:
  enum class Form { binary, text };

  Scanner(std::string_view bytes, std::string origin, std::string_view tool, Form form);

  [[nodiscard]] const std::string& origin() const { return origin_; }
  [[nodiscard]] std::string_view tool() const { return tool_; }
  [[nodiscard]] std::string_view rest() const { return bytes_.substr(at_); }

  void require(bool sound, std::string_view part) const {
    if (!sound) damaged(part);
  }
  [[noreturn]] void damaged(std::string_view part) const;

  /// Moves to an offset from the file's start.
  void seek(std::uint64_t offset, std::string_view part);
  std::string_view take(std::uint64_t size) {
    if (size > bytes_.size() - at_) truncated();
    at_ += size;
    return {bytes_.data() + at_ - size, size};
  }
  template <class T = std::uint32_t>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  /// Up to `stop`, which must come and is passed.
  std::string_view until(char stop);
  /// Without its LF or CRLF. A last line that lacks them may have lost digits, and is refused.
  std::string_view line();
  /// What follows `prefix` on the next line.
  std::string_view line_after(std::string_view prefix);
  void require_end() const;

  [[nodiscard]] std::uint64_t count_in(std::string_view text, std::string_view part) const;
  /// Decimal, or hexadecimal as C's %a writes it.
  [[nodiscard]] double weight_in(std::string_view text) const;

 private:
  [[noreturn]] void truncated() const;

  std::string_view bytes_;
  std::string origin_;
  std::string_view tool_;
  Form form_;
  std::size_t at_ = 0;
};

template <class T>
void append_bytes(std::string& file, T value) {
  file.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace markova::interop
