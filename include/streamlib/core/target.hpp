#pragma once

// Translation units may differ in -march, -fopenmp and STREAMLIB_NO_OPENCL. Code that depends on those lives in the
// inline namespace STREAMLIB_TARGET, so the linker never mixes two versions of it. Streams and devices live outside.

#if defined(__AVX512F__) && defined(__AVX512VL__) && defined(__AVX512BW__) && defined(__AVX512DQ__)
#define STREAMLIB_ISA avx512
#define STREAMLIB_REGISTER_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__)
#define STREAMLIB_ISA avx2_fma
#define STREAMLIB_REGISTER_BYTES 32
#elif defined(__AVX2__)
#define STREAMLIB_ISA avx2
#define STREAMLIB_REGISTER_BYTES 32
#elif defined(__AVX__)
#define STREAMLIB_ISA avx
#define STREAMLIB_REGISTER_BYTES 16
#elif defined(__SSE4_1__)
#define STREAMLIB_ISA sse4
#define STREAMLIB_REGISTER_BYTES 16
#else
#define STREAMLIB_ISA baseline
#define STREAMLIB_REGISTER_BYTES 16
#endif

#ifdef _OPENMP
#define STREAMLIB_THREADS _threads
#else
#define STREAMLIB_THREADS _serial
#endif

#ifdef STREAMLIB_NO_OPENCL
#define STREAMLIB_DEVICES _cpu
#else
#define STREAMLIB_DEVICES _opencl
#endif

#define STREAMLIB_PASTE_EXPANDED(a, b, c) a##b##c
#define STREAMLIB_PASTE(a, b, c) STREAMLIB_PASTE_EXPANDED(a, b, c)
#define STREAMLIB_TARGET STREAMLIB_PASTE(STREAMLIB_ISA, STREAMLIB_THREADS, STREAMLIB_DEVICES)

/// For the pieces of an expanded kernel, which must become one function at every optimisation level.
#define STREAMLIB_INLINE [[gnu::always_inline]] inline

// Bookkeeping gains little from optimisation, so GCC can go easy on it where each of the user's files compiles it.
#if defined(__OPTIMIZE__) && !defined(__clang__) && !defined(STREAMLIB_LINKED_RUNTIME)
#define STREAMLIB_OUTLINED [[gnu::noinline, gnu::optimize("O1")]]
#else
#define STREAMLIB_OUTLINED [[gnu::noinline]]
#endif

// Defines a function of the runtime that host/ declares. Where CMake links the runtime, the user's files see only the
// declaration. It is inline there too, so that files of both kinds link together.
#ifdef STREAMLIB_LINKED_RUNTIME
#define STREAMLIB_ENTRY [[gnu::used]] inline
#else
#define STREAMLIB_ENTRY STREAMLIB_OUTLINED inline
#endif

/// For set-up code.
#define STREAMLIB_COLD [[gnu::cold]] STREAMLIB_OUTLINED
