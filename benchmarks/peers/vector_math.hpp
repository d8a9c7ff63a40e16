// Lets `simd` loops call glibc's vector math, libmvec, which its own headers offer only under -ffast-math.
// With another compiler or C library the calls stay scalar.
#pragma once

#include <cmath>

#if defined(__GLIBC__) && defined(__x86_64__) && !defined(__clang__)
extern "C" {
#pragma omp declare simd notinbranch
float expf(float) noexcept;
#pragma omp declare simd notinbranch
float logf(float) noexcept;
#pragma omp declare simd notinbranch
float sinf(float) noexcept;
}
#endif
