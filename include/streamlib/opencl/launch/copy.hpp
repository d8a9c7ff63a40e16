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

// Copies one Unit of an element. Where the extents differ, element i comes from i * old / new.
#define AXIS(a)                                                                       \
  {                                                                                   \
    const Count i = rest % (Count)to_n##a;                                            \
    rest /= (Count)to_n##a;                                                           \
    source += (from_n##a == to_n##a ? i : (ulong)i * from_n##a / to_n##a) * from_##a; \
    target += i * to_##a;                                                             \
  }
#define ARRAY(p) long p##_start, long p##_nw, long p##_nz, long p##_ny, long p##_nx, long p##_w, long p##_z, long p##_y, long p##_x

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void copy(global const Unit* from, ARRAY(from), global Unit* to, ARRAY(to), long units, long first, long count) {
  Count rest = first + get_global_id(0);
  if (rest >= count) return;
  const Count unit = rest % (Count)units;
  rest /= (Count)units;
  long source = from_start, target = to_start;
  AXIS(x)
  if (to_ny != 1) AXIS(y)
  if (to_nz != 1) AXIS(z)
  if (to_nw != 1) AXIS(w)
  to[target * units + unit] = from[source * units + unit];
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
  const int unit = unit_size(element_size);
  const std::int64_t units = element_size / unit, count = to.size() * units;
  const Variant variant{sweep_group_size(backend.limits), count >= std::int64_t{1} << 31 ? 1 : 0};
  const std::array<int, 3> key{unit, variant.is_wide, -1};
  Executable& executable = backend.executable(as_key(key), [&]() -> KernelSource {
    return {std::string(copy_source), "copy", Text("$0 -DUnit=$1", {variant.options(), unit_name(unit)}).string(),
            variant.group_size};
  });

  std::array<KernelArgument, 23> arguments{};
  KernelArgument* next = arguments.data();
  const auto pass = [&](std::int64_t value) { *next++ = {static_cast<std::uint64_t>(value), 8}; };
  for (const Placement* array : {&from, &to}) {
    *next++ = KernelArgument::buffer(array->memory);
    pass(array->start);
    for (const std::int64_t extent : array->extents) pass(extent);
    for (const std::int64_t stride : array->strides) pass(stride);
  }
  pass(units);
  const std::int64_t most_at_once = max_groups(variant.group_size) * variant.group_size;
  for (std::int64_t first = 0; first < count; first += most_at_once, next -= 2) {
    pass(first);
    pass(count);
    backend.enqueue(executable, arguments, divide_up(least(most_at_once, count - first), variant.group_size));
  }
}

}  // namespace streamlib::detail::opencl
