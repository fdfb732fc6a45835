#pragma once

#include "markova/store/file.hpp"

struct z_stream_s;

namespace markova::store {

inline constexpr std::string_view gzip_magic = "\x1F\x8B";

/// Inflates gzip data, of one member or several, as it arrives. Damaged data is an InputError that
/// names `origin`.
class Inflater {
 public:
  explicit Inflater(std::string origin);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  /// Takes from the front of `in`, and returns how much of `out` it filled: 0 once it needs more.
  std::size_t inflate(std::string_view& in, std::span<char> out);
  /// Throws unless the data may end here.
  void check_end() const;

 private:
  [[noreturn]] void fail(std::string_view how) const;

  std::string origin_;
  std::unique_ptr<z_stream_s> stream_;
  bool inside_member_ = false;
};

[[nodiscard]] Bytes inflated(std::string_view gzip, const std::string& origin);

}  // namespace markova::store
