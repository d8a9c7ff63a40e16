#pragma once

#include <cfenv>
#include <cfloat>

// Every device gives the same bits only if the host's compiler and processor keep to IEEE 754's defaults.

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "streamlib: -ffast-math and its like give wrong results. Add -fno-fast-math, and write kernel(f, fast_math)"
#elif defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
// Clang has no macros for the single parts of that flag, but they make these lines errors.
#pragma float_control(except, on, push)  // streamlib: add -fno-fast-math, and write kernel(f, fast_math)
#pragma float_control(pop)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic error "-Wnan-infinity-disabled"
static_assert(__builtin_isnan(__builtin_nan("")), "streamlib: add -fno-fast-math");
static_assert(__builtin_isinf(__builtin_inf()), "streamlib: add -fno-fast-math");
#pragma clang diagnostic pop
#endif
static_assert(sizeof 1.0 == sizeof(double), "streamlib: -fsingle-precision-constant gives wrong results. Drop it");

namespace streamlib::detail {

/// While it lives, this thread rounds to nearest, keeps subnormal numbers and traps on nothing.
class DefaultFloatModes {
 public:
  DefaultFloatModes() {
    if (is_changed_) std::fegetenv(&callers_), std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatModes() {
    if (is_changed_) std::fesetenv(&callers_);
  }
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;

 private:
  /// On x86 the library's calls take longer than a small launch.
  static bool may_differ() {
#if defined(__x86_64__) && !defined(__CUDA_ARCH__)
    unsigned sse = 0;
    unsigned short x87 = 0;
    asm volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    return (sse & ~0x3FU) != 0x1F80 || x87 != 0x37F;
#else
    return true;
#endif
  }

  bool is_changed_ = may_differ();
  std::fenv_t callers_;
};

}  // namespace streamlib::detail
