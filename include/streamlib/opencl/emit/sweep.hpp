#pragma once

#include <span>
#include <string_view>

#include <streamlib/opencl/emit/instance.hpp>
#include <streamlib/plan/sweep.hpp>

namespace streamlib::detail::opencl {

/// OpenCL promises a kernel 1,024 bytes of arguments. Past that, its scalars come in a buffer of longs.
constexpr bool spills_scalars(int binding_count) { return binding_count > 128; }

constexpr bool is_buffer(const Binding& binding) {
  return binding.what == Binding::buffer || binding.what == Binding::fault_record ||
         (binding.what == Binding::extra && binding.detail <= static_cast<int>(Extra::links));
}

/// Writes the kernel that runs one launch: each work-item runs a few instances.
class SweepWriter {
 public:
  STREAMLIB_COLD constexpr SweepWriter(const Program& program, int rank)
      : program_(program),
        rank_(rank),
        unroll_(sweep_unroll(program)),
        instance_("instance", program, rank, false, helpers_) {
    code_.line("{");
    bind_arguments();
    if (collects(program)) {
      collect_tiles();
    } else {
      code_.line("Count tile = $0 + get_group_id(0);", {grid(first_group, last_axis)});
      find_coordinates();
      run_instances();
    }
    code_.line("}");
  }

  constexpr const List<Binding>& bindings() const { return bindings_; }

  STREAMLIB_COLD constexpr Text source() const {
    const bool spills = spills_scalars(bindings_.size);
    Text list(spills ? "global const long* scalars" : ""), unpacking;
    for (int i = 0, scalar = 0; i < bindings_.size; ++i) {
      const Binding& binding = bindings_.at[i];
      if (spills && !is_buffer(binding))
        unpacking.add("\n  $0 $1 = *(global const $0*)(scalars + $2);",
                      {type_text(program_, binding), name_of(binding), scalar++});
      else
        list.item(is_buffer(binding) || i % 6 == 0 ? ",\n           " : ", ", "$0 $1",
                  {type_text(program_, binding), name_of(binding)});
    }
    return Text("$0$1$2\nkernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\nvoid sweep($3) {$4$5",
                {helpers_.preamble(program_.traits), instance_.head(), instance_.body(), list, unpacking,
                 code_.view().substr(1)});
  }

 private:
  // Templates come first: Clang cannot evaluate one that is defined after its caller.
  constexpr void for_each_tap(const auto& visit) const {
    for (int id = 0; id < program_.size; ++id)
      if (program_.nodes[id].op == Op::tap) visit(id, program_.nodes[id]);
  }

  STREAMLIB_COLD constexpr void call(const auto& tap_value) {
    Text list;
    for (const Binding& binding : instance_.bindings()) list.item(", ", "$0", {name_of(binding)});
    for (int axis = first_axis(rank_); axis < max_rank; ++axis) list.item(", ", axis_names[axis]);
    for_each_tap([&](int id, const Node& node) { list.add(", $0", {tap_value(id, node)}); });
    for_each_collector(program_, [&](Piece, Piece, Piece address) { list.add(", $0", {address}); });
    code_.line("instance($0);", {list});
  }

  constexpr Text grid(GridNumber number, int axis) {
    const Binding binding{Binding::grid, number, axis};
    add_once(bindings_, binding);
    return name_of(binding);
  }

  STREAMLIB_COLD constexpr void bind_arguments() {
    for (int i = 0; i < program_.parameter_count; ++i) {
      const Parameter& parameter = program_.parameters[i];
      const bool is_array = parameter.is_used && (is_elementwise(parameter.role) || parameter.rank > 0);
      if (!parameter.is_on_device && (!parameter.is_used || parameter.role == Role::value)) continue;
      bindings_.push({Binding::buffer, i});
      bindings_.push({Binding::start, i, 0, Type::i64});
      code_.line(parameter.scalar != Type::none ? "a$0 += a$0_start;" : "a$0 += a$0_start * $1;",
                 {i, parameter.element_size});
      if (!is_array) continue;
      for (int axis = first_axis(parameter.rank > 0 ? parameter.rank : rank_); axis < max_rank; ++axis)
        bindings_.push({Binding::stride, i, axis});
      code_.line("if (UNIT_STRIDE) a$0_x = 1;", {i});
      if (packs_)
        code_.line("if (UNIT_STRIDE == 2) a$0 = (global $1*)((size_t)a$0 / 16 * 16);  // Says that it is aligned.",
                   {i, pointee_name(parameter)});
    }
    for (const Binding& binding : instance_.bindings()) {
      if (binding.what != Binding::value || !program_.parameters[binding.argument].is_on_device) {
        add_once(bindings_, binding);
        continue;
      }
      const Text leaf = leaf_at(Text("a$0", {binding.argument}), program_.parameters[binding.argument], "0",
                                binding.type, binding.detail);
      code_.line("const $0 $1 = $2;", {stored_name(binding.type), name_of(binding), leaf});
    }
  }

  /// A work-group that collects runs several tiles in a row.
  STREAMLIB_COLD constexpr void collect_tiles() {
    const TotalsWriter totals(program_, helpers_);
    const PushesWriter pushes(program_, unroll_, helpers_);
    const BinsWriter bins(program_, helpers_);
    totals.begin_group(code_), pushes.begin_group(code_), bins.begin_group(code_);
    add_once(bindings_, Binding::of(Extra::rounds));
    add_once(bindings_, Binding::of(Extra::tile_count));
    code_.line("const Count first_tile = get_group_id(0) * rounds, last_tile = min(first_tile + rounds, tile_count);");
    code_.line("for (Count next_tile = first_tile; next_tile < last_tile; ++next_tile) {");
    code_.line("Count tile = next_tile;");
    totals.begin_tile(code_), pushes.begin_tile(code_);
    if (uses(program_, Role::append)) {
      run_instances_in_order();
    } else {
      find_coordinates();
      run_instances();
    }
    totals.end_tile(code_), pushes.end_tile(code_, bindings_);
    code_.line("}");
    bins.end_group(code_), pushes.end_group(code_), totals.end_group(code_, bindings_);
  }

  /// A tile is a run of the domain in index order.
  STREAMLIB_COLD constexpr void run_instances_in_order() {
    Text size;
    for (int axis = first_axis(rank_); axis < max_rank; ++axis) {
      code_.line("const Count n$0 = $1 - $2;", {axis_names[axis], grid(domain_end, axis), grid(domain_begin, axis)});
      size.item(" * ", "n$0", {axis_names[axis]});
    }
    code_.line("const Count in_domain = min($1 - tile * (GROUP * $0), (Count)(GROUP * $0));", {unroll_, size});
    code_.line("const Offset first = tile * (GROUP * $0) + get_local_id(0);", {unroll_});
    code_.line("const int left = (int)in_domain - (int)get_local_id(0);");
    if (declare_taps()) {
      if (unroll_ > 1) {
        code_.line("if (in_domain == GROUP * $0) {", {unroll_});
        open_run(true), load_taps(false);
        code_.line("} else {");
      }
      open_run(false), load_taps(false);
      if (unroll_ > 1) code_.line("}");
    }
    open_run(false);
    call([](int id, const Node&) { return Text("tap$0[k]", {id}); });
    code_.line("}");
  }

  /// Opens a loop over the work-item's instances. Unless the tile is whole, it skips those past the domain's end.
  STREAMLIB_COLD constexpr void open_run(bool is_whole) {
    code_.line("#pragma unroll");
    code_.line("for (int k = 0; k < $0; ++k) {", {unroll_});
    if (!is_whole) code_.line("if (k * GROUP >= left) continue;");
    if (rank_ == 1) return code_.line("const Offset x = $0 + first + k * GROUP;", {grid(domain_begin, last_axis)});
    code_.line("Count rest = first + k * GROUP;");
    for (int axis = last_axis; axis >= first_axis(rank_); --axis) {
      code_.line(axis == first_axis(rank_) ? "const Offset $0 = $1 + rest;" : "const Offset $0 = $1 + rest % n$0;",
                 {axis_names[axis], grid(domain_begin, axis)});
      if (axis != first_axis(rank_)) code_.line("rest /= n$0;", {axis_names[axis]});
    }
  }

  /// Makes room for the taps of all the work-item's instances. Returns false if there are none.
  constexpr bool declare_taps() {
    bool has_taps = false;
    for_each_tap([&](int id, const Node& node) {
      has_taps = true;
      code_.line("$0 tap$1[$2];", {detail::name_of(node.type), id, unroll_});
    });
    return has_taps;
  }

  /// The body and the end of a loop that loads them.
  constexpr void load_taps(bool is_inside) {
    for_each_tap([&](int id, const Node& node) { code_.line("tap$0[k] = $1;", {id, tap(node, is_inside)}); });
    code_.line("}");
  }

  /// Finds the work-item's first instance. The coordinate that its instances differ in is called `first`.
  STREAMLIB_COLD constexpr void find_coordinates() {
    code_.line("Count item = get_local_id(0);");
    if (packs_) {
      code_.line("const int apart = UNIT_STRIDE == 2 ? 1 : GROUP;");
      return code_.line(
          "const Offset first = tile * (GROUP * $1) + (UNIT_STRIDE == 2 ? ($0 & -16) + item * $1 : $0 + item);",
          {grid(grid_origin, last_axis), unroll_});
    }
    if (rank_ == 1)
      return code_.line("const Offset first = $0 + tile * (GROUP * $1) + item;",
                        {grid(grid_origin, last_axis), unroll_});
    for (int axis = last_axis; axis >= first_axis(rank_); --axis) {
      const bool is_unrolled = axis == unrolled_axis(rank_), is_outermost = axis == first_axis(rank_);
      const Text shift = grid(grid_shift, axis);
      Text tiles;
      if (!is_outermost) tiles = grid(grid_tiles, axis);
      const Text place(is_outermost ? "(tile << $0) + item" : "(tile % $1 << $0) + (item & ((1 << $0) - 1))",
                       {shift, tiles});
      code_.line(is_unrolled ? "const Offset first = $1 + ($2) * $3;" : "const Offset $0 = $1 + $2;",
                 {axis_names[axis], grid(grid_origin, axis), place, unroll_});
      if (!is_outermost) code_.line("tile /= $1, item >>= $0;", {shift, tiles});
    }
  }

  /// Whether the work-item's instances, from `low` to `high` on the unrolled axis, lie in a box.
  constexpr Text within(GridNumber begin, GridNumber end, Piece low, Piece high) {
    Text test;
    for (int axis = first_axis(rank_); axis < max_rank; ++axis) {
      const bool is_unrolled = axis == unrolled_axis(rank_);
      test.item(" && ", "$0 >= $1 && $2 < $3",
                {is_unrolled ? low : axis_names[axis], grid(begin, axis), is_unrolled ? high : axis_names[axis],
                 grid(end, axis)});
    }
    return test;
  }

  STREAMLIB_COLD constexpr Text tap(const Node& node, bool is_inside) {
    const Parameter& parameter = program_.parameters[node.argument];
    Text index[max_rank];
    for (int axis = first_axis(rank_); axis < max_rank; ++axis)
      index[axis] = shifted(axis_names[axis], tap_offset(node)[axis]);
    const auto load = [&](const Text* at) {
      return leaf_at(Text("a$0", {node.argument}), parameter, position_text(node.argument, rank_, at), node.type,
                     node.field);
    };
    if (is_inside || !minds_edges(node, parameter)) return load(index);
    for (int axis = first_axis(rank_); axis < max_rank; ++axis)
      add_once(bindings_, {Binding::extent, node.argument, axis});
    const Location at(helpers_, parameter, node.argument, index, false);
    return Text(at.is_inside.empty() ? "$1" : "$0 ? $1 : 0", {at.is_inside, load(at.coordinates)});
  }

  /// How far apart a work-item's instances lie, as a factor.
  constexpr const char* apart() const { return packs_ ? " * apart" : rank_ == 1 ? " * GROUP" : ""; }

  constexpr void open_loop(bool is_unrolled) {
    code_.line(is_unrolled ? "#pragma unroll" : "#pragma unroll 1");
    code_.line("for (int k = 0; k < $0; ++k) {", {unroll_});
    code_.line("const Offset $0 = first + k$1;", {axis_names[unrolled_axis(rank_)], apart()});
  }

  STREAMLIB_COLD constexpr void run_instances() {
    bool has_edges = false;
    for_each_tap([&](int, const Node& node) { has_edges |= minds_edges(node, program_.parameters[node.argument]); });
    if (unroll_ > 1) {
      // Away from all edges nothing needs a test, and every load can be under way before the first instance runs.
      const Text last("first + $0$1", {unroll_ - 1, apart()});
      code_.line("if ($0) {",
                 {within(has_edges ? inside_begin : domain_begin, has_edges ? inside_end : domain_end, "first", last)});
      if (declare_taps()) open_loop(true), load_taps(true);
      open_loop(true);
      call([](int id, const Node&) { return Text("tap$0[k]", {id}); });
      code_.line("}");
      code_.line("} else {");
    }
    const char* moving = axis_names[unrolled_axis(rank_)];
    if (unroll_ > 1)
      open_loop(false);
    else
      code_.line("const Offset $0 = first;", {moving});
    code_.line("if ($0) {", {within(domain_begin, domain_end, moving, moving)});
    const bool asks_first = has_edges && unroll_ == 1;
    if (asks_first) code_.line("const bool is_inside = $0;", {within(inside_begin, inside_end, moving, moving)});
    for_each_tap([&](int id, const Node& node) {
      const bool has_choice = asks_first && minds_edges(node, program_.parameters[node.argument]);
      code_.line(has_choice ? "const $0 tap$1 = is_inside ? $3 : $2;" : "const $0 tap$1 = $2;",
                 {detail::name_of(node.type), id, tap(node, false), tap(node, true)});
    });
    call([](int id, const Node&) { return Text("tap$0", {id}); });
    code_.line("}");
    if (unroll_ > 1) code_.line("}"), code_.line("}");
  }

  const Program& program_;
  int rank_;
  int unroll_;
  bool packs_ = unroll_ > 1 && packs_elements(program_, rank_);
  Helpers helpers_;
  InstanceWriter instance_;
  List<Binding> bindings_;
  Text code_;
};

struct Sweep;

/// A sweep kernel as constants.
struct SweepCode {
  std::string_view source;
  std::span<const Binding> bindings;
  int unroll = 1;
  void (*launcher)(const Sweep&) = nullptr;
};

}  // namespace streamlib::detail::opencl
