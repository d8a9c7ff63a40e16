#pragma once

#include <streamlib/ir/rewriter.hpp>

namespace streamlib::detail::lower {

/// Makes each `check` that fails report its fault, and end the instance's loops, whose bounds may now be nonsense.
STREAMLIB_COLD constexpr void report_faults(Draft& draft) {
  if (!view(draft).has(Op::check)) return;
  Rewriter r(draft);
  const Expr failed = r.variable(Label::failed, r.constant(Type::boolean, 0));
  for (int id = 0; id < r.old.size; ++id) {
    const Node& node = r.old.nodes[id];
    if (node.op == Op::check) {
      r.begin_if(negation(r[node.in[0]]));
      r.add(instruction(Op::call, Type::none, Routine::report),
            {r.input(Input::fault, 0, node.argument), r.input(Input::fault_tag, 0, node.argument),
             static_cast<std::int64_t>(node.immediate), r[node.in[1]], r[node.in[2]]});
      if (draft.traits.has_loops) r.write(failed, 1);
      r.end_then();
    } else if (node.op == Op::loop_while && node.is(Form::plain)) {
      r.add(node, {r[node.in[0]] & negation(r.read(failed))});
    } else {
      r.copy(id);
    }
  }
}

}  // namespace streamlib::detail::lower
