#pragma once

#include <iconv.h>

#include <memory>
#include <string>
#include <type_traits>

namespace markova::text {

/// Turns a stream in a named encoding into UTF-8, piece by piece. A byte that does not belong to
/// the encoding comes out as invalid UTF-8, so one later check finds and places every fault.
class Decoder {
 public:
  /// An encoding that iconv does not know is an Error.
  explicit Decoder(const std::string& encoding);

  /// Converts `text` from offset `from` on, in place. A character that is cut short is held back
  /// for the next piece, unless this is the `last`.
  void decode(std::string& text, std::size_t from, bool last);

 private:
  /// Null for UTF-8, which passes untouched.
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_{nullptr,
                                                                               iconv_close};
  std::string pending_;
};

}  // namespace markova::text
