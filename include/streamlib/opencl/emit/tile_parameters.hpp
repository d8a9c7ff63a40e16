#pragma once

#include <bit>

#include <streamlib/opencl/emit/sweep.hpp>
#include <streamlib/plan/pipeline.hpp>

// A tile kernel's text depends on which arguments are one stream, so it is written at run time, from the same IR.

namespace streamlib::detail::opencl {

/// How a tile kernel reaches one buffer of a field. Buffer 2f is what field f is read from, and 2f + 1 written to.
struct TileBuffer {
  int twin;   ///< The first buffer with the same geometry, whose positions this one uses.
  int width;  ///< Elements in one load or store.
  int has_unit_stride;
};

/// All that a tile kernel's text depends on, besides the step's kernels and fields.
struct TileShape {
  const StepModel& model;
  const TilePlan& plan;
  const SweepCode* const* sweeps;  ///< Of each stage. A tile needs some of their bindings.
  List<TileBuffer> buffers;

  bool slides_along(int axis) const { return plan.streams && axis == first_axis(model.rank); }
  bool is_written(int buffer) const { return buffer % 2 == 1; }
  bool exists(int buffer) const { return !is_written(buffer) || !model.fields.at[buffer / 2].written.empty(); }
  bool has_edges(int axis) const { return model.interior.begin[axis] != -max_count; }

  /// Whether a stage's binding is passed on. Fields go by other ways.
  bool passes(int stage, const Binding& binding) const {
    if (binding.what == Binding::fault_record || binding.what == Binding::fault_tag) return true;
    if (binding.what > Binding::value) return false;
    const Parameter& parameter = model.stages.at[stage].program->parameters[binding.argument];
    return binding.what >= Binding::extent || parameter.is_indexed || parameter.is_on_device;
  }
};

inline const Placement& placement_of(const Pass& pass, int buffer) {
  const int field = buffer / 2;
  return buffer % 2 == 0 ? pass.from[field] : pass.to[field];
}

STREAMLIB_COLD inline List<TileBuffer> describe_buffers(const StepModel& model, const TilePlan& plan,
                                                        const Pass& pass) {
  List<TileBuffer> buffers;
  for (int buffer = 0; buffer < 2 * model.fields.size; ++buffer) {
    const Field& field = model.fields.at[buffer / 2];
    const Placement& array = placement_of(pass, buffer);
    // A vector must be aligned, and lie wholly inside or outside what is held.
    std::int64_t places = array.start | field.held.begin[last_axis] | field.held.end[last_axis] | vector_cells(plan) |
                          most(1, 16 / field.element_size);
    for (int axis = first_axis(model.rank); axis < last_axis; ++axis) places |= array.strides[axis];
    bool is_plain = array.strides[last_axis] == 1;
    for (const Track& track : model.tracks)
      is_plain &=
          track.field != buffer / 2 || (size_of(track.type) == field.element_size && track.type != Type::boolean);
    TileBuffer described{0, is_plain ? static_cast<int>(places & -places) : 1, array.strides[last_axis] == 1 ? 1 : 0};
    while (described.twin < buffer && (model.fields.at[described.twin / 2].held != field.held ||
                                       placement_of(pass, described.twin).strides != array.strides ||
                                       buffers.at[described.twin].width != described.width))
      ++described.twin;
    buffers.push(described);
  }
  return buffers;
}

/// Calls `visit(pattern, number, axis, value)` for each of a tile kernel's parameters of type Offset. In the pattern,
/// $0 is the number and $1 the axis.
STREAMLIB_COLD inline void for_each_offset(const TileShape& shape, const Pass& pass,
                                           FunctionRef<void(const char*, int, int, std::int64_t)> visit) {
  const StepModel& model = shape.model;
  const TilePlan& plan = shape.plan;
  visit("first_step", 0, 0, pass.first_step);
  visit("steps", 0, 0, pass.steps);
  for (int axis = first_axis(model.rank); axis < max_rank; ++axis) {
    visit("origin_$1", 0, axis, plan.origin[axis]);
    visit("size_$1", 0, axis, plan.size[axis]);
    visit("tiles_$1", 0, axis, plan.counts[axis]);
    visit("margin_$1", 0, axis, plan.margin.below[axis]);
    visit("begin_$1", 0, axis,
          model.region.begin[axis] - modulo(model.region.begin[axis], axis == last_axis ? vector_cells(plan) : 1));
    visit("end_$1", 0, axis, model.region.end[axis]);
    if (model.periods[axis] != 0) visit("period_$1", 0, axis, model.periods[axis]);
    if (shape.has_edges(axis)) {
      visit("interior_begin_$1", 0, axis, model.interior.begin[axis]);
      visit("interior_end_$1", 0, axis, model.interior.end[axis]);
      for (int stage = 0; stage < model.stages.size; ++stage) {
        visit("s$0_begin_$1", stage, axis, model.stages.at[stage].domain.begin[axis]);
        visit("s$0_end_$1", stage, axis, model.stages.at[stage].domain.end[axis]);
      }
      for (int field = 0; field < model.fields.size; ++field)
        visit("f$0_n$1", field, axis, model.fields.at[field].extents[axis]);
    }
    for (int buffer = 0; buffer < shape.buffers.size; ++buffer) {
      if (shape.buffers.at[buffer].twin != buffer) continue;
      visit("b$0_$1", buffer, axis, placement_of(pass, buffer).strides[axis]);
      visit("b$0_begin_$1", buffer, axis, model.fields.at[buffer / 2].held.begin[axis]);
      visit("b$0_end_$1", buffer, axis, model.fields.at[buffer / 2].held.end[axis]);
    }
  }
}

}  // namespace streamlib::detail::opencl
