#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

#include "markova/store/file.hpp"

namespace markova::store {

using Json = nlohmann::ordered_json;

inline constexpr std::uint32_t format_version = 1;

/// Puts a description and named arrays into the bytes of a model file (docs/model-file.md).
class Packer {
 public:
  /// `array` must live until `pack` returns.
  template <class Range>
  void add(std::string name, const Range& array) {
    arrays_.emplace_back(std::move(name), std::as_bytes(std::span(array)));
  }
  [[nodiscard]] Bytes pack(Json description) const;

 private:
  std::vector<std::pair<std::string, std::span<const std::byte>>> arrays_;
};

/// A model file whose frame and checksum are verified. What its arrays mean is the caller's to
/// check.
class Container {
 public:
  /// `origin` names the bytes in messages. A file that is not a model, is cut short, is damaged or
  /// comes from a newer markova gives an InputError that says which.
  Container(Bytes bytes, std::string origin);

  [[nodiscard]] const Bytes& bytes() const { return bytes_; }
  [[nodiscard]] const Json& description() const { return description_; }
  [[nodiscard]] const std::string& origin() const { return origin_; }
  [[nodiscard]] bool has(const std::string& name) const { return arrays_.contains(name); }

  template <class T>
  [[nodiscard]] std::span<const T> array(const std::string& name) const {
    const std::string_view raw = raw_array(name);
    require(raw.size() % sizeof(T) == 0, name);
    return {reinterpret_cast<const T*>(raw.data()), raw.size() / sizeof(T)};
  }

  template <class T>
  [[nodiscard]] std::vector<T> copy_of(const std::string& name) const {
    const auto values = array<T>(name);
    return {values.begin(), values.end()};
  }

  [[nodiscard]] std::string kind() const;
  /// Throws an InputError that says what the model is for, unless it is of this kind.
  void require_kind(std::string_view wanted) const;
  /// Reports the file as damaged in `part` unless it is `sound`.
  void require(bool sound, std::string_view part) const;

 private:
  [[nodiscard]] std::string_view raw_array(const std::string& name) const;

  Bytes bytes_;
  std::string origin_;
  Json description_, arrays_;
  std::string_view data_;
};

}  // namespace markova::store
