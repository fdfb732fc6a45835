#pragma once

// Include this before any Highway header: it chooses the targets that kernels are built for.
// Kernels keep vectors in arrays, which rules out the targets whose vectors have no fixed size.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// For the short fixed loops over vectors that must end up in registers.
#define MARKOVA_UNROLL _Pragma("GCC unroll 8")

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace markova {

/// Flushes denormal numbers to zero while it lives: x86 computes with them many times slower.
class FlushDenormals {
#if defined(__SSE2__)
 public:
  FlushDenormals() { _mm_setcsr(saved_ | flush_results | flush_operands); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned flush_results = 0x8000;
  static constexpr unsigned flush_operands = 0x0040;
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace markova
