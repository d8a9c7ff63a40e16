// Memory and loops for a peer that the host compiler compiles: plain OpenMP, with the innermost loop marked `simd`.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <new>

#ifdef __clang__
#define BODY
#else
#define BODY __attribute__((flatten))  // A call left in a loop would keep it from vectorising.
#endif
#define PRAGMA(text) _Pragma(#text)
#define UNROLL PRAGMA(GCC unroll 32)
#define SUMS_IN_LANES(...) PRAGMA(omp simd reduction(+ : __VA_ARGS__))

namespace bench {
inline namespace openmp_peer {

inline constexpr const char* peer_name = "OpenMP";
inline constexpr std::align_val_t cache_line{64};

inline void wait() {}
inline void* allocate(std::size_t bytes) { return ::operator new(bytes, cache_line); }
inline void release(void* memory) { ::operator delete(memory, cache_line); }

/// Calls `body(offset, count)` for each thread's share of `bytes`.
template <class Body>
void share(std::size_t bytes, Body body) {
  if (bytes < (1U << 18U)) return body(std::size_t{0}, bytes);
#pragma omp parallel
  {
    const std::size_t part = bytes / omp_get_num_threads() + 1, offset = std::min(bytes, part * omp_get_thread_num());
    body(offset, std::min(part, bytes - offset));
  }
}

inline void clear(void* memory, std::size_t bytes) {
  share(bytes, [=](auto offset, auto count) { std::memset(static_cast<char*>(memory) + offset, 0, count); });
}

inline void transfer(void* to, const void* from, std::size_t bytes) {
  share(bytes, [=](auto offset, auto count) {
    std::memcpy(static_cast<char*>(to) + offset, static_cast<const char*>(from) + offset, count);
  });
}

template <class T>
T fetch_add(T* total, T value) {
  T before;
#pragma omp atomic capture
  {
    before = *total;
    *total += value;
  }
  return before;
}

template <class Body>
void each(int count, Body body) {
#pragma omp parallel for simd schedule(simd : static) firstprivate(body)
  for (int i = 0; i < count; ++i) body(i);
}

template <class Body>
void each(int height, int width, Body body) {
#pragma omp parallel for firstprivate(body, width)
  for (int y = 0; y < height; ++y) {
#pragma omp simd
    for (int x = 0; x < width; ++x) body(y, x);
  }
}

template <class Body>
void each(int depth, int height, int width, Body body) {
#pragma omp parallel for collapse(2) firstprivate(body, width)
  for (int z = 0; z < depth; ++z) {
    for (int y = 0; y < height; ++y) {
#pragma omp simd
      for (int x = 0; x < width; ++x) body(z, y, x);
    }
  }
}

/// Calls `body(y, x, near_edge)`. The outermost cells are peeled off, so that the others vectorise.
template <class Body>
void each_with_edges(int height, int width, Body body) {
#pragma omp parallel for firstprivate(body, width)
  for (int y = 0; y < height; ++y) {
    if (y == 0 || y == height - 1) {
      for (int x = 0; x < width; ++x) body(y, x, true);
      continue;
    }
    body(y, 0, true);
#pragma omp simd
    for (int x = 1; x < width - 1; ++x) body(y, x, false);
    body(y, width - 1, true);
  }
}

/// For instances that are long and uneven, or that use atomics.
template <class Body>
void each_task(int count, Body body) {
  const int chunk = count / (64 * omp_get_max_threads()) + 1;
#pragma omp parallel for schedule(dynamic, chunk) firstprivate(body)
  for (int i = 0; i < count; ++i) body(i);
}

struct Adder {
  float* bins;
  void operator()(int bin, float value) const { bins[bin] += value; }
};

/// Calls `body(i, adder)`. Each thread adds into bins of its own, which is far faster than atomics.
template <class Body>
void accumulate(int count, float* bins, int bin_count, Body body) {
#pragma omp parallel for reduction(+ : bins[ : bin_count]) firstprivate(body)
  for (int i = 0; i < count; ++i) body(i, Adder{bins});
}

template <class Function, class T, class... Inputs>
void map(int count, Function function, T* to, const Inputs*... from) {
  each(count, [=](int i) { to[i] = function(from[i]...); });
}

}  // namespace openmp_peer
}  // namespace bench
