#include "base/memory.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <cctype>

#include "base/os.hpp"
#include "base/spill.hpp"
#include "markova/base/error.hpp"
#include "markova/base/matrix.hpp"
#include "markova/base/resources.hpp"

namespace markova {
namespace {

constexpr std::size_t cache_line = 64;
using os::huge_page;

std::size_t whole_huge_pages(std::size_t bytes) {
  return (bytes + huge_page - 1) / huge_page * huge_page;
}

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  if (void* block = Spill::offered()) return block;
  if (bytes < huge_page) return ::operator new (bytes, std::align_val_t{cache_line});
  void* block = os::allocate_pages(whole_huge_pages(bytes));
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void free_aligned(void* block, std::size_t bytes) noexcept {
  if (Spill::reclaim(block, bytes)) return;
  if (bytes < huge_page) {
    ::operator delete (block, std::align_val_t{cache_line});
  } else {
    os::free_pages(block, whole_huge_pages(bytes));
  }
}

std::size_t bytes_named(std::string_view size) {
  double number = 0;
  const char* end = size.data() + size.size();
  std::string unit(fast_float::from_chars(size.data(), end, number).ptr, end);
  std::erase(unit, ' ');
  for (char& letter : unit) letter = static_cast<char>(std::toupper(letter & 0xff));
  if (unit.ends_with('B')) unit.pop_back();
  const bool binary = unit.size() == 2 && unit[1] == 'I';
  const std::size_t power = unit.empty() ? 0 : std::string_view("KMGT").find(unit[0]) + 1;
  for (std::size_t k = 0; k < power; ++k) number *= binary ? 1024 : 1000;
  if (number >= 1 && number < 1e18 && unit.size() == (power == 0 ? 0U : binary ? 2U : 1U))
    return static_cast<std::size_t>(number);
  throw Error(fmt::format("memory must be a size such as 500M or 2G, not '{}'", size));
}

void require_memory(double bytes, std::string_view what, std::string_view remedy) {
  constexpr double surely_there = 64e6;  // Spares small jobs the look-up.
  if (bytes < surely_there) return;
  if (const double limit = os::memory_limit(); bytes > limit) {
    throw Error(fmt::format("{} needs {:.1f} GB of memory, and this process can have {:.1f} GB; {}",
                            what, bytes / 1e9, limit / 1e9, remedy));
  }
}

}  // namespace markova
