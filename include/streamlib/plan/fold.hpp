#pragma once

#include <array>
#include <bit>

#include <streamlib/plan/code.hpp>

// Folds and scans that keep the order of their elements. Both cut their input into pieces and treat the pieces' totals
// as a smaller input. No work-group waits for another, and the order of operations depends only on the shapes.

namespace streamlib::detail {

/// The same elements in the same order, on as few axes as can be.
inline Placement merged(Placement array) {
  merge_axes(std::array{&array});
  return array;
}

/// One pass over equal blocks, each cut into pieces of consecutive elements.
struct FoldPass {
  Placement block;    ///< The first block.
  Placement corners;  ///< Where each block starts, from the start of the first.
  Placement to;       ///< A fold's totals by piece and then by block, or a scan's results.
  bool is_bare = false;

  // Set by `plan_pass`.
  std::int64_t piece_size = 1;
  int group_size = 1;
  int unroll = 0;  ///< The elements of a tile that one work-item holds, or 0 if each folds a piece by itself.

  // Of a scan.
  bool is_scan = false;
  bool is_exclusive = false;
  void* carries = nullptr;  ///< For each piece, the fold of those before it. Null if there is one piece.

  std::int64_t pieces() const { return divide_up(block.size(), piece_size); }
  std::int64_t tasks() const { return pieces() * corners.size(); }
};

/// The blocks of `from` that fold into the elements of `to`, whose extents divide those of `from`.
inline FoldPass blocks_of(const Placement& from, const Placement& to) {
  Placement block = from, corners{nullptr, 0, to.extents, {}};
  for (int axis = 0; axis < max_rank; ++axis) {
    block.extents[axis] /= to.extents[axis];
    corners.strides[axis] = block.extents[axis] * from.strides[axis];
  }
  return {merged(block), merged(corners), merged(to)};
}

inline std::int64_t step_of(const Placement& array) {
  return most(array.strides[last_axis], -array.strides[last_axis]);
}

/// Whether memory is best read along each block, and not across neighbouring ones.
inline bool reads_along_blocks(const FoldPass& pass) {
  if (pass.corners.size() == 1) return true;
  return pass.block.size() >= 64 && (pass.corners.size() < 8 || (pass.block.extents[last_axis] >= 16 &&
                                                                 step_of(pass.block) <= step_of(pass.corners)));
}

/// Whether the CPU takes one element from each of many blocks at a time, since their rows are too short for vectors.
inline bool vectors_lie_across_blocks(const FoldPass& pass) {
  return !pass.is_bare && pass.corners.extents[last_axis] >= 16 &&
         (pass.block.extents[last_axis] < 16 || step_of(pass.block) > step_of(pass.corners));
}

/// Whether the blocks' rows have 2, 4 or 8 elements, and lie end to end. No piece ends within such a row.
inline bool has_short_runs(const FoldPass& pass) {
  const std::int64_t length = pass.block.extents[last_axis];
  return (length == 2 || length == 4 || length == 8) && pass.block.strides[last_axis] == 1 &&
         pass.corners.strides[last_axis] == length;
}

/// Pieces are long enough to keep scratch memory under 2% of the input, and short enough to keep sums accurate.
inline constexpr int least_piece_size = 64;
inline constexpr int cpu_piece_size = 2048;

inline void plan_pass(FoldPass& pass, const Operation& operation, const DeviceLimits& limits, int largest_group) {
  const std::int64_t length = pass.block.size();
  const bool is_short = pass.corners.size() > 1 && length <= 1024;
  const int size = operation.element_size(), held_size = pass.is_bare ? operation.bare_size : size;
  // A tile and a total for each work-item must fit the 32 KiB of local memory that OpenCL promises.
  const auto power_of_two = [](std::int64_t n) { return static_cast<int>(std::bit_floor<std::uint64_t>(most(1, n))); };
  pass.group_size = power_of_two(least(least(is_short ? 64 : 256, largest_group), 12288 / size));
  pass.unroll = 0;
  pass.piece_size = 2 * least_piece_size;
  if (!reads_along_blocks(pass)) return;

  const bool is_light = operation.program.traits.cost <= 24;
  pass.unroll = power_of_two(least(is_short || !is_light ? 4 : 16, 64 / held_size));
  const std::int64_t tile = std::int64_t{pass.group_size} * pass.unroll, tiles = divide_up(length, tile);
  // A scan is fastest when neighbouring work-groups write neighbouring tiles.
  const std::int64_t filling =
      pass.is_scan ? 1 : divide_up(tiles * pass.corners.size(), std::int64_t{64} * limits.compute_units);
  pass.piece_size = tile * most(divide_up(least_piece_size, tile), tiles <= 4 ? tiles : least(filling, 64));
}

/// Runs a fold or a scan as a few passes, of which only the last writes the result. `cut` chooses a pass's pieces.
inline void fold_in_passes(Backend& backend, const Operation& operation, FoldPass pass,
                           FunctionRef<void(FoldPass&)> cut, FunctionRef<void(const FoldPass&)> run) {
  cut(pass);
  if (pass.pieces() == 1) return run(pass);

  const Memory memory(backend, pass.tasks(), operation.element_size());
  const Placement totals = Placement::dense(memory.handle(), {1, 1, 1, pass.tasks()});
  FoldPass first = pass;
  first.to = totals, first.is_scan = false;
  run(first);

  const std::int64_t blocks = pass.corners.size();
  FoldPass rest{
      {memory.handle(), 0, {1, 1, 1, pass.pieces()}, {0, 0, 0, blocks}}, {nullptr, 0, {1, 1, 1, blocks}}, pass.to};
  if (pass.is_scan) rest.to = totals, rest.is_scan = rest.is_exclusive = true;
  fold_in_passes(backend, operation, rest, cut, run);
  pass.carries = memory.handle();
  if (pass.is_scan) run(pass);
}

}  // namespace streamlib::detail
