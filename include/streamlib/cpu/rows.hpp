#pragma once

#include <streamlib/cpu/task.hpp>

// Taps and stores run along rows. What depends only on the outer axes, edges included, is settled once a row.

namespace streamlib::detail::cpu {

/// An argument at one offset on the outer axes.
struct RowKey {
  int argument;
  std::uint64_t offset;  ///< Packed as a tap's is.

  friend constexpr bool operator==(const RowKey&, const RowKey&) = default;
};

constexpr RowKey row_key(const Node& node) { return {node.argument, node.immediate & (pack_offset(1, last_axis) - 1)}; }

/// The distinct rows of a program's taps and stores. Stored ones come first.
template <int capacity>
struct RowTable {
  RowKey keys[capacity + 1]{};
  int size = 0;

  constexpr explicit RowTable(const Program& program) {
    for (const Op op : {Op::store, Op::tap})
      for (const Node& node : program)
        if (node.op == op && find(node) == size) keys[size++] = row_key(node);
  }
  constexpr int find(const Node& node) const {
    int row = 0;
    while (row < size && keys[row] != row_key(node)) ++row;
    return row;
  }
};

/// Adds the place of an index on an outer axis to `offset`. Returns false if it names no element.
STREAMLIB_INLINE bool add_outer_axis(const Access& access, Edge edge, int axis, std::int64_t index,
                                     std::int64_t& offset) {
  if (index < access.direct.begin[axis] || index >= access.direct.end[axis]) [[unlikely]] {
    index = resolve(edge, index, access.extents[axis]);
    if (index < 0) return false;
  }
  offset += access.along(axis, index);
  return true;
}

}  // namespace streamlib::detail::cpu
