#pragma once

#include "base/simd.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace markova::test {

/// Runs `check` once on each SIMD target that is both built and present in this CPU.
template <class Check>
void on_every_target(const Check& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace markova::test
