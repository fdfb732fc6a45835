#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <fcntl.h>
#include <fmt/core.h>
#include <io.h>
#include <windows.h>
// After windows.h.
#include <psapi.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdlib>

#include "base/os.hpp"
#include "markova/base/error.hpp"

namespace markova::os {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_at_once = std::size_t{1} << 30;

/// Passes on what a call of Windows' own returned, and sets errno if that is a failure.
template <class Result>
Result noted(Result result) {
  if (!result) errno = number_of({static_cast<int>(GetLastError()), std::system_category()});
  return result;
}

HANDLE handle_of(int number) { return reinterpret_cast<HANDLE>(_get_osfhandle(number)); }

/// The C library's own `open` would keep others from renaming or removing the file.
int opened(const fs::path& path, DWORD access, DWORD disposition, DWORD flags = 0) {
  constexpr DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  HANDLE file = CreateFileW(path.c_str(), access, sharing, nullptr, disposition, flags, nullptr);
  if (!noted(file != INVALID_HANDLE_VALUE)) return -1;
  return _open_osfhandle(reinterpret_cast<std::intptr_t>(file), _O_BINARY | _O_NOINHERIT);
}

DWORD high(std::uint64_t number) { return static_cast<DWORD>(number >> 32); }
DWORD low(std::uint64_t number) { return static_cast<DWORD>(number); }

}  // namespace

fs::path path_of(std::string_view name) { return std::u8string(name.begin(), name.end()); }

std::string name_of(const fs::path& path) {
  const std::u8string name = path.u8string();
  return {name.begin(), name.end()};
}

int number_of(std::error_code error) {
  const std::error_condition condition = error.default_error_condition();
  return condition.category() == std::generic_category() ? condition.value() : EIO;
}

File::File(const fs::path& path, Mode mode) {
  if (std::error_code unknown; fs::is_directory(path, unknown)) {
    errno = EISDIR;
  } else if (mode != Mode::read) {
    number_ = opened(path, GENERIC_WRITE, mode == Mode::create ? CREATE_NEW : CREATE_ALWAYS);
  } else if (path == "/dev/stdin") {
    *this = standard_input();
  } else {
    number_ = opened(path, GENERIC_READ, OPEN_EXISTING);
  }
}

File File::standard_input() {
  File file(_dup(0));
  if (file) _setmode(file.number_, _O_BINARY);
  return file;
}

File File::scratch(const std::string& folder) {
  static std::atomic<unsigned> serial{0};
  while (true) {
    const fs::path path = path_of(folder) / fmt::format("markova-{}-{}", process_id(), serial++);
    File file(opened(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE));
    if (file || errno != EEXIST) return file;
  }
}

std::size_t File::size() const {
  HANDLE file = handle_of(number_);
  LARGE_INTEGER size{};
  return GetFileType(file) == FILE_TYPE_DISK && GetFileSizeEx(file, &size) ? size.QuadPart : 0;
}

std::optional<std::size_t> File::read(std::span<char> buffer) const {
  const int count = _read(number_, buffer.data(), low(std::min(buffer.size(), most_at_once)));
  return count < 0 ? std::nullopt : std::optional<std::size_t>(count);
}

bool File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const int count = _write(number_, bytes.data(), low(std::min(bytes.size(), most_at_once)));
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool File::close() { return _close(std::exchange(number_, -1)) == 0; }

std::FILE* File::stream(Mode mode) && {
  std::FILE* stream = *this ? _fdopen(number_, mode == Mode::read ? "rb" : "wb") : nullptr;
  if (stream != nullptr) number_ = -1;
  return stream;
}

bool File::sync(std::FILE* stream) { return std::fflush(stream) == 0 && sync(_fileno(stream)); }
bool File::sync(int number) { return noted(FlushFileBuffers(handle_of(number))); }

// A mapped file cannot be replaced, and a model must be retrainable while it is in use.
std::shared_ptr<const char> File::map(std::size_t /*size*/) const { return nullptr; }

// Making the mapping extends the file, and fails if the disk is full.
char* File::map_segment(std::size_t offset, std::size_t size) const {
  const std::size_t end = offset + size;
  const std::unique_ptr<void, decltype(&CloseHandle)> mapping(
      noted(CreateFileMappingW(handle_of(number_), nullptr, PAGE_READWRITE, high(end), low(end),
                               nullptr)),
      CloseHandle);
  if (!mapping) return nullptr;
  return static_cast<char*>(
      noted(MapViewOfFile(mapping.get(), FILE_MAP_WRITE, high(offset), low(offset), size)));
}

// What WriteFile writes need not show in a view.
bool File::fill(std::span<char> block, std::size_t /*offset*/, std::string_view contents) const {
  std::ranges::copy(contents, block.begin());
  return true;
}

bool may_write(const fs::path& path) { return _waccess(path.c_str(), W_OK) == 0; }

std::string scratch_folder() {
  const wchar_t* chosen = _wgetenv(L"TMPDIR");
  return name_of(chosen != nullptr && *chosen != 0 ? chosen : fs::temp_directory_path());
}

std::size_t page_size() {
  SYSTEM_INFO system{};
  GetSystemInfo(&system);
  return system.dwPageSize;
}

double memory_limit() {
  MEMORYSTATUSEX memory{.dwLength = sizeof memory};
  GlobalMemoryStatusEx(&memory);
  return static_cast<double>(memory.ullTotalPhys);
}

double resident_bytes() {
  PROCESS_MEMORY_COUNTERS counters{};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return static_cast<double>(counters.WorkingSetSize);
}

// Large pages need a privilege that users do not have.
void* allocate_pages(std::size_t size) {
  return noted(VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE));
}

void free_pages(void* block, std::size_t /*size*/) { VirtualFree(block, 0, MEM_RELEASE); }
void trim_heap() {}

void unmap_segment(std::span<char> segment) { UnmapViewOfFile(segment.data()); }
// Unlocking pages that are not locked takes them from the working set.
void drop_pages(std::span<char> segment) { VirtualUnlock(segment.data(), segment.size()); }
void discard(std::span<char> /*block*/) {}

unsigned process_id() { return GetCurrentProcessId(); }

fs::path program_path() {
  constexpr DWORD longest = 32'768;
  std::wstring name(longest, 0);
  name.resize(GetModuleFileNameW(nullptr, name.data(), longest));
  return name;
}

void after_fork(void (* /*note*/)()) {}

void on_termination(std::string message) {
  static const std::string last_words = std::move(message);
  std::signal(SIGTERM, [](int) {
    say(last_words);
    std::_Exit(1);
  });
}

void* symbol_in(const std::string& library, Scope /*scope*/, const char* symbol,
                std::string_view remedy) {
  HMODULE loaded = LoadLibraryW(path_of(library).c_str());
  if (FARPROC found = loaded != nullptr ? GetProcAddress(loaded, symbol) : nullptr)
    return reinterpret_cast<void*>(found);
  const std::string reason = std::system_category().message(static_cast<int>(GetLastError()));
  throw Error(fmt::format("cannot load {}: {}; {}", library, reason, remedy));
}

void prepare_streams() {
  for (std::FILE* stream : {stdin, stdout}) _setmode(_fileno(stream), _O_BINARY);
  static const UINT code_page = GetConsoleOutputCP();  // The console's, so it outlasts the program.
  if (SetConsoleOutputCP(CP_UTF8)) std::atexit([] { SetConsoleOutputCP(code_page); });
  HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  if (DWORD mode = 0; GetConsoleMode(console, &mode))
    SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

std::size_t terminal_width() {
  CONSOLE_SCREEN_BUFFER_INFO console{};
  if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &console)) return 0;
  return console.srWindow.Right - console.srWindow.Left + 1;
}

void say(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

double log_gamma(double x) { return std::lgamma(x); }

}  // namespace markova::os

#endif
