#pragma once

#include <strings.h>

#include <cstddef>
#include <string>
#include <vector>

#include "markova/base/error.hpp"

namespace markova::corpus {

/// The index of `value` among an option's `choices`, in any case; or an Error that lists them.
inline std::size_t index_of_choice(const std::string& option, const std::string& value,
                                   const std::vector<std::string>& choices) {
  std::string message = "unknown " + option + " '" + value + "'; choose from";
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (strcasecmp(value.c_str(), choices[i].c_str()) == 0) return i;
    message.append(i == 0 ? " " : ", ").append(choices[i]);
  }
  throw Error(message);
}

}  // namespace markova::corpus
