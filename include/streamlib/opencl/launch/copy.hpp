#pragma once

#include <array>

#include <streamlib/opencl/launch/arguments.hpp>
#include <streamlib/plan/sweep.hpp>

namespace streamlib::detail::opencl {

inline constexpr std::string_view copy_source = R"(
#if WIDE
typedef ulong Count;
#else
typedef uint Count;
#endif

// Where the extents differ, element i comes from i * old / new. That ratio comes in fixed point, rounded up, which is
// exact for short axes. On a long one it may give one too many.
ulong source_index(Count i, ulong from_n, ulong to_n, ulong whole, ulong fraction) {
  const ulong index = i * whole + mul_hi((ulong)i, fraction);
  return WIDE && (long)(i * from_n - index * to_n) < 0 ? index - 1 : index;
}

#if RESAMPLES
#define SOURCE(i, a) source_index(i, from_n##a, to_n##a, whole_##a, fraction_##a)
#else
#define SOURCE(i, a) i
#endif
#define AXIS(a, is_outermost)                                                          \
  {                                                                                    \
    const Count outer = is_outermost ? 0 : rest / (Count)to_n##a;                      \
    const Count i = rest - outer * (Count)to_n##a;                                     \
    source += SOURCE(i, a) * from_##a;                                                 \
    target += i * to_##a;                                                              \
    rest = outer;                                                                      \
  }
#define AXES(p) long p##w, long p##z, long p##y, long p##x
#define ARRAY(p) long p##_start, AXES(p##_n), AXES(p##_)

// Each work-item copies a few Units, which are parts of elements.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void copy(global const Unit* from, ARRAY(from), global Unit* to, ARRAY(to),
#if RESAMPLES
          AXES(whole_), AXES(fraction_),
#endif
          long units, long first, long count) {
  const Count mine = first + get_group_id(0) * (UNROLL * GROUP) + get_local_id(0);
  Unit values[UNROLL];
  long targets[UNROLL];
#pragma unroll
  for (int k = 0; k < UNROLL; ++k) {
    Count rest = min(mine + k * GROUP, (Count)count - 1), unit = 0;
    if (units != 1) unit = rest % (Count)units, rest /= (Count)units;
    long source = from_start, target = to_start;
    AXIS(x, (to_ny | to_nz | to_nw) == 1)
    if (to_ny != 1) AXIS(y, (to_nz | to_nw) == 1)
    if (to_nz != 1) AXIS(z, to_nw == 1)
    if (to_nw != 1) AXIS(w, true)
    values[k] = from[source * units + unit];
    targets[k] = target * units + unit;
  }
#pragma unroll
  for (int k = 0; k < UNROLL; ++k)
    if (mine + k * GROUP < count) to[targets[k]] = values[k];
}
)";

inline constexpr std::string_view fill_source = R"(
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fill(global ulong2* to, long begin, long end, ulong low, ulong high) {
  const long first = begin / 16 + get_group_id(0) * (4 * GROUP) + get_local_id(0);
  for (int k = 0; k < 4; ++k) {
    const long at = first + k * GROUP;
    if (16 * at >= begin && 16 * at + 16 <= end) {
      to[at] = (ulong2)(low, high);
    } else {
      for (long i = max(16 * at, begin); i < min(16 * at + 16, end); ++i)
        ((global uchar*)to)[i] = (i % 16 < 8 ? low : high) >> i % 8 * 8;
    }
  }
}
)";

/// Fills a run of bytes with a pattern whose size divides 16 and `begin`. On large runs NVIDIA's own fill is slower.
STREAMLIB_OUTLINED inline void wide_fill(OpenclBackend& backend, void* memory, std::int64_t begin, std::int64_t end,
                                         const void* pattern, int period) {
  const int group_size = sweep_group_size(backend.limits);
  Executable& executable = backend.executable("fill", [&]() -> KernelSource {
    return {std::string(fill_source), "fill", Variant{group_size}.options(), group_size};
  });
  std::array<std::uint64_t, 2> words{};
  for (int at = 0; at < 16; at += period) std::memcpy(reinterpret_cast<std::byte*>(words.data()) + at, pattern, period);
  for (const std::int64_t most_at_once = 64 * max_groups(group_size) * group_size - 16; begin < end;
       begin += most_at_once) {
    const std::int64_t stop = least(end, begin + most_at_once);
    const KernelArgument arguments[]{KernelArgument::buffer(memory),
                                     {static_cast<std::uint64_t>(begin), 8},
                                     {static_cast<std::uint64_t>(stop), 8},
                                     {words[0], 8},
                                     {words[1], 8}};
    backend.enqueue(executable, arguments, divide_up(stop - begin / 16 * 16, 64 * group_size));
  }
}

/// Queues a copy between arrays of any strides.
STREAMLIB_OUTLINED inline void strided_copy(OpenclBackend& backend, const Placement& from, const Placement& to,
                                            int element_size) {
  constexpr int unroll = 4;
  const int unit = unit_size(element_size), resamples = from.extents != to.extents ? 1 : 0;
  const std::int64_t units = element_size / unit, count = to.size() * units;
  const Variant variant{sweep_group_size(backend.limits), count >= std::int64_t{1} << 31 ? 1 : 0};
  const std::array<int, 3> key{unit, variant.is_wide, resamples};
  Executable& executable = backend.executable(as_key(key), [&]() -> KernelSource {
    return {std::string(copy_source), "copy",
            Text("$0 -DUnit=$1 -DUNROLL=$2 -DRESAMPLES=$3", {variant.options(), unit_name(unit), unroll, resamples})
                .string(),
            variant.group_size};
  });

  std::array<KernelArgument, 31> arguments{};
  KernelArgument* next = arguments.data();
  const auto pass = [&](std::int64_t value) { *next++ = {static_cast<std::uint64_t>(value), 8}; };
  for (const Placement* array : {&from, &to}) {
    *next++ = KernelArgument::buffer(array->memory);
    pass(array->start);
    for (const std::int64_t extent : array->extents) pass(extent);
    for (const std::int64_t stride : array->strides) pass(stride);
  }
  if (resamples != 0) {
    __extension__ using Wide = unsigned __int128;
    for (int axis = 0; axis < max_rank; ++axis) pass(from.extents[axis] / to.extents[axis]);
    for (int axis = 0; axis < max_rank; ++axis) {
      const std::int64_t size = to.extents[axis];
      pass(static_cast<std::int64_t>(((static_cast<Wide>(from.extents[axis] % size) << 64U) + size - 1) / size));
    }
  }
  pass(units);
  const std::int64_t per_group = unroll * variant.group_size, most_at_once = max_groups(variant.group_size) * per_group;
  for (std::int64_t first = 0; first < count; first += most_at_once, next -= 2) {
    pass(first);
    pass(count);
    backend.enqueue(executable, {arguments.data(), next}, divide_up(least(most_at_once, count - first), per_group));
  }
}

}  // namespace streamlib::detail::opencl
