#include "base/memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "markova/base/error.hpp"
#include "markova/base/matrix.hpp"

namespace markova {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

std::size_t whole_huge_pages(std::size_t bytes) {
  return (bytes + huge_page - 1) / huge_page * huge_page;
}

double memory_limit() {
  double limit =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0) {
    limit = std::min(limit, static_cast<double>(cap.rlim_cur));
  }
  if (double container = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> container) {
    limit = std::min(limit, container);
  }
  return limit;
}

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  if (bytes < huge_page) return ::operator new (bytes, std::align_val_t{cache_line});
  // Mapped directly, so that freeing returns the block to the system at once.
  const std::size_t size = whole_huge_pages(bytes);
  void* mapped =
      mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t lead = whole_huge_pages(address) - address;
  char* block = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(block + size, huge_page - lead);
#ifdef MADV_HUGEPAGE
  madvise(block, size, MADV_HUGEPAGE);
#endif
  return block;
}

void free_aligned(void* block, std::size_t bytes) noexcept {
  if (bytes < huge_page) {
    ::operator delete (block, std::align_val_t{cache_line});
  } else {
    munmap(block, whole_huge_pages(bytes));
  }
}

void require_memory(double bytes, std::string_view what, std::string_view remedy) {
  constexpr double surely_there = 64e6;  // Spares small jobs the look-up.
  if (bytes < surely_there) return;
  if (const double limit = memory_limit(); bytes > limit) {
    throw Error(fmt::format("{} needs {:.1f} GB of memory, and this process can have {:.1f} GB; {}",
                            what, bytes / 1e9, limit / 1e9, remedy));
  }
}

}  // namespace markova
