#pragma once

#include <streamlib/ir/rewriter.hpp>

namespace streamlib::detail::lower {

/// The least integer divided by -1 overflows, which traps on some devices just as a divisor of 0 does.
STREAMLIB_COLD constexpr Expr harmless_division(Op op, Expr a, Expr b) {
  const Expr is_special = is_signed_integer(b.type()) ? as_unsigned(b) + 1 <= 1 : b == 0;
  const Expr result = binary(op, a, either(is_special, 1, b));
  return op == Op::divide ? either(is_special, a * b, result) : result;
}

/// Puts a `check` before each node that may fault, and makes that node harmless. It comes first, since a fault names
/// its node by the place that it has in the kernel.
STREAMLIB_COLD constexpr void insert_checks(Draft& draft) {
  bool may_fault = false;
  for (const Node& node : draft.nodes) may_fault |= node.may_fault;
  if (!may_fault) return;
  Rewriter r(draft);
  const Expr zero = r.constant(Type::i32, 0), one = r.constant(Type::i32, 1);
  for (int id = 0; id < r.old.size; ++id) {
    const Node& node = r.old.nodes[id];
    if (!node.may_fault) {
      r.copy(id);
      continue;
    }
    Expr index[max_rank]{zero, zero, zero, zero}, extents[max_rank]{one, one, one, one}, is_good;
    if (is_division(node.op)) {
      is_good = r[node.in[1]] != 0;
      r.replace(id, harmless_division(node.op, r[node.in[0]], r[node.in[1]]));
    } else if (node.op == Op::check_index) {
      index[last_axis] = r[node.in[0]], extents[last_axis] = static_cast<std::int64_t>(node.immediate);
      is_good = is_within(index[last_axis], extents[last_axis]);
      r.replace(id, either(is_good, index[last_axis], 0));
    } else {
      const Parameter& parameter = r.old.parameters[node.argument];
      for (int axis = first_axis(parameter.rank), i = 0; axis < max_rank; ++axis, ++i) {
        index[axis] = node.op == Op::tap ? r.add(instruction(Op::index, Type::offset, axis)) + tap_offset(node, axis)
                                         : r[node.in[i]];
        extents[axis] = r.input(Input::extent, axis, node.argument);
        if (index[axis].type() != Type::i64) index[axis] = index[axis].as(Type::offset);
        if (parameter.edges[axis] == Edge::fault) is_good = both(is_good, is_within(index[axis], extents[axis]));
      }
    }
    const Instruction pack = instruction(Op::pack, Type::i64, max_rank);
    r.add(instruction(Op::check, Type::none, 0, 0, 0, id),
          {is_good, r.add(pack, index, max_rank), r.add(pack, extents, max_rank)});
    if (has_trait(node.op, Trait::accesses)) r.copy(id);  // `lower_accesses` skips an element that does not exist.
  }
}

}  // namespace streamlib::detail::lower
