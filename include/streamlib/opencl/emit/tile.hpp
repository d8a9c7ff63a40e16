#pragma once

#include <streamlib/opencl/emit/tile_levels.hpp>
#include <streamlib/plan/exchange.hpp>

namespace streamlib::detail::opencl {

/// Writes the kernel that runs several steps in one pass over memory. It is straight-line code on scalars, which
/// every driver keeps in registers.
class TileWriter {
 public:
  STREAMLIB_COLD TileWriter(const TileShape& shape, const Pass& pass)
      : shape_(shape),
        model_(shape.model),
        plan_(shape.plan),
        pipeline_(model_, plan_),
        exchange_(pipeline_, product(plan_.items)),
        levels_(shape, pipeline_, helpers_, code_) {
    code_.line("{");
    declare_parameters(pass);
    place_patch();
    for (int buffer = 0; buffer < shape.buffers.size; ++buffer)
      if (shape.buffers.at[buffer].twin == buffer) place_buffer(buffer);
    levels_.declare_domains();
    declare_registers();
    plan_.streams ? slide() : stand();
    code_.line("}");
  }

  STREAMLIB_COLD Text source() const {
    Traits traits = model_.stages.at[0].program->traits;
    for (int stage = 0; stage < model_.stages.size; ++stage) {
      traits.uses_double |= model_.stages.at[stage].program->traits.uses_double;
      traits.uses_wide_atomics |= model_.stages.at[stage].program->traits.uses_wide_atomics;
    }
    return Text("$0$1kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\nvoid tile($2) $3",
                {helpers_.preamble(traits), levels_.functions(), parameters_, code_});
  }

 private:
  int first() const { return first_axis(model_.rank); }
  STREAMLIB_COLD void declare(const char* pattern, Pieces pieces) {
    parameters_.item(",\n          ", pattern, pieces);
  }

  STREAMLIB_COLD void declare_parameters(const Pass& pass) {
    for (int buffer = 0; buffer < shape_.buffers.size; ++buffer) {
      if (!shape_.exists(buffer)) continue;
      // With `restrict`, NVIDIA's compiler moves the early loads past barriers, to just before their use.
      declare("global uchar* b$0, long b$0_start", {buffer});
      code_.line("b$0 += b$0_start * $1;", {buffer, model_.fields.at[buffer / 2].element_size});
    }
    for (int stage = 0; stage < model_.stages.size; ++stage) {
      const Program& program = *model_.stages.at[stage].program;
      for (const Binding& binding : shape_.sweeps[stage]->bindings) {
        if (!shape_.passes(stage, binding)) continue;
        declare("$0 s$1_$2", {type_text(program, binding), stage, name_of(binding)});
        if (binding.what != Binding::start) continue;
        const Parameter& parameter = program.parameters[binding.argument];
        code_.line("s$0_a$1 += s$0_a$1_start * $2;",
                   {stage, binding.argument, parameter.scalar != Type::none ? 1 : parameter.element_size});
      }
      for (const Binding& binding : levels_.stage(stage).bindings()) {
        if (binding.what != Binding::value || !program.parameters[binding.argument].is_on_device) continue;
        const Text leaf = leaf_at(Text("s$0_a$1", {stage, binding.argument}), program.parameters[binding.argument], "0",
                                  binding.type, binding.detail);
        code_.line("const $0 s$1_$2 = $3;", {stored_name(binding.type), stage, name_of(binding), leaf});
      }
    }
    for_each_offset(shape_, pass, [&](const char* pattern, int number, int axis, std::int64_t) {
      declare("Offset $0", {Text(pattern, {number, axis_names[axis]})});
    });
  }

  /// Declares a coordinate, as the kernels see it, and whether it is the tile's own.
  STREAMLIB_COLD void declare_coordinate(int axis, Piece suffix, const Text& place, const Text& seen) {
    const Pieces names{axis_names[axis], suffix, place};
    code_.line("const Offset $0$1 = $2;", {axis_names[axis], suffix, seen});
    code_.line("const bool owns_$0$1 = $2 >= own_begin_$0 & $2 < own_end_$0;", names);
  }

  STREAMLIB_COLD Text wrapped(int axis, const Text& place) {
    if (model_.periods[axis] == 0) return Text("$0", {place});
    return helpers_.redirected(Edge::wrap, false, place, Text("period_$0", {axis_names[axis]}));
  }

  /// The coordinate of the plane that lies `lag` behind this round's. On an axis that wraps, each has a counter.
  STREAMLIB_COLD void declare_plane(Piece suffix, int lag) {
    const Text place = shifted("plane", -lag), counter("plane$0", {lag + lead_});
    declare_coordinate(first(), suffix, place, model_.periods[first()] == 0 ? place : counter);
  }

  STREAMLIB_COLD void place_patch() {
    code_.line("const int item = get_local_id(0);");
    code_.line("Count tile = get_group_id(0);");
    code_.line(plan_.streams ? "bool is_interior = steps == $0;" : "bool is_interior = true;", {plan_.depth});
    const Axes item_strides = dense_strides(plan_.items);
    for (int axis = last_axis; axis >= first(); --axis) {
      const Pieces sizes{axis_names[axis], item_strides[axis], plan_.items[axis], plan_.patch[axis],
                         plan_.items[axis] * plan_.patch[axis]};
      // The last tiles come first: those at an edge are the slowest, and should not be left to finish alone.
      code_.line("const Offset nth_$0 = (tile + tiles_$0 - 1) % tiles_$0, start_$0 = origin_$0 + nth_$0 * size_$0;",
                 sizes);
      if (axis > first()) code_.line("tile /= tiles_$0;", sizes);
      code_.line("const Offset own_begin_$0 = nth_$0 == 0 ? begin_$0 : start_$0;", sizes);
      code_.line("const Offset own_end_$0 = nth_$0 == tiles_$0 - 1 ? end_$0 : start_$0 + size_$0;", sizes);
      code_.line("const Offset tile_$0 = start_$0 - margin_$0;", sizes);
      if (shape_.slides_along(axis)) continue;
      if (shape_.has_edges(axis))
        code_.line("is_interior &= tile_$0 >= interior_begin_$0 & tile_$0 + $4 <= interior_end_$0;", sizes);
      code_.line("const Offset patch_$0 = tile_$0 + (uint)item / $1 % $2 * $3;", sizes);
      for (int i = 0; i < plan_.patch[axis]; ++i) {
        const Text place = shifted(Text("patch_$0", sizes), i);
        declare_coordinate(axis, i, place, wrapped(axis, place));
      }
    }
  }

  /// Finds each vector of the patch in a buffer. One that lies outside gets a place inside: no cell that matters
  /// depends on what is loaded there, and it is not stored.
  STREAMLIB_COLD void place_buffer(int buffer) {
    const TileBuffer& described = shape_.buffers.at[buffer];
    for (int index = 0; index < pipeline_.patch_size(); index += described.width) {
      Text position, is_kept;
      for (int axis = first(); axis < max_rank; ++axis) {
        if (shape_.slides_along(axis)) continue;
        const Pieces names{axis_names[axis], pipeline_.cell(index)[axis], buffer,
                           axis == last_axis ? described.width : 1};
        position.item(" + ", "clamp($0$1, b$2_begin_$0, b$2_end_$0 - $3)", names);
        if (axis != last_axis || described.has_unit_stride == 0) position.add(" * b$2_$0", names);
        is_kept.item(" & ", "owns_$0$1 & ($0$1 >= b$2_begin_$0) & ($0$1 < b$2_end_$0)", names);
      }
      code_.line("const Offset b$0_at$1 = $2;", {buffer, index, position});
      code_.line("const bool b$0_keeps$1 = $2;", {buffer, index, is_kept});
    }
  }

  STREAMLIB_COLD void declare_registers() {
    for (int i = 0; i < pipeline_.holdings.size; ++i) {
      Text names;
      for (int age = pipeline_.holdings.at[i].first_age; age <= pipeline_.holdings.at[i].last_age; ++age)
        names.item(", ", "$0 = 0", {register_name({i, age})});
      code_.line("$0 $1;", {detail::name_of(pipeline_.type_of(i)), names});
    }
    if (exchange_.parcels.size == 0) return;
    code_.line("local uint4 exchange[$0];", {plan_.exchange_buffers * exchange_.buffer_bytes / 16});
    code_.line("int side = 0;");
  }

  STREAMLIB_COLD bool needs_margin(int track) const {
    bool is_needed = !plan_.streams || pipeline_.levels.size > 1;
    for (const Read& read : model_.reads) is_needed |= read.track == track && read.offset != Axes{};
    return is_needed;
  }

  /// Loads the first version of a track, or stores the last.
  STREAMLIB_COLD void transfer(int track, bool is_store) {
    const Track& leaf = model_.tracks.at[track];
    const int buffer = 2 * leaf.field + (is_store ? 1 : 0),
              version = is_store ? pipeline_.version_before(pipeline_.levels.size, track) : track;
    const int twin = shape_.buffers.at[buffer].twin, width = shape_.buffers.at[buffer].width;
    const Pieces plane{axis_names[first()], twin};
    code_.line("{");
    if (plan_.streams) {
      declare_plane("", pipeline_.versions.at[version].lag);
      code_.line(is_store ? "const long row = (long)$0 * b$1_$0;"
                          : "const long row = (long)clamp($0, b$1_begin_$0, b$1_end_$0 - 1) * b$1_$0;",
                 plane);
      if (is_store || !needs_margin(track))
        code_.line("const bool keeps_row = owns_$0 & ($0 >= b$1_begin_$0) & ($0 < b$1_end_$0);", plane);
    }
    const Text type(width == 1 ? "$0" : "$0$1", {stored_name(leaf.type), width});
    for (int index = 0; index < pipeline_.patch_size(); index += width) {
      const Text memory("*(global $0*)(b$1 + $2 * $5 + (long)b$3_at$4 * $5 + $6)",
                        {type, buffer, plan_.streams ? "row" : "0", twin, index,
                         model_.fields.at[leaf.field].element_size, leaf.offset});
      const int holding = version * pipeline_.patch_size() + index;
      Text cells;
      for (int i = 0; i < width; ++i)
        cells.item(", ",
                   is_store     ? "$0"
                   : width == 1 ? "$0 = loaded$1"
                                : "$0 = loaded$1.s$2",
                   {register_name({holding + i, 0}), index, std::string_view(&"0123456789abcdef"[i], 1)});
      if (is_store) {
        code_.line("if ($0b$1_keeps$2) $3 = ($4)($5);",
                   {plan_.streams ? "keeps_row & " : "", twin, index, memory, type, cells});
      } else {
        code_.line(
            needs_margin(track) ? "const $0 loaded$1 = $2;" : "const $0 loaded$1 = (keeps_row & b$3_keeps$1) ? $2 : 0;",
            {type, index, memory, twin});
        code_.line("$0;", {cells});
      }
    }
    code_.line("}");
  }
  STREAMLIB_COLD void transfer_all(bool is_store) {
    for (int track = 0; track < model_.tracks.size; ++track)
      if (!is_store || model_.tracks.at[track].changes) transfer(track, is_store);
  }

  /// Work-items trade the cells at the borders of their patches. Two buffers used in turn need only one barrier.
  STREAMLIB_COLD void exchange(int phase) {
    const auto type = [&](const Exchange::Parcel& parcel) {
      return Text(parcel.count == 1 ? "$0" : "$0$1", {stored_name(parcel.type), parcel.count});
    };
    const auto place = [&](const Exchange::Parcel& parcel, std::int64_t distance) {
      return Text("((local $0*)(exchange + side + $1))[$2]",
                  {type(parcel), parcel.offset / 16, shifted("item", distance)});
    };
    bool has_any = false;
    for (const Exchange::Parcel& parcel : exchange_.parcels) {
      if (parcel.phase != phase) continue;
      if (!has_any)
        code_.line(plan_.exchange_buffers == 1 ? "barrier(CLK_LOCAL_MEM_FENCE);" : "side = $0 - side;",
                   {exchange_.buffer_bytes / 16});
      has_any = true;
      Text cells;
      for (int i = 0; i < parcel.count; ++i) cells.item(", ", "$0", {register_name(parcel.cells[i])});
      code_.line("$0 = ($1)($2);", {place(parcel, 0), type(parcel), cells});
    }
    if (has_any) code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    for (const Exchange::Delivery& delivery : exchange_.deliveries) {
      const Exchange::Parcel& parcel = exchange_.parcels.at[delivery.parcel];
      if (parcel.phase != phase) continue;
      Text cells;
      for (int i = 0; i < parcel.count; ++i)
        cells.add(parcel.count == 1 ? " $0 = got;" : " $0 = got.s$1;",
                  {register_name({delivery.holdings[i], parcel.cells[i].age}), i});
      code_.line("{ const $0 got = $1;$2 }", {type(parcel), place(parcel, delivery.distance), cells});
    }
  }

  /// Ends code in which work-items may part ways, before a branch that leads to barriers. PoCL copies such a branch
  /// into each of the ways, and then sends all work-items the way of the first.
  STREAMLIB_COLD void rejoin() {
    if (exchange_.parcels.size == 0) return;
    code_.line("#ifdef POCL_DEVICE_ADDRESS_BITS");
    code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    code_.line("#endif");
  }

  STREAMLIB_COLD void run_phases(bool is_interior) {
    for (int phase = 0; phase < pipeline_.phases; ++phase) {
      exchange(phase);
      for (int level = 0; level < pipeline_.levels.size; ++level)
        if (pipeline_.levels.at[level].phase == phase) levels_.write(level, is_interior);
    }
  }

  /// Rounds come several in a row, so that values age by changing their names, not their registers.
  STREAMLIB_COLD void slide_rounds(bool is_interior) {
    code_.line("#pragma unroll");
    code_.line("for (int round = 0; round < $0; ++round) {", {plan_.unroll});
    code_.line("const Offset plane = from + round;");
    transfer_all(false);
    for (int level = 0; level < pipeline_.levels.size; ++level) declare_plane(level, pipeline_.levels.at[level].lag);
    run_phases(is_interior);
    transfer_all(true);
    rejoin();
    for (int i = 0; i <= lead_ + lag_ && model_.periods[first()] != 0; ++i)
      code_.line("plane$0 = plane$0 + 1 == period_$1 ? 0 : plane$0 + 1;", {i, axis_names[first()]});
    for (int i = 0; i < pipeline_.holdings.size; ++i)
      for (int age = pipeline_.holdings.at[i].last_age; age > pipeline_.holdings.at[i].first_age; --age)
        code_.line("$0 = $1;", {register_name({i, age}), register_name({i, age - 1})});
    code_.line("}");
  }

  STREAMLIB_COLD void slide() {
    for (const Pipeline::Version& version : pipeline_.versions)
      lead_ = most(lead_, -version.lag), lag_ = most(lag_, version.lag);
    for (const Pipeline::Level& level : pipeline_.levels) lag_ = most(lag_, level.lag);
    const Pieces numbers{axis_names[first()], lead_, lag_, plan_.unroll};
    for (int i = 0; i <= lead_ + lag_ && model_.periods[first()] != 0; ++i)
      code_.line("Offset plane$0 = $1;", {i, wrapped(first(), shifted(Text("tile_$0", numbers), -i))});
    if (shape_.has_edges(first()))  // Rounds that only fill or drain the pipeline may compute anything.
      code_.line("is_interior &= tile_$0 >= interior_begin_$0 & own_end_$0 + $1 <= interior_end_$0;",
                 {axis_names[first()], plan_.margin.above[first()]});
    rejoin();
    for (const bool is_interior : {true, false}) {
      code_.line(is_interior ? "if (is_interior) {" : "} else {");
      code_.line("#pragma unroll 1");
      code_.line("for (Offset from = tile_$0 - $1; from < own_end_$0 + $2; from += $3) {", numbers);
      slide_rounds(is_interior);
      code_.line("}");
    }
    code_.line("}");
  }

  STREAMLIB_COLD void stand() {
    transfer_all(false);
    const int cells = pipeline_.patch_size();
    rejoin();
    for (const bool is_interior : {true, false}) {
      code_.line(is_interior ? "if (is_interior) {" : "} else {");
      code_.line("#ifndef __AMDGCN__");  // Its compiler unrolls no loop of unknown length around a barrier, and warns.
      code_.line("#pragma unroll $0", {plan_.unroll});
      code_.line("#endif");
      code_.line("for (int round = 0; round < steps; ++round) {");
      run_phases(is_interior);
      rejoin();
      for (int track = 0; track < model_.tracks.size; ++track)
        for (int i = 0; i < cells && model_.tracks.at[track].changes; ++i)
          code_.line("$0 = $1;",
                     {register_name({track * cells + i, 0}),
                      register_name({pipeline_.version_before(pipeline_.levels.size, track) * cells + i, 0})});
      code_.line("}");
    }
    code_.line("}");
    transfer_all(true);
  }

  const TileShape& shape_;
  const StepModel& model_;
  const TilePlan& plan_;
  Pipeline pipeline_;
  Exchange exchange_;
  Helpers helpers_;
  Text parameters_, code_;
  LevelWriter levels_;
  std::int64_t lead_ = 0, lag_ = 0;  // Of the earliest load, and of the last level.
};

}  // namespace streamlib::detail::opencl
