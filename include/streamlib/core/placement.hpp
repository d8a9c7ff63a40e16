#pragma once

#include <streamlib/core/box.hpp>

namespace streamlib::detail {

/// Where an array lies in a block of a device's memory. Positions count elements.
struct Placement {
  void* memory = nullptr;  ///< A host address, or an OpenCL buffer.
  std::int64_t start = 0;  ///< Of index 0, which need not exist.
  Axes extents{1, 1, 1, 1};
  Axes strides{0, 0, 0, 1};

  static Placement dense(void* memory, const Axes& extents) { return {memory, 0, extents, dense_strides(extents)}; }

  std::int64_t size() const { return product(extents); }
  Box box() const { return Box::of(extents); }

  /// The box alone, indexed from 0.
  Placement part(const Box& box) const { return {memory, start + dot(box.begin, strides), box.extents(), strides}; }

  /// Of index 0, in bytes. Those of different OpenCL buffers say nothing of each other.
  std::int64_t address(int element_size) const {
    return reinterpret_cast<std::intptr_t>(memory) + start * element_size;
  }

  bool is_dense() const {
    const Axes expected = dense_strides(extents);
    for (int axis = 0; axis < max_rank; ++axis)
      if (extents[axis] > 1 && strides[axis] != expected[axis]) return size() == 0;
    return true;
  }

  friend bool operator==(const Placement&, const Placement&) = default;
};

/// Merges the axes that lie end to end in every one of these arrays, which have one shape. Returns the rank left.
template <class Placements>
int merge_axes(const Placements& placements) {
  const Axes extents = placements[0]->extents;
  Axes merged{1, 1, 1, 1};
  int kept = max_rank;
  for (int axis = last_axis; axis >= 0; --axis) {
    if (extents[axis] == 1) continue;
    bool is_continuation = kept < max_rank;
    for (const Placement* each : placements)
      is_continuation = is_continuation && each->strides[axis] == each->strides[kept] * merged[kept];
    if (!is_continuation) {
      --kept;
      for (Placement* each : placements) each->strides[kept] = each->strides[axis];
    }
    merged[kept] *= extents[axis];
  }
  for (Placement* each : placements) each->extents = merged;
  return max_rank - kept;
}

}  // namespace streamlib::detail
