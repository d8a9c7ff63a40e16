#pragma once

#include <streamlib/passes/jam_rows.hpp>

// How many rows of a CPU tile a kernel runs at once.

namespace streamlib::detail {

struct StripShape {
  int height = 0;       ///< 0 if the kernel runs no strips.
  bool slides = false;  ///< Taps to the left and right come from vectors in registers, not from unaligned loads.
};

/// Whether strips run to the ends of an argument's rows, and mend the lanes that read past them. A tile's rows run on
/// where they wrap, and only the general form reports faults.
constexpr bool mends_row_ends(const Parameter& parameter) {
  return parameter.edges[last_axis] != Edge::fault && parameter.edges[last_axis] != Edge::wrap;
}

/// Whether a tap lies beside its instance, near enough for a shuffle of two vectors of whole elements.
constexpr bool can_slide(const Program& program, const Node& node, int lanes, int register_bytes) {
  if (node.op != Op::tap || program.parameters[node.argument].scalar == Type::none) return false;
  const std::int64_t dx = tap_offset(node)[last_axis];
  return dx != 0 && most(dx, -dx) <= lanes && size_of(node.type) * lanes == register_bytes;
}

/// The rows of a strip that have such taps. Each takes two registers.
constexpr int count_sliding_rows(const Program& program, int height, int lanes, int register_bytes) {
  List<Axes> rows;
  for (const Node& node : program) {
    for (int row = 0; row < height && can_slide(program, node, lanes, register_bytes); ++row) {
      Axes key = tap_offset(node);
      key[row_axis] += row, key[last_axis] = node.argument;
      int known = 0;
      while (known < rows.size && rows.at[known] != key) ++known;
      if (known == rows.size) rows.push(key);
    }
  }
  return rows.size;
}

constexpr StripShape strip_shape(const Program& program, int lanes, int register_bytes) {
  constexpr int most_nodes = 320;  // A larger kernel is limited by its arithmetic, and slow to compile.
  constexpr int most_sliding_rows = 6;
  if (!is_plain_stencil(program) || program.traits.rank == max_rank || program.size > most_nodes / 2) return {};
  for (const Node& node : program)
    if (is_too_far_to_jam(node)) return {};
  const int tallest = program.traits.rank == 1 ? 1 : program.size > most_nodes / jammed_rows ? 2 : jammed_rows;
  // A narrower load seldom straddles cache lines, and costs less than its shuffle.
  for (int height = tallest; height >= least(2, tallest) && register_bytes == 64; height /= 2)
    if (count_sliding_rows(program, height, lanes, register_bytes) <= most_sliding_rows) return {height, true};
  return {tallest, false};
}

}  // namespace streamlib::detail
