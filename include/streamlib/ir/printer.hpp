#pragma once

#include <streamlib/core/text.hpp>
#include <streamlib/ir/program.hpp>

namespace streamlib::detail {

/// The name of a node's attribute, or else its number.
STREAMLIB_COLD constexpr Text attribute_name(const Instruction& node) {
  const int number = node.get<int>();
  const Op op = node.op;
  const char* pattern = "$3";
  if (op == Op::math) return Text("$0", {info(node.get<MathFunction>()).opencl_name});
  if (op == Op::index || op == Op::extent) pattern = axis_names[number];
  if (op == Op::scatter || op == Op::atomic) pattern = update_names[number];
  if (op == Op::input || op == Op::builtin || op == Op::buffer) pattern = input_table[number].name;
  if (op == Op::let || op == Op::variable || op == Op::shared) pattern = label_names[number];
  if (op == Op::fold || op == Op::group_fold) pattern = fold_names[number];
  if (op == Op::redirect) pattern = edge_names[number];
  if (op == Op::call) pattern = routine_names[number];
  return Text(pattern, {node.argument, axis_names[node.field & last_axis], node.field, number});
}

/// A listing of the IR, one node a line, for whoever works on the library.
STREAMLIB_COLD constexpr Text listing(const Program& program) {
  Text text;
  for (int id = 0; id < program.size; ++id) {
    const Node& node = program.nodes[id];
    Text line(node.type == Type::none ? "$2" : "%$0 = $1 $2", {id, name_of(node.type), info(node.op).name});
    if (const Text name = attribute_name(node); name.view()[0] != '0') line.add(".$0", {name});
    for (int i = 0; i < node.count; ++i) line.add(" %$0", {node.in[i]});
    if (node.argument != 0) line.add(" argument=$0", {node.argument});
    if (node.field != 0) line.add(" field=$0", {node.field});
    if (node.immediate != 0 || node.op == Op::constant) line.add(" #$0", {node.immediate});
    const int change = nesting(node.op);
    text.line(node.op == Op::begin_else ? "} $0 {" : change > 0 ? "$0 {" : change < 0 ? "} $0" : "$0", {line});
  }
  return text;
}

}  // namespace streamlib::detail
