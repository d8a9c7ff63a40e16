#pragma once

#include <streamlib/ir/program.hpp>

namespace streamlib::detail {

/// Whether a node's operands have the types that its operation takes.
constexpr bool is_well_typed(const Node* nodes, const Node& node) {
  if (node.count == 0) return true;
  const Type first = nodes[node.in[0]].type, last = nodes[node.in[node.count - 1]].type;
  switch (node.op) {
    case Op::begin_if:
    case Op::loop_while:
    case Op::check:
      return first == Type::boolean;
    case Op::select:
    case Op::phi:
      return first == Type::boolean && nodes[node.in[1]].type == node.type && last == node.type;
    case Op::tap:
    case Op::gather:
    case Op::lookup:
      return is_integer(first);
    case Op::scatter:
      return is_integer(first) && last == node.type;
    case Op::reinterpret:
      return size_of(first) == size_of(node.type);
    case Op::store:
    case Op::begin_for:
      return first == node.type;
    case Op::address:
      return has_trait(nodes[node.in[0]].op, Trait::pointer) && is_integer(last);
    case Op::read:
    case Op::write:
    case Op::atomic:
      return has_trait(nodes[node.in[0]].op, Trait::pointer) && first == node.type &&
             last == (node.op == Op::read && node.count == 2 ? Type::boolean : node.type);
    default:
      return is_comparison(node.op) ? node.type == Type::boolean && first == last
                                    : (first == node.type && last == node.type) || node.op == Op::convert ||
                                          node.op == Op::pack || node.op == Op::call;
  }
}

/// The position of the first node that is ill typed, badly nested, or uses a value outside its scope; or -1.
STREAMLIB_COLD constexpr int first_invalid_node(const Program& program) {
  const Node* nodes = program.nodes;
  // A scope is named by the node that opens it, and the whole program by its size.
  List<int> scope_of(program.size + 1, program.size);
  List<int> first_arm(program.size + 1, -1);  // Of each begin_else.
  List<bool> is_open(program.size + 1, false);
  int scope = program.size, closed[2]{-1, -1};  // The arms of the branch, or the loop, that ended last.
  is_open.at[scope] = true;
  for (int id = 0; id < program.size; ++id) {
    const Node& node = nodes[id];
    for (int i = 0; i < node.count; ++i) {
      if (node.in[i] < 0 || node.in[i] >= id) return id;
      const int from = nodes[node.in[i]].op == Op::begin_for ? node.in[i] : scope_of.at[node.in[i]];
      const bool is_handed_out = node.op == Op::phi ? i > 0 && from == closed[i - 1]  //
                                                    : node.op == Op::result && from == closed[1];
      if (!is_open.at[from] && !is_handed_out) return id;
    }
    if (!is_well_typed(nodes, node)) return id;
    const int change = nesting(node.op);
    if (node.op == Op::begin_else || change < 0) {
      if (scope == program.size) return id;
      is_open.at[scope] = false;
      if (node.op == Op::begin_else) first_arm.at[id] = scope;
      closed[0] = first_arm.at[scope];
      closed[1] = scope;
      scope = scope_of.at[scope];
    }
    scope_of.at[id] = scope;
    if (node.op == Op::begin_else || change > 0) is_open.at[scope = id] = true;
  }
  return scope == program.size ? -1 : scope;
}

}  // namespace streamlib::detail
