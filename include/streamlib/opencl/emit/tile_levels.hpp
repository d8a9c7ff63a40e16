#pragma once

#include <streamlib/opencl/emit/tile_parameters.hpp>
#include <streamlib/plan/pipeline.hpp>

namespace streamlib::detail::opencl {

/// The register of a holding at an age.
STREAMLIB_COLD inline Text register_name(Pipeline::Place place) { return Text("r$0_$1", {place.holding, place.age}); }

/// Writes the arithmetic of a tile: each stage as a function, and each level as a call of it for every cell.
/// It uses the coordinates `x0`, `x1`... of the patch and whether they are the tile's own, `owns_x0`...; on the
/// sliding axis those of level n are `zn` and `owns_zn`.
class LevelWriter {
 public:
  STREAMLIB_COLD LevelWriter(const TileShape& shape, const Pipeline& pipeline, Helpers& helpers, Text& code)
      : shape_(shape), model_(shape.model), pipeline_(pipeline), code_(code), stages_(model_.stages.size, nullptr) {
    for (int stage = 0; stage < stages_.size; ++stage)
      stages_.at[stage] =
          new InstanceWriter(Text("stage$0", {stage}), *model_.stages.at[stage].program, model_.rank, true, helpers);
  }
  LevelWriter(const LevelWriter&) = delete;
  LevelWriter& operator=(const LevelWriter&) = delete;
  STREAMLIB_COLD ~LevelWriter() {
    for (const InstanceWriter* stage : stages_) delete stage;
  }

  const InstanceWriter& stage(int index) const { return *stages_.at[index]; }

  /// The functions that the levels call.
  STREAMLIB_COLD Text functions() const {
    Text text("$0", {picks_});
    for (const InstanceWriter* stage : stages_) text.add("$0$1\n", {stage->head(), stage->body()});
    return text;
  }

  /// Declares, for each stage, which cells of the patch lie in its domain. One word of bits is the cheapest to test.
  STREAMLIB_COLD void declare_domains() {
    for (int stage = 0; stage < stages_.size; ++stage) {
      code_.line("uint s$0_cells = 0;", {stage});
      for (int index = 0; index < pipeline_.patch_size(); ++index) {
        Text test("true");
        for (int axis = first_axis(model_.rank); axis < max_rank; ++axis)
          if (!shape_.slides_along(axis))
            add_domain_test(test, stage, coordinate(0, pipeline_.cell(index), axis), axis);
        code_.line("if ($1) s$0_cells |= 1u << $2;", {stage, test, index});
      }
    }
  }

  /// Away from the interior, a cell asks whether it is in the domain, and a tap whether it meets an edge.
  STREAMLIB_COLD void write(int level, bool is_interior) {
    const Pipeline::Level& at = pipeline_.levels.at[level];
    Text runs(shape_.plan.streams ? "($0 < steps)" : "true", {at.step});
    if (shape_.plan.streams)
      add_domain_test(runs, at.stage, coordinate(level, {}, first_axis(model_.rank)), first_axis(model_.rank));
    if (!is_interior) code_.line("const uint runs$0 = ($1) ? s$2_cells : 0;", {level, runs, at.stage});
    for (int cell = 0; cell < pipeline_.patch_size(); ++cell) write_cell(level, cell, is_interior);
  }

 private:
  STREAMLIB_COLD Text coordinate(int level, const Axes& cell, int axis) const {
    return Text("$0$1", {axis_names[axis], shape_.slides_along(axis) ? level : cell[axis]});
  }

  STREAMLIB_COLD void add_domain_test(Text& test, int stage, const Text& name, int axis) const {
    if (shape_.has_edges(axis))
      test.add(" & ($0 >= s$1_begin_$2) & ($0 < s$1_end_$2)", {name, stage, axis_names[axis]});
  }

  /// A choice as a call, since thousands of `?:` reach the compiler as branches, which take it minutes to undo.
  STREAMLIB_COLD Text pick(Type type, Piece condition, Piece yes, Piece no) {
    const unsigned bit = 1U << static_cast<int>(type);
    if ((picked_types_ & bit) == 0)
      picks_.add("$0 pick_$0(bool is_first, $0 a, $0 b) { return is_first ? a : b; }\n\n", {detail::name_of(type)});
    picked_types_ |= bit;
    return Text("pick_$0($1, $2, $3)", {detail::name_of(type), condition, yes, no});
  }

  /// A tap as a choice among registers, one axis at a time.
  STREAMLIB_COLD Text tap_value(int level, const Node& tap, const Axes& cell, Axes offset, int axis) {
    const int stage = pipeline_.levels.at[level].stage;
    if (axis == max_rank) return register_name(pipeline_.find(level, model_.track_of(stage, tap), cell, offset));
    Text inside = tap_value(level, tap, cell, offset, axis + 1);
    const Edge edge = model_.edge_met(stage, tap, axis);
    if (edge == Edge::fault || edge == Edge::wrap) return inside;

    const std::int64_t wanted = offset[axis];
    const Text distance(wanted < 0 ? "$0" : "f$1_n$2 - 1 - $0",
                        {coordinate(level, cell, axis), model_.field_of(stage, tap.argument), axis_names[axis]});
    if (edge == Edge::zero) return pick(tap.type, Text("$0 < $1", {distance, std::abs(wanted)}), "0", inside);
    for (std::int64_t near = 0; near < std::abs(wanted); ++near) {
      offset[axis] = redirected_offset(edge, wanted, near);
      inside =
          pick(tap.type, Text("$0 == $1", {distance, near}), tap_value(level, tap, cell, offset, axis + 1), inside);
    }
    return inside;
  }

  STREAMLIB_COLD void write_cell(int level, int index, bool is_interior) {
    const Pipeline::Level& at = pipeline_.levels.at[level];
    const Program& program = *model_.stages.at[at.stage].program;
    const Axes cell = pipeline_.cell(index);
    const Text step(shape_.plan.streams ? "$0" : "round", {at.step});

    const Text runs("((runs$0 & $1u) != 0)", {level, std::int64_t{1} << index});
    Text arguments, owned;
    for (const Binding& binding : stage(at.stage).bindings())
      arguments.item(", ", binding.what == Binding::step ? "first_step + $2" : "s$0_$1",
                     {at.stage, name_of(binding), step});
    for (int axis = first_axis(model_.rank); axis < max_rank; ++axis) {
      const Text name = coordinate(level, cell, axis);
      arguments.item(", ", "$0", {name});
      owned.item(" & ", "owns_$0", {name});
    }
    for (const Node& node : program)
      if (node.op == Op::tap)
        arguments.add(", $0", {tap_value(level, node, cell, tap_offset(node), is_interior ? max_rank : 0)});

    const auto for_each_output = [&](Text& text, const char* pattern) {
      for (const int store : stage(at.stage).stores()) {
        const int track = model_.track_of(at.stage, program.nodes[store]);
        const Pipeline::Place now{pipeline_.version_before(level + 1, track) * pipeline_.patch_size() + index, 0};
        text.item(" ", pattern, {register_name(now), register_name(pipeline_.find(level, track, cell, {})), runs});
      }
    };
    Text before, outputs, after;
    for_each_output(before, "$0 = $1;");
    for_each_output(outputs, "&$0,");
    for_each_output(after, "$0 = $2 ? $0 : $1;");
    code_.line("$0", {before});
    code_.line(is_interior ? "stage$0($1, $2 $3);" : "stage$0($1, $2 $3 & $4);",
               {at.stage, arguments, outputs, owned, runs});
    if (!is_interior) code_.line("$0", {after});
  }

  const TileShape& shape_;
  const StepModel& model_;
  const Pipeline& pipeline_;
  Text& code_;
  List<InstanceWriter*> stages_;
  Text picks_;
  unsigned picked_types_ = 0;
};

}  // namespace streamlib::detail::opencl
