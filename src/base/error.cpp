#include "markova/base/error.hpp"

#include <system_error>

namespace markova {
namespace {

std::string describe(const Fault& fault) {
  std::string text = fault.file;
  if (fault.line > 0) text += (text.empty() ? "line " : ":") + std::to_string(fault.line);
  if (!text.empty()) text += ": ";
  text += fault.cause;
  if (!fault.remedy.empty()) text += "; " + fault.remedy;
  return text;
}

}  // namespace

FileError::FileError(const std::string& action, const std::string& path, int error_number)
    : Error("cannot " + action + " " + path + ": " + std::generic_category().message(error_number)),
      error_number_(error_number) {}

InputError::InputError(const Fault& fault) : Error(describe(fault)) {}

}  // namespace markova
