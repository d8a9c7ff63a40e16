#pragma once

#include <cstdlib>

#include <streamlib/plan/code.hpp>

// One step of an `iterate`, as time tiling sees it: stages that read and write fields at constant offsets.

namespace streamlib::detail {

/// A stream that is read by taps, or stored to.
struct Field {
  Axes extents;
  int element_size;
  int leaf_count;
  Box written;  ///< Empty if it never changes.
  Box held;     ///< All that a step touches.
};

/// One leaf of a field's elements.
struct Track {
  int field;
  int offset;
  Type type;
  bool changes;
};

/// A value that a stage may need: a tap, or what an edge puts in a tap's place.
struct Read {
  int stage;
  int track;
  Axes offset;
};

/// One kernel of the step.
struct Stage {
  const Program* program;
  Box domain;
  int first_argument;  ///< In StepModel::argument_fields.
  const cpu::Code* cpu;
  cpu::StripCode strips;
};

/// The offset that is read in place of `offset`, by an instance `distance` cells from the edge that it points to.
constexpr std::int64_t redirected_offset(Edge edge, std::int64_t offset, std::int64_t distance) {
  const std::int64_t inward = resolve(edge, distance - (offset < 0 ? -offset : offset), max_count) - distance;
  return offset < 0 ? inward : -inward;
}

struct StepModel {
  int rank = 1;
  List<Field> fields;
  List<Track> tracks;
  List<Stage> stages;
  List<int> argument_fields;  ///< -1 for an argument that is no field.
  List<Read> reads;
  Box region = Box::none();  ///< Holds every stage's domain.
  Box held = Box::none();    ///< Holds every field's `held`.
  Box interior;              ///< Where every stage runs and meets no edge. Unbounded on an axis that only wraps.
  Axes periods{};            ///< The extent of each axis that wraps. A tile sees that axis repeat.

  int field_of(int stage, int argument) const { return argument_fields.at[stages.at[stage].first_argument + argument]; }

  /// The track of a tap or a store, or `tracks.size`.
  int track_of(int stage, const Node& node) const {
    int track = 0;
    while (track < tracks.size &&
           (tracks.at[track].field != field_of(stage, node.argument) || tracks.at[track].offset != node.field))
      ++track;
    return track;
  }

  /// The argument through which a stage stores to a field, or -1.
  int writer_of(int stage, int field) const {
    const Program& program = *stages.at[stage].program;
    for (int i = 0; i < program.parameter_count; ++i)
      if (field_of(stage, i) == field && is_stored(program.parameters[i].role)) return i;
    return -1;
  }

  /// The edge that a tap runs into on an axis, or `fault` if it stays inside.
  Edge edge_met(int stage, const Node& tap, int axis) const {
    const Box& domain = stages.at[stage].domain;
    const std::int64_t offset = tap_offset(tap)[axis];
    const bool leaves = domain.begin[axis] + offset < 0 ||
                        domain.end[axis] + offset > fields.at[field_of(stage, tap.argument)].extents[axis];
    return leaves ? stages.at[stage].program->parameters[tap.argument].edges[axis] : Edge::fault;
  }

  STREAMLIB_COLD Reach reach(int stage, int field) const {
    Reach result;
    for (const Read& read : reads)
      if (read.stage == stage && tracks.at[read.track].field == field) result.include(read.offset);
    return result;
  }

  /// Calls `visit(stage, node)` for each node with this operation.
  STREAMLIB_COLD void for_each(Op op, FunctionRef<void(int, const Node&)> visit) const {
    for (int stage = 0; stage < stages.size; ++stage)
      for (const Node& node : *stages.at[stage].program)
        if (node.op == op) visit(stage, node);
  }
};

/// Past this, a step is limited by its arithmetic, and planning it would take longer than running it.
inline constexpr int max_reads = 384;

STREAMLIB_COLD inline void add_reads(StepModel& model, int stage, const Node& tap, Axes offset, int axis) {
  if (model.reads.size > max_reads) return;
  if (axis == max_rank) {
    const int track = model.track_of(stage, tap);
    for (const Read& read : model.reads)
      if (read.stage == stage && read.track == track && read.offset == offset) return;
    return model.reads.push({stage, track, offset});
  }
  add_reads(model, stage, tap, offset, axis + 1);
  const Edge edge = model.edge_met(stage, tap, axis);
  const std::int64_t wanted = offset[axis];
  for (std::int64_t distance = 0; distance < std::abs(wanted) && redirects(edge) && edge != Edge::wrap; ++distance) {
    offset[axis] = redirected_offset(edge, wanted, distance);
    add_reads(model, stage, tap, offset, axis + 1);
  }
}

/// Finds the axes that wrap. Returns why the edges rule out tiles, or null.
STREAMLIB_COLD inline const char* find_periods(StepModel& model) {
  const char* obstacle = nullptr;
  model.for_each(Op::tap, [&](int stage, const Node& tap) {
    const Field& field = model.fields.at[model.field_of(stage, tap.argument)];
    for (int axis = 0; axis < max_rank; ++axis) {
      const Edge edge = model.edge_met(stage, tap, axis);
      if (edge == Edge::fault) continue;
      if (!Box::of(field.extents).contains(model.stages.at[stage].domain))
        obstacle = "a domain reaches past a stream that is read with an edge";
      if (std::abs(tap_offset(tap)[axis]) >= field.extents[axis]) obstacle = "a stream is narrower than the stencil";
      if (edge == Edge::wrap) model.periods[axis] = field.extents[axis];
    }
  });
  for (int axis = 0; axis < max_rank; ++axis) {
    if (model.periods[axis] == 0) continue;
    for (const Field& field : model.fields)
      if (field.extents[axis] != model.periods[axis]) obstacle = "the streams differ in extent on an axis that wraps";
    if (model.region.begin[axis] < 0 || model.region.end[axis] > model.periods[axis])
      obstacle = "a domain reaches past an axis that wraps";
  }
  return obstacle;
}

STREAMLIB_COLD inline void find_boxes(StepModel& model) {
  Reach reach;
  for (const Read& read : model.reads) reach.include(read.offset);
  model.held = reach.grow(model.region);
  if (model.rank > 1) {  // Rows that start and end on whole vectors.
    model.held.begin[last_axis] -= modulo(model.held.begin[last_axis], 16);
    model.held.end[last_axis] += modulo(-model.held.end[last_axis], 16);
  }
  for (int axis = 0; axis < max_rank; ++axis)
    if (model.periods[axis] != 0) model.held.begin[axis] = 0, model.held.end[axis] = model.periods[axis];
  Box all = model.region;
  for (Field& field : model.fields) all = all.hull(field.held = model.held.intersection(Box::of(field.extents)));
  model.held = all;

  model.interior = model.region;
  for (const Stage& stage : model.stages) model.interior = model.interior.intersection(stage.domain);
  model.for_each(Op::tap, [&](int stage, const Node& tap) {
    Box inside =
        inside_of(Box::at(tap_offset(tap)), Box::of(model.fields.at[model.field_of(stage, tap.argument)].extents));
    for (int axis = 0; axis < max_rank; ++axis)
      if (model.edge_met(stage, tap, axis) == Edge::wrap)
        inside.begin[axis] = 0, inside.end[axis] = model.periods[axis];
    model.interior = model.interior.intersection(inside);
  });
  for (int axis = 0; axis < max_rank; ++axis)
    if (model.periods[axis] != 0 && model.interior.extent(axis) == model.periods[axis])
      model.interior.begin[axis] = -max_count, model.interior.end[axis] = max_count;
}

/// Derives the rest of a model from its stages and their fields. Returns why it cannot be tiled, or null.
STREAMLIB_COLD inline const char* complete(StepModel& model) {
  const auto add_track = [&](int stage, const Node& node) {
    const int track = model.track_of(stage, node);
    if (track == model.tracks.size)
      model.tracks.push({model.field_of(stage, node.argument), node.field, node.type, false});
    model.tracks.at[track].changes |= node.op == Op::store;
  };
  model.for_each(Op::store, add_track);
  model.for_each(Op::tap, add_track);
  std::int64_t instances = 0;
  for (const Stage& stage : model.stages) {
    model.region = model.region.hull(stage.domain);
    instances += stage.domain.size();
  }
  if (instances < model.region.size() / 4) return "the domains lie far apart";
  if (const char* obstacle = find_periods(model)) return obstacle;
  model.for_each(Op::tap, [&](int stage, const Node& tap) { add_reads(model, stage, tap, tap_offset(tap), 0); });
  if (model.reads.size > max_reads) return "the stencil is too large, or reaches too far past an edge";
  find_boxes(model);
  for (const Field& field : model.fields)
    if (field.held.empty()) return "a stream lies outside the domain";
  return nullptr;
}

/// How far beyond a tile each level of `steps` steps must run, so that the tile ends up right. A level is one stage of
/// one step. The last entry is what must be loaded.
STREAMLIB_COLD inline List<Reach> find_margins(const StepModel& model, int steps) {
  const int levels = steps * model.stages.size;
  List<Reach> margins(levels + 1, {}), needed(model.fields.size, {}), reaches;
  for (int stage = 0; stage < model.stages.size; ++stage)
    for (int field = 0; field < model.fields.size; ++field) reaches.push(model.reach(stage, field));
  const auto widen = [](Reach& reach, const Reach& a, const Reach& b) {
    for (int axis = 0; axis < max_rank; ++axis) {
      reach.below[axis] = most(reach.below[axis], a.below[axis] + b.below[axis]);
      reach.above[axis] = most(reach.above[axis], a.above[axis] + b.above[axis]);
    }
  };
  for (int level = levels; level-- > 0;) {
    const int stage = level % model.stages.size;
    for (int field = 0; field < model.fields.size; ++field)
      if (model.writer_of(stage, field) >= 0) widen(margins.at[level], needed.at[field], {});
    for (int field = 0; field < model.fields.size; ++field)
      widen(needed.at[field], margins.at[level], reaches.at[stage * model.fields.size + field]);
  }
  for (const Reach& reach : needed) widen(margins.at[levels], reach, {});
  return margins;
}

/// The part of the region on which a box depends, `steps` steps later.
STREAMLIB_COLD inline Box sources_of(const StepModel& model, const Box& box, int steps) {
  Box sources = find_margins(model, 1).at[model.stages.size].grow(box, steps);
  for (int axis = 0; axis < max_rank; ++axis)
    if (model.periods[axis] != 0 && (sources.begin[axis] < 0 || sources.end[axis] > model.periods[axis]))
      sources.begin[axis] = 0, sources.end[axis] = model.periods[axis];
  return sources.intersection(model.region);
}

/// The buffers that one pass over memory reads and writes, for each field, and the arguments of each stage.
struct Pass {
  const Placement* from;
  const Placement* to;
  const Launch* launches;
  int first_step;
  int steps;
  Box wanted = Box::all();  ///< Cells outside it may be left with any values.
};

}  // namespace streamlib::detail
