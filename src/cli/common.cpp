#include "cli/common.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>

#include "markova/base/error.hpp"

namespace markova::cli {

void DataFlags::declare(CLI::App& command, std::string_view default_format) {
  command
      .add_option("--format", format_,
                  fmt::format("{} (default: by the file's name, else {})",
                              fmt::join(corpus::format_names(), ", "), default_format))
      ->type_name("NAME");
  command.add_option("--encoding", encoding_, "The data's encoding (default: UTF-8)")
      ->type_name("NAME");
  command
      .add_option("--fields", fields_, "The CoNLL-U fields to read, label last, such as form,xpos")
      ->type_name("LIST")
      ->delimiter(',')
      ->allow_extra_args(false);
}

corpus::ReadOptions DataFlags::over(corpus::ReadOptions usual) const {
  if (!format_.empty()) usual.format = corpus::format_named(format_);
  if (!fields_.empty()) usual.fields = fields_;
  usual.encoding = encoding_;
  return usual;
}

CLI::Option* declare(CLI::App& command, const loglinear::Option& option,
                     loglinear::Options& options) {
  std::string flag = fmt::format("--{}", option.name);
  std::ranges::replace(flag, '_', '-');
  std::string help(option.help);
  const auto set = [&](const std::string& text) { option.set(options, text); };
  return std::visit(
      [&]<class T>(const T& usual) {
        if constexpr (!std::is_same_v<T, std::monostate>)
          help += fmt::format(" (default: {})", usual);
        if constexpr (std::is_same_v<T, bool>) {
          const auto toggle = [set](std::int64_t count) { set(count > 0 ? "true" : "false"); };
          return command.add_flag_function(usual ? flag + ",!--no" + flag.substr(1) : flag, toggle,
                                           help);
        } else {
          return command.add_option_function<std::string>(flag, set, help)
              ->type_name(std::is_same_v<T, std::string> ? "NAME" : "NUMBER");
        }
      },
      option.get({}));
}

void print(std::string_view text) {
  if (text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() || std::fflush(stdout) != 0) {
    throw FileError("write", "standard output", errno);
  }
}

}  // namespace markova::cli
