#pragma once

#include <streamlib/ir/rewriter.hpp>

namespace streamlib::detail::lower {

/// Copies nodes, but for the choices and the branches that a constant now decides.
STREAMLIB_COLD constexpr void copy_decided(Rewriter& r, int id, int to) {
  for (; id < to; ++id) {
    const Node& node = r.old.nodes[id];
    if (node.op == Op::begin_if && r[node.in[0]].node().op == Op::constant) {
      const bool is_first = r[node.in[0]].node().immediate != 0;
      const int middle = r.old.closer(id), end = r.old.closer(middle);
      copy_decided(r, is_first ? id + 1 : middle + 1, is_first ? middle : end);
      id = r.take_arm(end, is_first);
    } else if (const int copy = r.copy(id); node.count > 1) {
      if (const int same = r.shortcut(r.nodes.at[copy]); same >= 0) r.take_back(id, same);
    }
  }
}

/// Turns a loop that asks whether it is in the interior into a choice between two that know. The one for the interior
/// is left with no test of a domain or an edge.
STREAMLIB_COLD constexpr void split_border(Draft& draft) {
  Rewriter r(draft);
  for (int id = 0; id < r.old.size; ++id) {
    const Node& loop = r.old.nodes[id];
    if (loop.op != Op::begin_for || loop.count < 4 || r[loop.in[3]].node().op == Op::constant) {
      r.copy(id);
      continue;
    }
    const int end = r.old.closer(id);
    const Expr condition = r[loop.in[3]];
    r.begin_if(condition);
    for (const bool is_interior : {true, false}) {
      r.replace(loop.in[3], r.constant(Type::boolean, is_interior ? 1 : 0));
      const int copy = r.copy(id);
      r.nodes.at[copy].count = 3;
      if (loop.is(Unroll::in_interior)) r.nodes.at[copy].set(is_interior ? Unroll::fully : Unroll::never);
      copy_decided(r, id + 1, end + 1);
      is_interior ? r.begin_else() : r.end_if();
    }
    r.replace(loop.in[3], condition);
    id = end;
  }
}

}  // namespace streamlib::detail::lower
