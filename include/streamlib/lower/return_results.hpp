#pragma once

#include <streamlib/ir/rewriter.hpp>

namespace streamlib::detail::lower {

/// Makes the operation of a fold a function, whose stores go to its caller's variables.
constexpr void return_results(Draft& draft) {
  Rewriter r(draft);
  for (int id = 0; id < r.old.size; ++id) {
    const Node& node = r.old.nodes[id];
    if (node.op == Op::store)
      r.write(r.add(instruction(Op::buffer, node.type, Input::result, 0, node.field)), r[node.in[0]]);
    else
      r.copy(id);
  }
}

}  // namespace streamlib::detail::lower
