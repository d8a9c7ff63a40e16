#pragma once

#include <streamlib/cpu/expansion.hpp>

// A kernel that loops runs a block of a few rows at once.

namespace streamlib::detail::cpu::inline STREAMLIB_TARGET {

template <class Single>
struct Block {
  static constexpr auto stored = [] {
    constexpr const Program& single = Single::program;
    const Draft draft = jam_loops(single, jammed_rows);
    return StoredProgram<room_to_jam(single, jammed_rows), single.parameter_count, single.pool_size>(view(draft));
  }();
  static constexpr Program program = stored.view();

  /// A fault would end the loops of other rows too, so it counts only when it comes again in a row's own run.
  struct Attempt : Outcome {
    Outcome* actual;
  };
  static void run_singly(const Task& task, const Box& box, Outcome& attempt) {
    Expansion<Single>::run(task, box, *static_cast<Attempt&>(attempt).actual);
  }
};

template <class Single>
void run_blocks(const Task& task, const Box& box, Outcome& outcome) {
  constexpr std::int64_t panel = 64;  // What the rows share of so few columns stays in the cache.
  Box blocks = box, rest = box;
  rest.begin[row_axis] = blocks.end[row_axis] -= box.extent(row_axis) % jammed_rows;
  typename Block<Single>::Attempt attempt{{}, &outcome};
  for (std::int64_t x = box.begin[last_axis]; x < box.end[last_axis] && !blocks.empty(); x += panel) {
    blocks.begin[last_axis] = x, blocks.end[last_axis] = least(x + panel, box.end[last_axis]);
    Expansion<Block<Single>>::run(task, blocks, attempt);
  }
  if (!rest.empty()) Expansion<Single>::run(task, rest, outcome);
}

}  // namespace streamlib::detail::cpu::inline STREAMLIB_TARGET
