#pragma once

// Scatter updates that a work-group gathers in local memory, and applies when it ends. `bin_spread` picks the form.

namespace streamlib::detail::opencl {

// The pieces are the argument, the type, its bits' type, the number of bins, their identity, the local and the global
// update, and how two bins merge. A cache keeps its values in the first half of the bins, and in the second half the
// position plus one of each.
inline constexpr const char* bins_source = R"(void clear_bins$0(local $1* bins, int spread) {
  for (int i = get_local_id(0); i < $3; i += GROUP) {
    if (spread < 0 && i >= $3 / 2)
      *(local uint*)(bins + i) = 0;
    else
      bins[i] = $4;
  }
}

__attribute__((always_inline))
void update_bins$0(local $1* bins, int spread, global $1* to, long position, $1 value) {
  if (spread >= 0) {
    $5(bins + ((uint)position << spread) + (get_local_id(0) & ((1 << spread) - 1)), value);
    return;
  }
  const uint tag = position + 1, slot = mul_hi(tag * 0x9e3779b1u, $3u / 2);
  bool is_cached = tag == position + 1;
  if (is_cached) {
    volatile local uint* held = (volatile local uint*)(bins + $3 / 2 + slot);
    uint owner = PEEK(held);
    if (owner == 0) owner = atomic_cmpxchg(held, 0, tag);
    is_cached = owner == 0 || owner == tag;
  }
  if (is_cached)
    $5(bins + slot, value);
  else
    $6(to + position, value);
}

void apply_bins$0(local $1* bins, int spread, global $1* to) {
  const int copies = 1 << max(spread, 0), count = spread < 0 ? $3 / 2 : $3 / copies;
  for (int i = get_local_id(0); i < count; i += GROUP) {
    $1 value = $4;
    for (int copy = 0; copy < copies; ++copy) {
      const $1 other = bins[i * copies + ((copy + i) & (copies - 1))];
      value = $7;
    }
    if (as_$2(value) != as_$2(($1)$4)) $6(to + (spread < 0 ? *(local uint*)(bins + count + i) - 1 : i), value);
  }
}

)";

}  // namespace streamlib::detail::opencl
