#pragma once

#include <cstring>

#include <streamlib/cpu/tile_moves.hpp>

namespace streamlib::detail::cpu {

/// For runs of a few pages the C library takes a string instruction, which is much slower on AMD's processors.
STREAMLIB_INLINE void copy_run(std::byte* to, const std::byte* from, std::int64_t bytes) {
  constexpr std::int64_t piece = 1024;
  for (std::int64_t done = 0; done < bytes; done += piece) {
    std::size_t count = least(piece, bytes - done);
    asm("" : "+r"(count));  // So does the compiler, if it knows a bound.
    std::memcpy(to + done, from + done, count);
  }
}

/// Calls `visit(source, target)` with the first cells of each row of a copy.
STREAMLIB_INLINE void for_each_row(const Access* ends, const Box& box, const Axes& shift, const auto& visit) {
  const Access &from = ends[0], &to = ends[1];
  const std::int64_t x = box.begin[last_axis];
  for (std::int64_t z = box.begin[1]; z < box.end[1]; ++z)
    for (std::int64_t y = box.begin[2]; y < box.end[2]; ++y)
      visit(from.memory +
                (from.start + from.along(1, z + shift[1]) + from.along(2, y + shift[2]) + from.along(3, x + shift[3])),
            to.memory + (to.start + to.along(1, z) + to.along(2, y) + to.along(3, x)));
}

/// Runs the moves of one tile. A sliding tile makes each move for one band of rows at a time.
class Tile {
 public:
  /// `outcomes` has one for each stage.
  Tile(const TileContext& context, const TileMoves& moves, Outcome* outcomes)
      : context_(context), moves_(moves), outcomes_(outcomes) {}

  void run() {
    if (context_.plan.streams) return slide();
    make(0, moves_.first_level, 0);
    if (!context_.plan.is_resident()) {
      make(moves_.first_level, moves_.end_of_levels, 0);
    } else {  // It has two steps' moves, after which its buffers are as they began.
      for (int step = 0, steps = context_.pass.steps; step < steps; step += 2)
        make(moves_.first_level, step + 1 < steps ? moves_.end_of_levels : moves_.second_step, step);
    }
    make(moves_.end_of_levels, moves_.list.size, 0);
  }

 private:
  STREAMLIB_OUTLINED void make(int from, int to, int step) {
    for (const Move* move = moves_.list.at + from; move != moves_.list.at + to; ++move) perform(*move, move->box, step);
  }

  STREAMLIB_INLINE void perform(const Move& move, const Box& box, int step) {
    if (move.is_copy()) return copy(move, box);
    const Stage& stage = context_.model.stages.at[move.stage];
    const Task task{moves_.accesses.at + move.accesses, context_.pass.first_step + step + move.step, &move.owned};
    if (move.kind == Move::run) return stage.cpu->run(task, box, outcomes_[move.stage]);
    const std::int64_t aligned = moves_.span.begin[last_axis] + move.shift[last_axis];
    const std::int64_t odd_rows = (box.end[row_axis] - box.begin[row_axis]) & (stage.strips.height - 1);
    stage.strips.run(task, box, aligned, lookahead_);
    if (odd_rows == 0) return;
    Box rest = box;
    rest.begin[row_axis] = box.end[row_axis] - odd_rows;
    stage.cpu->run(task, rest, outcomes_[move.stage]);
  }

  STREAMLIB_OUTLINED void copy(const Move& move, const Box& box) const {
    const Access* ends = moves_.accesses.at + move.accesses;
    const std::int64_t count = box.extent(last_axis), size = move.element_size;
    const std::int64_t from_stride = ends[0].strides[last_axis], to_stride = ends[1].strides[last_axis];
    for_each_row(ends, box, move.shift, [&](const std::byte* source, std::byte* target) {
      if (from_stride == size && to_stride == size) return copy_run(target, source, count * size);
      for (std::int64_t i = 0; i < count; ++i) std::memcpy(target + i * to_stride, source + i * from_stride, size);
    });
  }

  /// The part of a move that falls to the round that loads from `row` on. Returns whether there is any.
  STREAMLIB_INLINE bool find_band(const Move& move, std::int64_t row, Box& box) const {
    const int axis = first_axis(context_.model.rank);
    const std::int64_t first = row - move.lag + (move.is_copy() ? 0 : move.shift[axis]);
    box = move.box;
    box.begin[axis] = most(box.begin[axis], first);
    box.end[axis] = least(box.end[axis], first + context_.plan.band);
    return box.begin[axis] < box.end[axis];
  }

  /// A round's strips prefetch what it stores at its end, and what the next round loads.
  STREAMLIB_OUTLINED void look_ahead(std::int64_t row) {
    lookahead_.start_round();
    for (const Move::Kind kind : {Move::store, Move::load}) {
      for (const Move& move : moves_.list) {
        const Access* ends = moves_.accesses.at + move.accesses;
        Box box;
        if (move.kind != kind || !find_band(move, kind == Move::load ? row + context_.plan.band : row, box) ||
            ends[kind == Move::load ? 0 : 1].strides[last_axis] != move.element_size)
          continue;
        for_each_row(ends, box, move.shift, [&](const std::byte* source, const std::byte* target) {
          lookahead_.add(kind == Move::load ? source : target, box.extent(last_axis) * move.element_size);
        });
      }
    }
    lookahead_.set_pace();
  }

  void slide() {
    const int axis = first_axis(context_.model.rank);
    for (std::int64_t row = moves_.span.begin[axis]; row < moves_.own.end[axis] + context_.last_lag();
         row += context_.plan.band) {
      look_ahead(row);
      Box box;
      for (const Move& move : moves_.list)
        if (find_band(move, row, box)) perform(move, box, 0);
    }
  }

  const TileContext& context_;
  const TileMoves& moves_;
  Outcome* outcomes_;
  Lookahead lookahead_;
};

}  // namespace streamlib::detail::cpu
