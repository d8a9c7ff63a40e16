#pragma once

#include <streamlib/opencl/emit/arithmetic.hpp>
#include <streamlib/opencl/emit/bins.hpp>
#include <streamlib/opencl/emit/pushes.hpp>
#include <streamlib/opencl/emit/totals.hpp>

namespace streamlib::detail::opencl {

/// The position of an element of an argument, from its coordinates.
STREAMLIB_COLD constexpr Text position_text(int argument, int rank, const Text* coordinates) {
  Text text;
  for (int axis = first_axis(rank); axis < max_rank; ++axis)
    text.item(" + ", "$0 * a$1_$2", {coordinates[axis], argument, axis_names[axis]});
  return text;
}

/// An index, put through an argument's edges.
struct Location {
  Text coordinates[max_rank];
  Text is_allowed;  ///< Empty if no axis can fault.
  Text is_inside;   ///< Empty if every axis redirects.

  STREAMLIB_COLD constexpr Location(Helpers& helpers, const Parameter& parameter, int argument, const Text* index,
                                    bool is_wide) {
    for (int axis = first_axis(parameter.rank); axis < max_rank; ++axis) {
      const Edge edge = parameter.edges[axis];
      const Text extent("a$0_n$1", {argument, axis_names[axis]});
      if (redirects(edge)) {
        coordinates[axis] = helpers.redirected(edge, is_wide, index[axis], extent);
        continue;
      }
      coordinates[axis].add("$0", {index[axis]});
      const Text test("($0)$1 < ($0)$2", {is_wide ? "ulong" : "Count", index[axis], extent});
      is_inside.item(" && ", "$0", {test});
      if (edge == Edge::fault) is_allowed.item(" && ", "$0", {test});
    }
  }
  constexpr ~Location() {  // In constant evaluation nvcc does not destroy a member that is an array.
    for (Text& coordinate : coordinates) coordinate = {};
  }
};

/// Calls `visit(type, name, address)` for each variable that an instance collects in. Its caller holds them.
STREAMLIB_COLD constexpr void for_each_collector(const Program& program, const auto& visit) {
  for (const int id : find_totals(program)) {
    const Text name("part$0_$1", {program.nodes[id].argument, program.nodes[id].field});
    visit(stored_name(program.nodes[id].type), name, Text("&$0", {name}));
  }
  for (int i = 0; i < program.parameter_count; ++i) {
    if (program.parameters[i].role == Role::append)
      for_each_push_variable(program, i, [&](Piece type, Piece name) { visit(type, name, Text("$0 + k", {name})); });
    if (!has_private_bins(program, i)) continue;
    const Text name("bins$0", {i});
    visit(Text("local $0", {detail::name_of(program.nodes[first_use(program, Op::scatter, i)].type)}), name, name);
  }
}

/// Writes one instance of a kernel as an OpenCL C function. Its caller loads the taps, so that it can load those of
/// many instances at once, or keep them in registers from step to step. The parameters are, in order:
/// `bindings()`, the coordinates, the taps, and then, in a tile, a pointer for each stored leaf and `owned`, or else
/// pointers to what it collects in.
class InstanceWriter {
 public:
  /// In a tile, an instance may repeat a neighbour's work. Only one that is `owned` scatters and reports.
  STREAMLIB_COLD constexpr InstanceWriter(Piece name, const Program& program, int rank, bool is_in_tile,
                                          Helpers& helpers)
      : name_("$0", {name}), program_(program), rank_(rank), is_in_tile_(is_in_tile), helpers_(helpers) {
    for (const Node& node : program) can_fault_ = can_fault_ || node.may_fault;
    code_.reserve(40 * program.size);
    code_.line("{");
    if (can_fault_ && program.traits.has_loops) code_.line("bool has_faulted = false;");
    if (is_in_tile && uses(program, Role::reduction)) {
      const List<bool> is_needed = needed_without_reductions(program);
      for (int id = 0; id < program.size; ++id)
        if (is_needed.at[id]) write(id, program.nodes[id]);
    } else {
      for (int id = 0; id < program.size; ++id) write(id, program.nodes[id]);
    }
    code_.line("}");
  }

  constexpr const List<Binding>& bindings() const { return bindings_; }

  /// The first store to each leaf, in the order of their pointers.
  constexpr const List<int>& stores() const { return stores_; }

  /// The function is these two in a row. They stay apart since constant evaluation is slow to copy a long text.
  constexpr const Text& body() const { return code_; }
  STREAMLIB_COLD constexpr Text head() const {
    Text list;
    for (const Binding& binding : bindings_) list.item(", ", "$0 $1", {type_text(program_, binding), name_of(binding)});
    for (int axis = first_axis(rank_); axis < max_rank; ++axis) list.item(", ", "Offset $0", {axis_names[axis]});
    for (int id = 0; id < program_.size; ++id)
      if (program_.nodes[id].op == Op::tap) list.add(", $0 v$1", {type_name(id), id});
    for (const int id : stores_)
      list.add(", $0* out$1_$2", {type_name(id), program_.nodes[id].argument, program_.nodes[id].field});
    if (!is_in_tile_)
      for_each_collector(program_, [&](Piece type, Piece name, Piece) { list.add(", $0* $1", {type, name}); });
    return Text("$0__attribute__((always_inline))\nvoid $1($2$3) ",
                {tables_, name_, list, is_in_tile_ ? ", bool owned" : ""});
  }

 private:
  constexpr const char* type_name(int id) const { return detail::name_of(program_.nodes[id].type); }

  STREAMLIB_COLD constexpr Text use(const Binding& binding) {
    add_once(bindings_, binding);
    return name_of(binding);
  }
  STREAMLIB_COLD constexpr void use_axes(Binding::What what, int argument, int rank) {
    for (int axis = first_axis(rank); axis < max_rank; ++axis) add_once(bindings_, {what, argument, axis});
  }
  constexpr void define(int id, Piece expression) { code_.line("const $0 v$1 = $2;", {type_name(id), id, expression}); }

  STREAMLIB_COLD constexpr void write(int id, const Node& node) {
    if (node.op > Op::print) return write_structure(id, node);
    switch (node.op) {
      case Op::value:
        return define(id, use({Binding::value, node.argument, node.field, node.type}));
      case Op::index:
        return define(id, axis_names[node.variant]);
      case Op::step:
        return define(id, use({Binding::step, 0, 0, Type::i32}));
      case Op::extent:
        return define(id, use({Binding::extent, node.argument, node.variant}));
      case Op::check_index: {
        const Text test("($0)v$1 < $2", {unsigned_name(node.type), node.in[0], node.immediate});
        check(id, test, Text("0, 0, 0, v$0", {node.in[0]}), Text("1, 1, 1, $0", {node.immediate}));
        return define(id, Text("$0 ? v$1 : 0", {test, node.in[0]}));
      }
      case Op::lookup:
        return write_lookup(id, node);
      case Op::tap:
      case Op::gather:
      case Op::scatter:
        return node.op != Op::tap || node.may_fault ? write_access(id, node) : void();
      case Op::store:
        return write_store(id, node);
      case Op::push:
        return continues(node) ? void() : write_push(code_, program_, id, helpers_, bindings_);
      case Op::combine:
        return code_.line("*part$0_$1 = $2(*part$0_$1, v$3);",
                          {node.argument, node.field,
                           fold_function(helpers_, program_.parameters[node.argument].fold, node.type), node.in[0]});
      case Op::print:
        if (continues(node)) return;
        if (uses(program_, Role::append)) add_once(bindings_, Binding::of(Extra::is_rerun));
        code_.line(uses(program_, Role::append) ? "if (!is_rerun) $0;" : "$0;", {print_call(program_, id)});
        return;
      default:
        if (node.may_fault) return write_division(id, node);
        return define(id, arithmetic(program_, node));
    }
  }

  STREAMLIB_COLD constexpr void check(int id, Piece is_good, Piece index, Piece extents) {
    if (trial_ >= 0) return code_.line("is_void$0 |= !($1);", {trial_, is_good});
    helpers_.use_report();
    code_.line("if ($0!($1)) {", {is_in_tile_ ? "owned && " : "", is_good});
    code_.line("report($0, $1, $2, (long4)($3), (long4)($4));",
               {use({Binding::fault_record}), use({Binding::fault_tag, 0, 0, Type::i32}), id, index, extents});
    if (program_.traits.has_loops) code_.line("has_faulted = true;");
    code_.line("}");
  }

  STREAMLIB_COLD constexpr void write_division(int id, const Node& node) {
    const Pieces pieces{node.in[0], node.in[1], type_name(id), unsigned_name(node.type)};
    check(id, Text("v$1 != 0", pieces), "0", "0");
    // The least integer divided by -1 overflows, which traps on some devices.
    if (!is_signed_integer(node.type))
      define(id, Text(node.op == Op::divide ? "v$1 == 0 ? 0 : v$0 / v$1" : "v$1 == 0 ? 0 : v$0 % v$1", pieces));
    else if (node.op == Op::divide)
      define(id, Text("($3)v$1 + 1 <= 1 ? as_$2(($3)v$0 * ($3)v$1) : v$0 / v$1", pieces));
    else
      define(id, Text("v$0 % (($3)v$1 + 1 <= 1 ? 1 : v$1)", pieces));
  }

  STREAMLIB_COLD constexpr void write_lookup(int id, const Node& node) {
    const Text name("$0_table$1_$2", {name_, node.immediate, type_name(id)});
    const bool holds_bits = size_of(node.type) >= 4;  // Not every number has a literal that may initialise a constant.
    if (helpers_.define(name) != nullptr) {
      const std::uint64_t* words = program_.pool + node.immediate;
      tables_.add("constant $0 $1[] = {", {holds_bits ? unsigned_name(node.type) : stored_name(node.type), name});
      for (std::uint64_t i = 0; i < words[0]; ++i)
        tables_.add(i % 8 == 0 ? "\n  $0," : " $0,",
                    {(holds_bits ? bits_text : literal_text)(node.type, words[i + 1])});
      tables_.add("\n};\n\n");
    }
    define(id, Text(holds_bits ? "as_$2($0[v$1])" : "$0[v$1]", {name, node.in[0], type_name(id)}));
  }

  STREAMLIB_COLD constexpr void write_store(int id, const Node& node) {
    if (is_in_tile_) {
      bool is_new = true;
      for (const int known : stores_) is_new = is_new && static_cast<const Instruction&>(program_.nodes[known]) != node;
      if (is_new) stores_.push(id);
      return code_.line("*out$0_$1 = v$2;", {node.argument, node.field, node.in[0]});
    }
    const Text own[]{"w", "z", "y", "x"};
    code_.line("$0 = v$1;", {element(node, rank_, own), node.in[0]});
  }

  STREAMLIB_COLD constexpr Text element(const Node& node, int rank, const Text* coordinates) {
    const Text buffer = use({Binding::buffer, node.argument});
    use_axes(Binding::stride, node.argument, rank);
    return leaf_at(buffer, program_.parameters[node.argument], position_text(node.argument, rank, coordinates),
                   node.type, node.field);
  }

  STREAMLIB_COLD constexpr void write_access(int id, const Node& node) {
    const Parameter& parameter = program_.parameters[node.argument];
    const int first = first_axis(parameter.rank);
    Text index[max_rank], indices, extents;
    for (int axis = 0; axis < max_rank; ++axis) {
      if (axis < first)
        index[axis].add("0");
      else if (node.op == Op::tap)
        index[axis] = shifted(axis_names[axis], tap_offset(node)[axis]);
      else
        index[axis].add("v$0", {node.in[axis - first]});
      indices.item(", ", "$0", {index[axis]});
      extents.item(", ", axis < first ? "1" : "a$0_n$1", {node.argument, axis_names[axis]});
    }
    if (is_known_inside(node)) return define(id, element(node, parameter.rank, index));
    use_axes(Binding::extent, node.argument, parameter.rank);
    const Location at(helpers_, parameter, node.argument, index,
                      node.count > 0 && program_.nodes[node.in[0]].type == Type::i64);
    if (node.may_fault) check(id, at.is_allowed, indices, extents);
    if (node.op == Op::tap) return;

    const Text leaf = element(node, parameter.rank, at.coordinates);
    Text condition("$0", {at.is_inside});
    if (is_in_tile_ && node.op == Op::scatter) condition.item(" && ", "owned");
    if (node.op == Op::gather) return define(id, Text(condition.empty() ? "$1" : "$0 ? $1 : 0", {condition, leaf}));

    const auto update = static_cast<Update>(node.variant);
    Text values;
    for (int i = parameter.rank; i < node.count; ++i) values.item(", ", "v$0", {node.in[i]});
    Text effect("$0 = $1", {leaf, values});
    if (!is_in_tile_ && has_private_bins(program_, node.argument)) {
      const int size = size_of(node.type);
      Text position = position_text(node.argument, parameter.rank, at.coordinates);
      if (parameter.scalar == Type::none)
        position = Text("(long)($0) * $1 + $2", {position, parameter.element_size / size, node.field / size});
      effect = Text("$0((global $1*)a$2, $3, $4, bins$2, $5)",
                    {bins_function(helpers_, program_, node), type_name(id), node.argument, position, values,
                     use(Binding::of(Extra::spread, node.argument))});
    } else if (update != Update::store) {
      effect = Text("$0(&$1, $2)", {helpers_.atomic(update, node.type), leaf, values});
    }
    if (is_result_used(program_, id))
      define(id, Text(condition.empty() ? "$1" : "$0 ? $1 : 0", {condition, effect}));
    else
      code_.line(condition.empty() ? "$1;" : "if ($0) $1;", {condition, effect});
  }

  /// Calls `visit` with each node of this operation in the run that starts at `from`.
  constexpr void for_run(int from, int direction, Op op, const auto& visit) const {
    for (int id = from; id < program_.size && program_.nodes[id].op == op; id += direction)
      visit(id, program_.nodes[id]);
  }

  /// Whether the first arm of a branch is the unchecked form of a loop that has no effects, and that walks along an
  /// array and so ends soon even after a fault. It then runs on trial, with no branch in it, so that the driver unrolls
  /// it and has several loads under way. If a check fails, the second arm does it all again.
  STREAMLIB_COLD constexpr bool runs_on_trial(int begin, int middle) const {
    if (!can_fault_ || program_.nodes[begin].variant == 0) return false;
    bool is_in_loop = false, walks = false;
    for (int id = begin + 1; id < middle; ++id) {
      if (kind_of(program_.nodes[id].op) == Kind::effect) return false;
      is_in_loop |= program_.nodes[id].op == Op::begin_loop;
      walks |= is_in_loop && is_known_inside(program_.nodes[id]);
    }
    return walks;
  }

  STREAMLIB_COLD constexpr void write_structure(int id, const Node& node) {
    const auto hand_out = [&](int end, int arm) {
      for_run(end + 1, 1, Op::phi,
              [&](int phi, const Node& choice) { code_.line("v$0 = v$1;", {phi, choice.in[arm]}); });
    };
    if (node.op == Op::begin_if) {
      const int middle = program_.closer(id), end = program_.closer(middle);
      for_run(end + 1, 1, Op::phi, [&](int phi, const Node&) { code_.line("$0 v$1;", {type_name(phi), phi}); });
      if (runs_on_trial(id, middle)) {
        trial_ = id;
        code_.line("bool is_void$0 = !v$1 || has_faulted;", {id, node.in[0]});
        return code_.line("if (!is_void$0) {", {id});
      }
      code_.line(middle == id + 1 && !has_phis(end) ? "if (!v$0) {" : "if (v$0) {", {node.in[0]});
    } else if (node.op == Op::begin_else) {
      const int end = program_.closer(id);
      hand_out(end, 1);
      if (trial_ >= 0 && program_.closer(trial_) == id) {
        code_.line("}");
        code_.line("if (is_void$0) {", {trial_});
        trial_ = -1;
      } else if (has_phis(end) || (end != id + 1 && program_.nodes[id - 1].op != Op::begin_if)) {
        code_.line("} else {");
      }
    } else if (node.op == Op::end_if) {
      hand_out(id, 2);
      code_.line("}");
    } else if (node.op == Op::begin_loop) {
      for_run(id + 1, 1, Op::carry, [&](int carry, const Node& first) {
        code_.line("$0 v$1 = v$2;", {type_name(carry), carry, first.in[0]});
      });
      code_.line("for (;;) {");
    } else if (node.op == Op::loop_while) {
      code_.line(can_fault_ && trial_ < 0 ? "if (!v$0 || has_faulted) break;" : "if (!v$0) break;", {node.in[0]});
    } else if (node.op == Op::next || node.op == Op::result) {
      define(id, Text("v$0", {node.in[node.count - 1]}));  // Copies, since carries may trade values.
    } else if (node.op == Op::end_loop) {
      for_run(id - 1, -1, Op::next,
              [&](int next, const Node& update) { code_.line("v$0 = v$1;", {update.in[0], next}); });
      code_.line("}");
    }
  }

  constexpr bool has_phis(int end) const { return end + 1 < program_.size && program_.nodes[end + 1].op == Op::phi; }

  Text name_;
  const Program& program_;
  int rank_;
  bool is_in_tile_;
  Helpers& helpers_;
  bool can_fault_ = false;
  int trial_ = -1;  // The branch whose first arm is being written, if that runs on trial.
  List<Binding> bindings_;
  List<int> stores_;
  Text tables_, code_;
};

}  // namespace streamlib::detail::opencl
