#pragma once

#include <streamlib/ir/rewriter.hpp>

// Pieces that several passes build from.

namespace streamlib::detail::lower {

/// A buffer with the elements of an argument. Composite ones are reached by bytes.
STREAMLIB_COLD constexpr Expr buffer_like(const Rewriter& r, Input which, int argument) {
  const Parameter& parameter = r.old.parameters[argument];
  const Type type = parameter.scalar == Type::none ? Type::u8 : parameter.scalar;
  return r.add(instruction(Op::buffer, type, which, argument, 0, parameter.element_size));
}

constexpr Expr array_of(const Rewriter& r, int argument) {
  return buffer_like(r, is_output(r.old.parameters[argument].role) ? Input::output_array : Input::input_array,
                     argument);
}

/// Where the leaf that a node touches lies, in the element at `position` of a buffer.
STREAMLIB_COLD constexpr Expr leaf_at(Expr buffer, Expr position, const Instruction& leaf) {
  return IrBuilder(*buffer.nodes)
      .address(buffer, position, leaf.type, static_cast<int>(buffer.node().immediate), leaf.field);
}

STREAMLIB_COLD constexpr Expr redirected(Edge edge, Expr index, Expr extent) {
  return IrBuilder(*index.nodes).add(instruction(Op::redirect, index.type(), edge), {index, extent.as(index.type())});
}

/// Whether the coordinates from `low` to `high` lie between two inputs.
STREAMLIB_COLD constexpr Expr lies_between(Expr low, Expr high, Input begin, Input end, int axis, int argument = 0) {
  const IrBuilder builder(*low.nodes);
  const Expr is_past_begin = builder.input(begin, axis, argument) <= low;
  return is_past_begin & (high < builder.input(end, axis, argument));
}

}  // namespace streamlib::detail::lower
