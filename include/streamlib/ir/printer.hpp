#pragma once

#include <streamlib/core/text.hpp>
#include <streamlib/ir/program.hpp>

namespace streamlib::detail {

/// A listing of the IR, one node a line, for whoever works on the library.
constexpr Text listing(const Program& program) {
  Text text;
  for (int id = 0; id < program.size; ++id) {
    const Node& node = program.nodes[id];
    Text line(node.type == Type::none ? "$2" : "%$0 = $1 $2", {id, name_of(node.type), info(node.op).name});
    for (int i = 0; i < node.count; ++i) line.add(" %$0", {node.in[i]});
    const Piece details[][2]{
        {"variant", node.variant}, {"argument", node.argument}, {"field", node.field}, {"immediate", node.immediate}};
    for (const auto& [name, value] : details)
      if (value.number != 0) line.add(" $0=$1", {name, value});
    const int change = nesting(node.op);
    text.line(node.op == Op::begin_else ? "} $0 {" : change > 0 ? "$0 {" : change < 0 ? "} $0" : "$0", {line});
  }
  return text;
}

}  // namespace streamlib::detail
