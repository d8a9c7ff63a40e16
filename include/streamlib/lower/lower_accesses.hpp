#pragma once

#include <streamlib/lower/arrays.hpp>

namespace streamlib::detail::lower {

/// An index on one axis, put through its edge and multiplied by its stride.
struct AxisTerm {
  int index, argument, offset;
  bool is_inside;
  Expr distance, exists;
};

/// The taps of a stencil share most of their terms, so the latest are kept, for each axis and offset. That keeps a
/// large stencil within the limits on constant evaluation.
using RecentTerms = AxisTerm[max_rank][16];

STREAMLIB_COLD constexpr void find_term(Rewriter& r, AxisTerm& term, int axis) {
  Expr index = r[term.index];
  if (index.type() == Type::i32) index = index.as(Type::offset);
  if (term.offset != 0) index = index + term.offset;
  if (!term.is_inside) {
    const Edge edge = r.old.parameters[term.argument].edges[axis];
    const Expr extent = r.input(Input::extent, axis, term.argument);
    redirects(edge) ? index = redirected(edge, index, extent) : term.exists = is_within(index, extent);
  }
  term.distance = index.as(Type::offset) * r.input(Input::stride, axis, term.argument);
}

/// Builds what a tap, a gather, a store or a scatter does. An element that its edges leave outside is zero, and takes
/// no update. Terms from before the node `scope` may be out of reach.
STREAMLIB_COLD constexpr Expr lower_access(Rewriter& r, const Node& node, RecentTerms& recent, int scope) {
  const bool is_store = node.op == Op::store, is_inside = is_store || is_known_inside(node);
  const int rank = node.op == Op::scatter ? r.old.parameters[node.argument].rank : node.count - (is_store ? 1 : 0);
  Expr position, exists;
  for (int axis = first_axis(rank), i = is_store ? 1 : 0; axis < max_rank; ++axis, ++i) {
    const int offset = tap_offset(node, axis);
    AxisTerm& term = recent[axis][offset & 15];
    if (term.distance.id <= scope || term.index != node.in[i] || term.argument != node.argument ||
        term.offset != offset || term.is_inside != is_inside)
      find_term(r, term = {node.in[i], node.argument, offset, is_inside, {}, {}}, axis);
    position = position.nodes == nullptr ? term.distance : position + term.distance;
    if (term.exists.nodes != nullptr) exists = both(exists, term.exists);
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
  RecentTerms recent{};
  for (int id = 0, scope = 0; id < r.old.size; ++id) {
    const Node& node = old[id];
    if (kind_of(node.op) == Kind::structure) scope = r.nodes.size;
    if (node.op == Op::extent)
      r.replace(id, r.input(Input::extent, node.axis(), node.argument).as(node.type));
    else if (node.op == Op::step)
      r.replace(id, r.input(Input::step));
    else if (has_trait(node.op, Trait::accesses))
      r.replace(id, lower_access(r, node, recent, scope));
    else if (node.op != Op::value)
      r.copy(id);
    else if (!r.old.parameters[node.argument].is_on_device)
      r.replace(id, r.add(instruction(Op::input, node.type, Input::value, node.argument, node.field)));
  }
}

}  // namespace streamlib::detail::lower
