#include "cli/common.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "markova/base/error.hpp"
#include "markova/store/file.hpp"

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
      .add_option("--fields", fields_,
                  "The CoNLL-U fields or JSON keys to read, label last, such as form,xpos")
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

void ConstraintFlags::declare(CLI::App& command) {
  const std::string group = "Constraints";
  command
      .add_option("--scheme", scheme_,
                  "Keep to a tag scheme: bio, bioes, bilou, bmes, iob1, ioe1 or ioe2")
      ->type_name("NAME")
      ->group(group);
  command
      .add_option("--forbid", constraints_.forbidden,
                  "A move that may not occur, with '' for the start or end; may be repeated")
      ->type_name("FROM TO")
      ->allow_extra_args(false)
      ->group(group);
  command
      .add_option("--once", constraints_.once,
                  "A field that occurs at most once, or '*' for all; may be repeated")
      ->type_name("FIELD")
      ->allow_extra_args(false)
      ->group(group);
}

chain::Constraints ConstraintFlags::value() const {
  chain::Constraints all = constraints_;
  if (!scheme_.empty()) all.scheme = labels::scheme_named(scheme_);
  return all;
}

void DictionaryFlags::declare(CLI::App& command) {
  command
      .add_option("--dict", soft_,
                  "Words to prefer, as lines of word [frequency] [tag]; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command
      .add_option("--force", forced_, "Words to cut out whatever the model says; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command.add_option("--dict-encoding", encoding_, "The dictionaries' encoding (default: UTF-8)")
      ->type_name("NAME");
}

segment::Dictionary DictionaryFlags::load() const {
  segment::Dictionary dictionary;
  for (const std::string& path : soft_) dictionary.load(path, encoding_);
  for (const std::string& path : forced_) dictionary.load(path, encoding_, true);
  return dictionary;
}

loglinear::Options OptionFlags::over(loglinear::Options usual) const {
  for (const auto& [option, text] : given_) option->set(usual, text);
  return usual;
}

CLI::Option* OptionFlags::declare(CLI::App& command, const loglinear::Option& option) {
  std::string flag = fmt::format("--{}", option.name);
  std::ranges::replace(flag, '_', '-');
  std::string help(option.help);
  const auto set = [this, &option](const std::string& text) { given_.emplace_back(&option, text); };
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

void check_output(const std::string& output, const std::vector<std::string>& inputs) {
  store::check_writable(output);
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (!std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, missing))
      continue;
    throw Error(
        fmt::format("the output would overwrite the input {}; give it another name", input));
  }
}

void print(std::string_view text) {
  if (text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size() || std::fflush(stdout) != 0) {
    throw FileError("write", "standard output", errno);
  }
}

}  // namespace markova::cli
