#pragma once

#include <fmt/core.h>

#include <memory>

#include "cli/common.hpp"

namespace markova::cli {

/// Takes a whole number in base ten. CLI11 would read -1 as a huge count, and 010 as 8.
inline CLI::Validator decimal() {
  const auto check = [](std::string& text) -> std::string {
    if (text.empty() || text.find_first_not_of("0123456789") != std::string::npos)
      return "'" + text + "' is not a whole number of 0 or more";
    text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
    return {};
  };
  return {check, ""};
}

/// Declares a subcommand's arguments. A name without a dash is positional.
class Arguments {
 public:
  /// The subcommand calls `run` on `job`, and keeps it alive.
  template <class Job, class Run>
  Arguments(CLI::App& parent, const char* name, const char* help, const std::shared_ptr<Job>& job,
            Run run)
      : command(*parent.add_subcommand(name, help)->callback([job, run] { (*job.*run)(); })) {}

  /// A number or a name. Unless the help explains its default, that is the value it has now.
  template <class T>
  CLI::Option* setting(const char* name, T& value, const char* help) const {
    std::string whole = help;
    if constexpr (!requires { value.has_value(); }) {
      if (whole.find("(default") == std::string::npos)
        whole += fmt::format(" (default: {})", value);
    }
    CLI::Option* added = command.add_option(name, value, whole)
                             ->type_name(std::is_same_v<T, std::string> ? "NAME" : "NUMBER");
    return std::is_integral_v<T> ? added->transform(decimal()) : added;
  }
  CLI::Option* text(const char* name, std::string& value, const char* kind,
                    const char* help) const {
    return command.add_option(name, value, help)->type_name(*name == '-' ? kind : "");
  }
  CLI::Option* file(const char* name, std::string& path, const char* help) const {
    return text(name, path, "FILE", help);
  }
  /// With commas between its items.
  CLI::Option* list(const char* name, std::vector<std::string>& items, const char* help) const {
    return command.add_option(name, items, help)
        ->type_name("LIST")
        ->delimiter(',')
        ->allow_extra_args(false);
  }
  CLI::Option* flag(const char* name, bool& value, const char* help) const {
    return command.add_flag(name, value, help);
  }
  void threads(OptionFlags& flags) const {
    flags.declare(command, loglinear::option_named("threads"));
  }

  CLI::App& command;
};

}  // namespace markova::cli
