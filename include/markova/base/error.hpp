#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace markova {

/// Every failure that the user can mend. The message says what is wrong and what to do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The operating system refused to open, read or write a file.
class FileError : public Error {
 public:
  /// Reads as "cannot <action> <path>: <the system's reason>".
  FileError(const std::string& action, const std::string& path, int error_number);

  [[nodiscard]] int error_number() const { return error_number_; }

 private:
  int error_number_;
};

/// A fault in the user's data, placed in the user's file.
struct Fault {
  std::string file;
  std::size_t line = 0;  ///< From 1; 0 if the fault is in no one line.
  std::string cause;
  std::string remedy;
};

/// Reads as "train.conll:212: expected 3 columns, found 2; write _ for a missing value".
class InputError : public Error {
 public:
  explicit InputError(const Fault& fault);
};

}  // namespace markova
