#pragma once

#include <streamlib/lower/arrays.hpp>

namespace streamlib::detail::lower {

/// Builds what a tap, a gather, a store or a scatter does. An element that its edges leave outside is zero, and takes
/// no update.
STREAMLIB_COLD constexpr Expr lower_access(Rewriter& r, const Node& node) {
  const Parameter& parameter = r.old.parameters[node.argument];
  const bool is_store = node.op == Op::store, is_inside = is_store || is_known_inside(node);
  const int rank = node.op == Op::scatter ? parameter.rank : node.count - (is_store ? 1 : 0);
  const Axes offset = tap_offset(node);
  Expr position, exists;
  for (int axis = first_axis(rank), i = is_store ? 1 : 0; axis < max_rank; ++axis, ++i) {
    Expr index = r[node.in[i]];
    if (index.type() == Type::i32) index = index.as(Type::offset);
    if (offset[axis] != 0) index = index + offset[axis];
    if (!is_inside) {
      const Expr extent = r.input(Input::extent, axis, node.argument);
      if (redirects(parameter.edges[axis]))
        index = redirected(parameter.edges[axis], index, extent);
      else
        exists = exists.nodes == nullptr ? is_within(index, extent) : exists & is_within(index, extent);
    }
    const Expr distance = index.as(Type::offset) * r.input(Input::stride, axis, node.argument);
    position = position.nodes == nullptr ? distance : position + distance;
  }
  const Expr leaf = leaf_at(array_of(r, node.argument), position, node);
  if (kind_of(node.op) == Kind::pure) return r.read(leaf, 1, exists);

  const Expr operands[]{leaf, r[node.in[is_store ? 0 : rank]], r[node.in[node.count - 1]]};
  const Instruction effect = is_store || node.is(Update::store)
                                 ? instruction(Op::write, node.type, 1)
                                 : instruction(Op::atomic, node.type, node.get<Update>(), node.argument);
  if (exists.nodes == nullptr) return r.add(effect, operands, node.count - rank + 1);
  const Expr zero = r.constant(node.type, 0);
  r.begin_if(exists);
  const Expr old = r.add(effect, operands, node.count - rank + 1);
  r.end_then();
  return r.phi(exists, old, zero);
}

/// Turns indices into addresses, through edges and strides, and the launch's values into inputs.
STREAMLIB_COLD constexpr void lower_accesses(Draft& draft) {
  Rewriter r(draft);
  const Node* old = r.old.nodes;
  List<int> on_device;  // Such values are read once, before anything else.
  for (int id = 0; id < r.old.size; ++id) {
    if (old[id].op != Op::value || !r.old.parameters[old[id].argument].is_on_device) continue;
    int first = id;
    for (const int known : on_device)
      if (old[known].argument == old[id].argument && old[known].field == old[id].field) first = known;
    if (first == id) on_device.push(id);
    r.replace(id, first != id ? r[first] : r.read(leaf_at(array_of(r, old[id].argument), 0, old[id])));
  }
  for (int id = 0; id < r.old.size; ++id) {
    const Node& node = old[id];
    if (node.op == Op::extent)
      r.replace(id, r.input(Input::extent, node.axis(), node.argument).as(node.type));
    else if (node.op == Op::step)
      r.replace(id, r.input(Input::step));
    else if (has_trait(node.op, Trait::accesses))
      r.replace(id, lower_access(r, node));
    else if (node.op != Op::value)
      r.copy(id);
    else if (!r.old.parameters[node.argument].is_on_device)
      r.replace(id, r.add(instruction(Op::input, node.type, Input::value, node.argument, node.field)));
  }
}

}  // namespace streamlib::detail::lower
