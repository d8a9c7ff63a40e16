#pragma once

#include <streamlib/passes/remove_dead.hpp>
#include <streamlib/passes/share_values.hpp>

// Unroll and jam: one instance of the new program is `height` of the old, from neighbouring rows. They share the taps
// that overlap, and their chains of arithmetic run side by side. Only a time tile uses it, so reductions are dropped.

namespace streamlib::detail {

inline constexpr int row_axis = last_axis - 1;
inline constexpr int jammed_rows = 4;  ///< At most.

constexpr bool is_too_far_to_jam(const Node& node) {
  return node.op == Op::tap && tap_offset(node)[row_axis] > max_tap_offset - jammed_rows;
}

/// Whether a program only computes on taps and stores, so that running it on cells that nobody wants is harmless.
constexpr bool is_plain_stencil(const Program& program) {
  for (const Node& node : program)
    if (node.op == Op::gather || node.op == Op::scatter || node.op == Op::push || node.op == Op::print) return false;
  return program.traits.rank != 0 && !program.traits.may_fault && !program.traits.has_loops;
}

constexpr int room_to_jam(const Program& program, int height) {
  int nodes = 0;
  for (const Node& node : program) nodes += node.op == Op::index ? 3 : 1;
  return height * nodes;
}

/// Copies a node for the instance that lies `row` rows on.
constexpr void copy_for_row(Rewriter& r, int id, int row) {
  const int copy = r.copy(id);
  Node& node = r.nodes.at[copy];
  if (node.op == Op::tap || node.op == Op::store) node.immediate = moved_offset(node, row_axis, row);
  if (node.op == Op::index && node.axis() == row_axis && row != 0) r.replace(id, r[id] + row);
}

/// Whether the instance in one row waits for a tap that lies before that of the instance in another.
constexpr bool comes_first(const Node& tap, int row, const Node& other_tap, int other_row) {
  Axes offset = tap_offset(tap), other = tap_offset(other_tap);
  offset[row_axis] += row, other[row_axis] += other_row;
  int axis = 0;
  while (axis < last_axis && offset[axis] == other[axis]) ++axis;
  return offset[axis] < other[axis];
}

/// Takes a plain stencil. A store of the result has an offset, as a tap has.
/// The rows' instances take turns, each from one tap to its next, so that a shared tap is soon done with.
constexpr Draft jam_rows(const Program& program, int height) {
  Draft draft = to_draft(program);
  for (Node& node : draft.nodes) node.may_fault = false;  // The caller keeps away from edges.
  Rewriter r(draft, height);
  List<int> next(height, 0);
  for (;;) {
    int row = -1;
    for (int other = 0; other < height; ++other)
      if (next.at[other] < program.size &&
          (row < 0 || comes_first(program.nodes[next.at[other]], other, program.nodes[next.at[row]], row)))
        row = other;
    if (row < 0) break;
    r.turn_to(row);
    int& id = next.at[row];
    for (int depth = 0; id < program.size;) {
      if (program.nodes[id].op != Op::combine) copy_for_row(r, id, row);
      depth += nesting(program.nodes[id].op);
      if (++id < program.size && depth == 0 && program.nodes[id].op == Op::tap) break;
    }
  }
  share_values(draft);
  remove_dead(draft);
  return draft;
}

}  // namespace streamlib::detail
