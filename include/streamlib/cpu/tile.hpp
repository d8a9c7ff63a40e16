#pragma once

#include <cstring>

#include <streamlib/cpu/task.hpp>
#include <streamlib/plan/tiles_cpu.hpp>

namespace streamlib::detail::cpu {

/// Copies a box between arrays, one of which may be a ring. The source is read at `box` plus `shift`.
[[gnu::noinline]] inline void copy_cells(const Access& from, const Access& to, const Box& box, const Axes& shift,
                                         int size) {
  const std::int64_t x = box.begin[last_axis], count = box.extent(last_axis);
  for (std::int64_t z = box.begin[1]; z < box.end[1] && count > 0; ++z)
    for (std::int64_t y = box.begin[2]; y < box.end[2]; ++y) {
      const std::byte* source = from.memory + (from.start + from.along(1, z + shift[1]) + from.along(2, y + shift[2]) +
                                               from.along(3, x + shift[3]));
      std::byte* target = to.memory + (to.start + to.along(1, z) + to.along(2, y) + to.along(3, x));
      if (from.strides[last_axis] == size && to.strides[last_axis] == size)
        std::memcpy(target, source, count * size);
      else
        for (std::int64_t i = 0; i < count; ++i)
          std::memcpy(target + i * to.strides[last_axis], source + i * from.strides[last_axis], size);
    }
}

/// What all tiles of a pass share.
struct TileContext {
  const StepModel& model;
  const TilePlan& plan;
  const Code* const* codes;
  const Access* arguments;  ///< Of all stages, in a row.
  const Pass& pass;
  List<Reach> margins;
  List<std::int64_t> lags;
  std::int64_t ring_rows = 0;
  Axes strides{};  ///< Of a tile's buffers, in elements.
  std::int64_t cells = 0;
  std::int64_t padding = 0;  ///< Cells before and after a buffer, for the taps of instances that only fill a vector.

  std::int64_t last_lag() const { return lags.at[lags.size - 2]; }

  /// Not a multiple of a page, so that buffers do not compete for cache sets.
  std::int64_t buffer_bytes(const Field& field) const {
    return round_up((cells + 2 * padding) * field.element_size, 64) + 5 * 64;
  }
};

/// One tile of a pass, as a list of moves. A sliding tile makes each move for one band of rows at a time.
/// Its coordinates run on past an axis that wraps; `shift` brings them back to the stream's.
class Tile {
 public:
  STREAMLIB_COLD Tile(const TileContext& context, std::int64_t index, std::byte* scratch)
      : context_(context),
        model_(context.model),
        span_(context.plan.span(index)),
        own_(context.plan.own(span_, model_.region)),
        sides_(model_.fields.size, 0) {
    for (int field = 0; field < model_.fields.size; ++field) load(field, scratch);
    first_level_ = moves_.size;
    const int levels = context.margins.size - 1;
    for (int level = 0; level < levels; ++level) {
      add_level(level);
      if (level + 1 == model_.stages.size) second_step_ = moves_.size;
    }
    end_of_levels_ = moves_.size;
    for (int field = 0; field < model_.fields.size; ++field) store(field);
  }

  /// `outcomes` has one for each stage.
  void run(Outcome* outcomes) const {
    if (context_.plan.streams) return slide(outcomes);
    const auto make = [&](int from, int to, int step) {
      for (const Move* move = moves_.at + from; move != moves_.at + to; ++move)
        perform(*move, move->box, step, outcomes);
    };
    make(0, first_level_, 0);
    if (!context_.plan.is_resident()) make(first_level_, end_of_levels_, 0);
    // A resident tile has two steps' moves, after which its buffers are as they began.
    for (int step = 0; step < context_.pass.steps && context_.plan.is_resident(); step += 2)
      make(first_level_, step + 1 < context_.pass.steps ? end_of_levels_ : second_step_, step);
    make(end_of_levels_, moves_.size, 0);
  }

 private:
  struct Move {
    int stage;     // Or -1 for a copy.
    int detail;    // The step, or the size of an element.
    int accesses;  // The first of the kernel's, or a copy's source, which its target follows.
    std::int64_t lag;
    Box box;  // For a kernel, as the kernel sees it.
    Axes shift;
    Box owned;
  };

  /// From the tile's coordinates to the stream's, or with a `sign` of -1, back.
  static Box moved(Box box, const Axes& shift, int sign = 1) {
    for (int axis = 0; axis < max_rank; ++axis)
      box.begin[axis] += sign * shift[axis], box.end[axis] += sign * shift[axis];
    return box;
  }

  STREAMLIB_INLINE void perform(const Move& move, const Box& box, int step, Outcome* outcomes) const {
    const Access* accesses = accesses_.at + move.accesses;
    if (move.stage < 0) return copy_cells(accesses[0], accesses[1], box, move.shift, move.detail);
    context_.codes[move.stage]->run({accesses, context_.pass.first_step + step + move.detail, &move.owned}, box,
                                    outcomes[move.stage]);
  }

  void slide(Outcome* outcomes) const {
    const int axis = first_axis(model_.rank);
    const std::int64_t band = context_.plan.band;
    for (std::int64_t row = span_.begin[axis]; row < own_.end[axis] + context_.last_lag(); row += band) {
      for (const Move& move : moves_) {
        const std::int64_t first = row - move.lag + (move.stage < 0 ? 0 : move.shift[axis]);
        Box box = move.box;
        box.begin[axis] = most(box.begin[axis], first);
        box.end[axis] = least(box.end[axis], first + band);
        if (box.begin[axis] < box.end[axis]) perform(move, box, 0, outcomes);
      }
    }
  }

  /// Calls `visit(part, shift)` for each part of `box` that lies in one period of every axis, as the stream sees it.
  STREAMLIB_COLD void for_each_period(const Box& box, FunctionRef<void(const Box&, const Axes&)> visit, Axes shift = {},
                                      int axis = 0) const {
    if (axis == max_rank) return visit(box, shift);
    const std::int64_t period = model_.periods[axis];
    if (period == 0) return for_each_period(box, visit, shift, axis + 1);
    for (shift[axis] = modulo(box.begin[axis], period) - box.begin[axis]; -shift[axis] < box.end[axis];
         shift[axis] -= period) {
      Box part = box;
      part.begin[axis] = most(0, box.begin[axis] + shift[axis]);
      part.end[axis] = least(period, box.end[axis] + shift[axis]);
      for_each_period(part, visit, shift, axis + 1);
    }
  }

  /// A buffer of a field, for coordinates that were moved by `shift`.
  STREAMLIB_COLD Access buffer(int field, int side, const Axes& shift = {}) const {
    Placement placement{buffers_.at[2 * field + side], 0, model_.fields.at[field].extents, context_.strides};
    const int ring = context_.plan.streams ? first_axis(model_.rank) : -1;
    for (int axis = 0; axis < max_rank; ++axis)
      placement.start -= axis == ring ? 0 : (span_.begin[axis] + shift[axis]) * context_.strides[axis];
    Access access(placement, model_.fields.at[field].element_size);
    if (ring >= 0) access.ring_masks[ring] = context_.ring_rows - 1, access.ring_shift = -shift[ring];
    return access;
  }

  /// Adds a copy of a box of the tile's coordinates.
  STREAMLIB_COLD void add_copy(int field, const Access& from, const Access& to, const Box& box, const Axes& shift,
                               std::int64_t lag) {
    if (box.empty()) return;
    moves_.push({-1, model_.fields.at[field].element_size, accesses_.size, lag, box, shift, {}});
    accesses_.push(from);
    accesses_.push(to);
  }

  /// Copies a box, given as the stream sees it, from a field's current buffer to its other one.
  STREAMLIB_COLD void carry_over(int field, const Box& box, const Axes& shift, std::int64_t lag) {
    add_copy(field, buffer(field, sides_.at[field]), buffer(field, 1 - sides_.at[field]), moved(box, shift, -1), {},
             lag);
  }

  STREAMLIB_COLD void load(int index, std::byte*& scratch) {
    const Field& field = model_.fields.at[index];
    const bool has_two = buffer_count(model_, index) == 2;
    for (const bool is_used : {true, has_two}) {
      buffers_.push(scratch + context_.padding * field.element_size);
      if (is_used) scratch += context_.buffer_bytes(field);
    }
    for_each_period(span_, [&](const Box& part, const Axes& shift) {
      const Box held = part.intersection(field.held);
      add_copy(index, {context_.pass.from[index], field.element_size}, buffer(index, 0), moved(held, shift, -1), shift,
               0);
      if (has_two) held.for_each_outside(field.written, [&](const Box& fixed) { carry_over(index, fixed, shift, 0); });
    });
  }

  STREAMLIB_COLD void store(int index) {
    const Field& field = model_.fields.at[index];
    int side = 0;
    for (int stage = 0; stage < model_.stages.size; ++stage)
      side ^= flips(model_, stage, index) ? context_.pass.steps % 2 : 0;
    add_copy(index, buffer(index, side), {context_.pass.to[index], field.element_size},
             own_.intersection(field.written), {}, context_.last_lag());
  }

  STREAMLIB_COLD void add_level(int level) {
    const int stage = level % model_.stages.size;
    const Stage& described = model_.stages.at[stage];
    const Program& program = *described.program;
    const std::int64_t lag = context_.lags.at[level];
    Box box = context_.margins.at[level].grow(own_);
    // Whole vectors are faster. The extra cells hold no real values, so they must not be able to fault.
    if (context_.pass.launches[stage].fault_record == nullptr) {
      box.begin[last_axis] -= modulo(box.begin[last_axis], cpu_row_alignment);
      box.end[last_axis] += modulo(-box.end[last_axis], cpu_row_alignment);
    }
    for_each_period(box.intersection(span_), [&](const Box& part, const Axes& shift) {
      for (int field = 0; field < model_.fields.size; ++field) {
        if (!flips(model_, stage, field)) continue;
        const Parameter& output = program.parameters[model_.writer_of(stage, field)];
        const Box stored = output.role == Role::out && output.always_stored ? described.domain : Box::none();
        part.intersection(model_.fields.at[field].written).for_each_outside(stored, [&](const Box& kept) {
          carry_over(field, kept, shift, lag);
        });
      }
      const Box instances = part.intersection(described.domain);
      if (instances.empty()) return;
      moves_.push({stage, level / model_.stages.size, accesses_.size, lag, instances, shift, moved(own_, shift)});
      for (int i = 0; i < program.parameter_count; ++i) accesses_.push(argument(stage, i, shift));
    });
    for (int field = 0; field < model_.fields.size; ++field) sides_.at[field] ^= flips(model_, stage, field) ? 1 : 0;
  }

  STREAMLIB_COLD Access argument(int stage, int i, const Axes& shift) const {
    const Parameter& parameter = model_.stages.at[stage].program->parameters[i];
    const int field = model_.field_of(stage, i);
    if (field < 0 || parameter.is_indexed) return context_.arguments[model_.stages.at[stage].first_argument + i];
    Access access =
        buffer(field, sides_.at[field] ^ (is_stored(parameter.role) && flips(model_, stage, field) ? 1 : 0), shift);
    for (int axis = 0; axis < max_rank; ++axis)
      if (model_.periods[axis] != 0 && parameter.edges[axis] == Edge::wrap)
        access.direct.begin[axis] = -max_count, access.direct.end[axis] = max_count;
    return access;
  }

  const TileContext& context_;
  const StepModel& model_;
  Box span_, own_;
  List<int> sides_;  // Each field's current buffer.
  List<std::byte*> buffers_;
  List<Move> moves_;
  List<Access> accesses_;
  int first_level_ = 0, second_step_ = 0, end_of_levels_ = 0;
};

}  // namespace streamlib::detail::cpu
