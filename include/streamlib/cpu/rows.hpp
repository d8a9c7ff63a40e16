#pragma once

#include <streamlib/cpu/task.hpp>

// Taps and stores run along rows. What depends only on the outer axes, edges included, is settled once a row.

namespace streamlib::detail::cpu {

/// An argument at one offset on the outer axes.
struct RowKey {
  int argument;
  std::uint64_t offset;  ///< Packed as a tap's is.

  constexpr Axes axes() const { return tap_offset(instruction(Op::tap, Type::none, 0, 0, 0, offset)); }
  friend constexpr bool operator==(const RowKey&, const RowKey&) = default;
};

constexpr RowKey row_key(const Node& node) { return {node.argument, node.immediate & (pack_offset(1, last_axis) - 1)}; }

constexpr bool crosses_planes(const Program& program) {
  for (int i = 0; i < program.parameter_count; ++i)
    if (program.parameters[i].taps.extent(1) > 1) return true;
  return false;
}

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

  /// Whether this row is the first to meet its argument's elements.
  constexpr bool leads(int row) const {
    for (int other = 0; other < size; ++other)
      if (keys[other].argument == keys[row].argument && keys[other].axes() > keys[row].axes()) return false;
    return true;
  }
};

/// Element 0 of a row may lie outside a tile's memory, where pointer arithmetic is not allowed.
STREAMLIB_INLINE std::byte* displaced(std::byte* from, std::int64_t bytes) {
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(from) + bytes);
}

STREAMLIB_INLINE std::byte* origin_of(const Access& access) { return displaced(access.memory, access.start); }

}  // namespace streamlib::detail::cpu
