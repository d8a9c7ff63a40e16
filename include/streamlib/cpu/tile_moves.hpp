#pragma once

#include <streamlib/cpu/task.hpp>
#include <streamlib/plan/strips.hpp>
#include <streamlib/plan/tiles_cpu.hpp>

namespace streamlib::detail::cpu {

/// What all tiles of a pass share.
struct TileContext {
  const StepModel& model;
  const BandPlan& plan;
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

/// A copy of a box, or a run of a stage over one.
struct Move {
  enum Kind { load, store, carry, run, run_strips };

  Kind kind;
  int accesses;  ///< The first of the kernel's, or a copy's source, which its target follows.
  std::int64_t lag;
  Box box;     ///< As the kernel sees it, or as a copy's target does.
  Axes shift;  ///< From the tile's coordinates to the kernel's, or from a copy's target to its source.
  int element_size = 0;
  int stage = 0;
  int step = 0;
  Box owned{};

  bool is_copy() const { return kind != run && kind != run_strips; }
};

/// What one tile does in a pass. Its coordinates run on past an axis that wraps.
class TileMoves {
 public:
  Box span, own;
  List<Move> list;
  List<Access> accesses;
  int first_level = 0, second_step = 0, end_of_levels = 0;  ///< Places in the list.

  STREAMLIB_COLD TileMoves(const TileContext& context, std::int64_t index, std::byte* scratch)
      : span(context.plan.span(index)),
        own(context.plan.own(span, context.model.region).intersection(context.pass.wanted)),
        context_(context),
        model_(context.model),
        sides_(model_.fields.size, 0) {
    if (own.empty()) return;
    for (int field = 0; field < model_.fields.size; ++field) load(field, scratch);
    first_level = list.size;
    const int levels = context.margins.size - 1;
    for (int level = 0; level < levels; ++level) {
      add_level(level);
      if (level + 1 == model_.stages.size) second_step = list.size;
    }
    end_of_levels = list.size;
    for (int field = 0; field < model_.fields.size; ++field) store(field);
  }

 private:
  /// From the tile's coordinates to the stream's, or with a `sign` of -1, back.
  static Box moved(Box box, const Axes& shift, int sign = 1) {
    for (int axis = 0; axis < max_rank; ++axis)
      box.begin[axis] += sign * shift[axis], box.end[axis] += sign * shift[axis];
    return box;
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
      placement.start -= axis == ring ? 0 : (span.begin[axis] + shift[axis]) * context_.strides[axis];
    Access access(placement, model_.fields.at[field].element_size);
    if (ring >= 0) access.ring_masks[ring] = context_.ring_rows - 1, access.ring_shift = -shift[ring];
    return access;
  }

  /// Adds a copy of a box of the tile's coordinates.
  STREAMLIB_COLD void add_copy(Move::Kind kind, int field, const Access& from, const Access& to, const Box& box,
                               const Axes& shift, std::int64_t lag) {
    if (box.empty()) return;
    list.push({kind, accesses.size, lag, box, shift, model_.fields.at[field].element_size});
    accesses.push(from);
    accesses.push(to);
  }

  /// Copies a box, given as the stream sees it, from a field's current buffer to its other one.
  STREAMLIB_COLD void carry_over(int field, const Box& box, const Axes& shift, std::int64_t lag) {
    add_copy(Move::carry, field, buffer(field, sides_.at[field]), buffer(field, 1 - sides_.at[field]),
             moved(box, shift, -1), {}, lag);
  }

  STREAMLIB_COLD void load(int index, std::byte*& scratch) {
    const Field& field = model_.fields.at[index];
    const bool has_two = buffer_count(model_, index) == 2;
    for (const bool is_used : {true, has_two}) {
      buffers_.push(scratch + context_.padding * field.element_size);
      if (is_used) scratch += context_.buffer_bytes(field);
    }
    for_each_period(span, [&](const Box& part, const Axes& shift) {
      const Box held = part.intersection(field.held);
      add_copy(Move::load, index, {context_.pass.from[index], field.element_size}, buffer(index, 0),
               moved(held, shift, -1), shift, 0);
      if (has_two) held.for_each_outside(field.written, [&](const Box& fixed) { carry_over(index, fixed, shift, 0); });
    });
  }

  STREAMLIB_COLD void store(int index) {
    const Field& field = model_.fields.at[index];
    int side = 0;
    for (int stage = 0; stage < model_.stages.size; ++stage)
      side ^= flips(model_, stage, index) ? context_.pass.steps % 2 : 0;
    add_copy(Move::store, index, buffer(index, side), {context_.pass.to[index], field.element_size},
             own.intersection(field.written), {}, context_.last_lag());
  }

  STREAMLIB_COLD void add_level(int level) {
    const int stage = level % model_.stages.size;
    const Stage& described = model_.stages.at[stage];
    const Program& program = *described.program;
    const std::int64_t lag = context_.lags.at[level];
    Box box = context_.margins.at[level].grow(own);
    // Whole vectors are faster. The extra cells hold no real values, so they must not be able to fault.
    if (context_.pass.launches[stage].fault_record == nullptr) {
      box.begin[last_axis] -= modulo(box.begin[last_axis], cpu_row_alignment);
      box.end[last_axis] += modulo(-box.end[last_axis], cpu_row_alignment);
    }
    for_each_period(box.intersection(span), [&](const Box& part, const Axes& shift) {
      for (int field = 0; field < model_.fields.size; ++field) {
        if (!flips(model_, stage, field)) continue;
        const Parameter& output = program.parameters[model_.writer_of(stage, field)];
        const Box stored = output.role == Role::out && output.always_stored ? described.domain : Box::none();
        part.intersection(model_.fields.at[field].written).for_each_outside(stored, [&](const Box& kept) {
          carry_over(field, kept, shift, lag);
        });
      }
      add_runs(level, part.intersection(described.domain), shift);
    });
    for (int field = 0; field < model_.fields.size; ++field) sides_.at[field] ^= flips(model_, stage, field) ? 1 : 0;
  }

  /// Strips take the instances that meet no edge, or only one that they can mend.
  STREAMLIB_COLD void add_runs(int level, const Box& instances, const Axes& shift) {
    if (instances.empty()) return;
    const int stage = level % model_.stages.size, first = accesses.size;
    const Program& program = *model_.stages.at[stage].program;
    Box inner = context_.model.stages.at[stage].strips.height > 0 ? instances : Box::none();
    for (int i = 0; i < program.parameter_count; ++i) {
      accesses.push(argument(stage, i, shift));
      Box taps = program.parameters[i].taps;
      if (taps.empty()) continue;
      if (mends_row_ends(program.parameters[i])) taps.begin[last_axis] = 0, taps.end[last_axis] = 1;
      inner = inner.intersection(inside_of(taps, accesses.at[first + i].direct));
    }
    const auto add = [&](Move::Kind kind, const Box& box) {
      list.push(
          {kind, first, context_.lags.at[level], box, shift, 0, stage, level / model_.stages.size, moved(own, shift)});
    };
    if (!inner.empty()) add(Move::run_strips, inner);
    instances.for_each_outside(inner, [&](const Box& box) { add(Move::run, box); });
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
  List<int> sides_;  // Each field's current buffer.
  List<std::byte*> buffers_;
};

}  // namespace streamlib::detail::cpu
