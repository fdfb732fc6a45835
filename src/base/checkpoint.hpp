#pragma once

#include <chrono>
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

#include "base/ranks.hpp"

namespace markova {

/// Writes values to a checkpoint or reads them back, so that one function lists a state for both.
/// It takes plain data, and vectors and strings of it. Each record has a checksum.
class Archive {
 public:
  Archive(std::string path, bool loading);

  [[nodiscard]] bool loading() const { return loading_; }
  template <class... T>
  void operator()(T&... values) {
    (pass(values), ...);
  }
  /// Passes the size of a container whose elements the caller passes.
  template <class Container>
  void size_of(Container& container) {
    container.resize(pass_size(container.size()));
  }
  /// Returns once all that was written is on the disk.
  void flush();

 private:
  template <class T>
  void pass(T& value) {
    if constexpr (requires { value.resize(0); }) {
      size_of(value);
      pass_bytes(std::as_writable_bytes(std::span(value)));
    } else if constexpr (requires { value.subspan(0); }) {
      pass_bytes(std::as_writable_bytes(value));
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      pass_bytes(std::as_writable_bytes(std::span(&value, 1)));
    }
  }
  void pass_bytes(std::span<std::byte> bytes);
  std::size_t pass_size(std::uint64_t size);
  [[noreturn]] void refuse() const;

  std::string path_;
  bool loading_;
  std::uint64_t size_ = 0;  ///< Of the file that is loaded, which may be renamed meanwhile.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Saves a run between iterations, and resumes it. The nested loops of the run each `keep` their
/// state, outermost first, and the innermost `offer`s.
class Checkpoint {
 public:
  using State = std::function<void(Archive&)>;

  /// Saves nothing.
  Checkpoint() = default;
  /// `identity` gives all that the run's course depends on. Another run's file is an Error.
  Checkpoint(const Resources& resources, const std::function<Digest()>& identity);

  /// While it lives, a state is part of what is saved.
  class [[nodiscard]] Kept {
   public:
    Kept(std::vector<State>& states, bool restored) : states_(states), restored_(restored) {}
    Kept(const Kept&) = delete;
    Kept& operator=(const Kept&) = delete;
    ~Kept() { states_.pop_back(); }
    [[nodiscard]] bool restored() const { return restored_; }

   private:
    std::vector<State>& states_;
    bool restored_;
  };
  /// Restores the state first, if the run is being resumed.
  Kept keep(State state);

  /// Saves if that is due. All ranks call it together.
  void offer();

 private:
  struct Header;
  Header open(const std::string& path);

  Ranks ranks_;
  std::string path_;
  std::uint64_t identity_ = 0;
  std::uint64_t serial_ = 0;  ///< Of the last save, from 1.
  std::chrono::duration<double> every_{};
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  std::vector<State> states_;
  std::unique_ptr<Archive> resumed_;
  std::size_t unread_ = 0;  ///< The states left in it.
};

}  // namespace markova
