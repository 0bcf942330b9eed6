#pragma once

#include <cfenv>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace qkspec::eig {

/// While this lives, its thread rounds to nearest, underflows gradually and traps nothing, as every
/// solver assumes. A program that is linked with -ffast-math starts in another mode.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
#ifdef __x86_64__
    // Saving the whole mode takes as long as solving a small matrix. The low bits are only flags.
    changed_ = (_mm_getcsr() & ~0x3FU) != 0x1F80;
#endif
    if (!changed_) return;
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() {
    if (changed_) std::fesetenv(&callers_);
  }

 private:
  bool changed_ = true;
  std::fenv_t callers_{};
};

}  // namespace qkspec::eig
