#pragma once

#include <streamlib/opencl/emit/routines.hpp>
#include <streamlib/plan/code.hpp>

// What stands around a lowered program's statements. `Offset` is int where that is enough, else long.

namespace streamlib::detail::opencl {

/// The bindings that a program uses, in the order of its parameters. An array comes with the place where it starts.
STREAMLIB_COLD constexpr List<Binding> bindings_of(const Program& program) {
  List<Binding> bindings;
  for (const Node& node : program) {
    if (node.op != Op::input && node.op != Op::buffer) continue;
    const Binding* known = bindings.end();
    while (known != bindings.at &&
           (known[-1].field != node.field || known[-1].argument != node.argument || !node.is(known[-1].get<Input>())))
      --known;
    if (known != bindings.at) continue;
    bindings.push(node);
    if (is_array(node)) bindings.push(instruction(Op::input, Type::i64, Input::start, node.argument));
  }
  return bindings;
}

/// A field is not `restrict`: NVIDIA's compiler would move its early loads past barriers, to just before their use.
STREAMLIB_COLD constexpr Text declaration(const Binding& binding) {
  return Text(binding.op == Op::input           ? "$0 $1"
              : binding.is(Input::input_array)  ? "global const $0* RESTRICT $1"
              : binding.is(Input::output_array) ? "global $0* RESTRICT $1"
              : binding.is(Input::result)       ? "$2* $1"
                                                : "global $0* $1",
              {stored_name(binding.type), attribute_name(binding), name_of(binding.type)});
}

/// OpenCL promises a kernel 1,024 bytes of arguments. Past that, a launch's scalars come in a buffer of longs.
constexpr bool spills_scalars(int binding_count) { return binding_count > 128; }

/// The top of a file, with all that the printed code calls.
STREAMLIB_COLD constexpr Text preamble(const Program& program, const Printer& printer) {
  Routines routines;
  for (const int id : printer.callers) routines.define(program.nodes[id], program);
  const Traits& traits = program.traits;
  return Text(
      "$0$1$2#ifndef GROUP  // A launch sets these to suit its device and its arguments.\n"
      "#define GROUP 256\n#define WIDE 1\n#define UNIT_STRIDE 0\n#define RESTRICT\n#endif\n"
      "#if WIDE\ntypedef long Offset;\ntypedef ulong Count;\n#else\ntypedef int Offset;\ntypedef uint "
      "Count;\n#endif\n\n$3",
      {traits.uses_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
       traits.uses_wide_atomics ? "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
                                  "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"
                                : "",
       traits.fast_math ? "" : "#pragma OPENCL FP_CONTRACT OFF\n", routines.text});
}

/// A whole file with one kernel. The nodes before `first` are already `printed`.
STREAMLIB_COLD constexpr Text kernel_source(const Program& program, const List<Binding>& bindings, const char* name,
                                            bool spills, int first = 0, std::string_view printed = {}) {
  bool may_be_aligned = false;
  for (int id = 0; id < program.size && nesting(program.nodes[id].op) == 0; ++id)
    may_be_aligned |= program.nodes[id].op == Op::builtin && program.nodes[id].is(Input::is_aligned);
  Text parameters(spills ? "global const long* scalars" : ""), scalars, arrays;
  for (int i = 0, scalar = 0; i < bindings.size; ++i) {
    const Binding& binding = bindings.at[i];
    const Text declared = declaration(binding);
    if (spills && binding.op == Op::input)
      scalars.add("  $0 = *(global const $1*)(scalars + $2);\n", {declared, stored_name(binding.type), scalar++});
    else
      parameters.item(binding.op == Op::buffer || i % 4 == 0 ? ",\n    " : ", ", "$0", {declared});
    if (binding.is(Input::stride) && binding.field == last_axis)
      arrays.add("  if (UNIT_STRIDE) a$0_x = 1;\n", {binding.argument});
    if (!is_array(binding)) continue;
    const Pieces pieces{binding.argument, binding.immediate, stored_name(binding.type)};
    arrays.add(static_cast<int>(binding.immediate) == size_of(binding.type) ? "  a$0 += a$0_start;\n"
                                                                            : "  a$0 += a$0_start * $1;\n",
               pieces);
    if (may_be_aligned && is_elementwise(program.parameters[binding.argument].role))
      arrays.add("  if (UNIT_STRIDE == 2) a$0 = (global $2*)((size_t)a$0 / 16 * 16);  // Says that it is aligned.\n",
                 pieces);
  }
  const Printer printer(program, first);
  return Text("$0kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\nvoid $1(\n    $2) {\n$3$4$5$6}\n",
              {preamble(program, printer), name, parameters, scalars, arrays, printed, as_piece(printer.code)});
}

}  // namespace streamlib::detail::opencl
