#pragma once

#include <streamlib/ir/rewriter.hpp>

namespace streamlib::detail {

/// Which nodes the effects depend on, through operands and through the branches and loops around them.
STREAMLIB_COLD constexpr List<bool> find_live(const Program& program) {
  const Node* nodes = program.nodes;
  List<int> parent(program.size, -1);   // The branch or the loop around a node, or that it belongs to.
  List<int> partner(program.size, -1);  // A loop's exit, or a carry's next.
  List<bool> is_live(program.size, false);
  List<int> pending;
  const auto need = [&](int id) {
    if (id >= 0 && !is_live.at[id]) is_live.at[id] = true, pending.push(id);
  };

  for (int id = 0, open = -1, closed = -1; id < program.size; ++id) {
    const Node& node = nodes[id];
    parent.at[id] = open;
    if (kind_of(node.op) == Kind::pure) continue;
    if (kind_of(node.op) == Kind::effect || node.op == Op::yield) need(id);
    if (node.op == Op::phi || node.op == Op::result) parent.at[id] = closed;
    if (node.op == Op::loop_while) partner.at[open] = id;
    if (node.op == Op::next) partner.at[node.in[0]] = id;
    if (nesting(node.op) > 0) open = id;
    if (nesting(node.op) < 0) closed = open, open = parent.at[open];
  }
  while (pending.size > 0) {
    const int id = pending.at[--pending.size];
    for (int i = 0; i < nodes[id].count; ++i) need(nodes[id].in[i]);
    if (parent.at[id] >= 0) need(parent.at[id]);
    if (partner.at[id] >= 0) need(partner.at[id]);
  }
  for (int id = 0; id < program.size; ++id) {
    const Op op = nodes[id].op;
    if (op == Op::begin_else || op == Op::end_if || op == Op::end_loop) is_live.at[id] = is_live.at[parent.at[id]];
  }
  return is_live;
}

/// Drops what no effect depends on.
STREAMLIB_COLD constexpr void remove_dead(Draft& draft) {
  Rewriter r(draft);
  const List<bool> is_live = find_live(r.old);
  for (int id = 0; id < r.old.size; ++id)
    if (is_live.at[id]) r.copy(id);
}

}  // namespace streamlib::detail
