#pragma once

#include <streamlib/core/math_function.hpp>
#include <streamlib/ir/program.hpp>

namespace streamlib::detail {

/// Whether every way through the nodes from `from` up to `to` stores to a leaf.
constexpr bool always_stores(const Program& program, int from, int to, const Node& store) {
  for (int id = from; id < to; ++id) {
    const Node& node = program.nodes[id];
    if (node.op == Op::store && node.argument == store.argument && node.field == store.field) return true;
    if (node.op == Op::begin_loop) id = program.closer(id);
    if (node.op == Op::begin_if) {
      const int middle = program.closer(id), end = program.closer(middle);
      if (always_stores(program, id + 1, middle, store) && always_stores(program, middle + 1, end, store)) return true;
      id = end;
    }
  }
  return false;
}

constexpr bool always_stores_all(const Program& program, int argument) {
  List<int> seen;
  for (int id = 0, depth = 0; id < program.size; ++id) {
    const Node& node = program.nodes[id];
    depth += nesting(node.op);
    if (node.op != Op::store || node.argument != argument) continue;
    bool is_new = true;
    for (const int field : seen) is_new = is_new && field != node.field;
    if (!is_new) continue;
    if (depth > 0 && !always_stores(program, 0, program.size, node)) return false;
    seen.push(node.field);
  }
  return seen.size == program.parameters[argument].leaf_count;
}

constexpr bool has_edge(const Parameter& parameter, Edge edge) {
  for (int axis = first_axis(parameter.rank); axis < max_rank; ++axis)
    if (parameter.edges[axis] == edge) return true;
  return false;
}

constexpr int cost_of(const Node& node) {
  if (has_trait(node.op, Trait::leaf)) return 0;
  if (node.op == Op::math) return info(node.get<MathFunction>()).costly ? 20 : 1;
  return is_division(node.op) || node.op == Op::gather || node.op == Op::scatter ? 8 : 1;
}

constexpr void note_access(Node& node, Parameter& parameter, Traits& traits, int depth, int loops) {
  if (node.op == Op::push && !continues(node) && (parameter.is_used || loops > 0)) parameter.pushes_once = false;
  parameter.is_used = true;
  if (node.op == Op::tap) {
    parameter.taps = parameter.taps.hull(Box::at(tap_offset(node)));
    // A tap that every instance runs is checked once, at launch.
    if (depth == 0) parameter.certain_taps = parameter.certain_taps.hull(Box::at(tap_offset(node)));
    node.set(depth == 0 ? Bounds::unknown : Bounds::conditional);
    node.may_fault = depth > 0 && has_edge(parameter, Edge::fault);
  } else if (node.op == Op::gather || node.op == Op::scatter) {
    parameter.is_indexed = true;
    node.may_fault = has_edge(parameter, Edge::fault) && !is_known_inside(node);
  }
  if (node.op == Op::scatter) {
    parameter.updates |= 1U << static_cast<int>(node.get<Update>());
    traits.uses_wide_atomics |= !node.is(Update::store) && size_of(node.type) == 8;
  }
}

/// Fills in the members of Node, Parameter and Traits that are marked as facts.
constexpr void find_facts(Draft& draft) {
  Traits& traits = draft.traits;
  int depth = 0, loops = 0;
  for (Node& node : draft.nodes) {
    if (kind_of(node.op) == Kind::structure) {
      depth += nesting(node.op);
      loops += node.op == Op::begin_loop ? 1 : node.op == Op::end_loop ? -1 : 0;
      traits.has_loops |= loops > 0;
    } else if (has_trait(node.op, Trait::accesses)) {
      note_access(node, draft.parameters.at[node.argument], traits, depth, loops);
    } else if (node.op == Op::extent) {
      draft.parameters.at[node.argument].has_int_extent |= node.type == Type::i32;
    } else {
      node.may_fault = node.op == Op::check_index || is_checked_division(draft.nodes.at, node);
    }
    for (int i = 0; i < node.count; ++i) traits.uses_atomic_results |= draft.nodes.at[node.in[i]].op == Op::scatter;
    traits.may_fault |= node.may_fault && node.op != Op::tap;
    traits.has_print |= node.op == Op::print;
    traits.uses_double |= node.type == Type::f64;
    traits.cost += cost_of(node) << (loops < 3 ? 4 * loops : 12);
  }
  for (int i = 0; i < draft.parameters.size; ++i)
    if (is_stored(draft.parameters.at[i].role))
      draft.parameters.at[i].always_stored = always_stores_all(view(draft), i);
}

}  // namespace streamlib::detail
