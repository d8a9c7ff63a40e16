#pragma once

#include <streamlib/ir/affine.hpp>
#include <streamlib/ir/program.hpp>

namespace streamlib::detail {

/// Every node that the tracer has made. Code is a list of their numbers, built backwards from the end of a body.
struct Graph {
  static constexpr int nowhere = 1 << 30;

  List<Node> nodes;
  List<int> places;  ///< Each node's position in the code that holds it now.

  constexpr int add(const Node& node) {
    nodes.push(node);
    places.push(nowhere);
    return nodes.size - 1;
  }
  constexpr void prepend(List<int>& code, int id) {
    places.at[id] = code.size;
    code.push(id);
  }

  /// Whether a value is computed from an earlier one.
  constexpr bool depends(int id, int source) const {
    if (id < source) return false;
    List<bool> is_needed(id + 1, false);
    for (is_needed.at[id] = true; id > source; --id)
      for (int i = 0; i < nodes.at[id].count && is_needed.at[id]; ++i)
        if (nodes.at[id].in[i] < id) is_needed.at[nodes.at[id].in[i]] = true;
    return is_needed.at[source];
  }

  /// Whether an unsigned value may stand for one below zero: it comes, by sums, products and choices, from a difference
  /// or a signed value, and no term or factor beyond any stride shows it to be a hash.
  constexpr bool may_be_negative(int id, int depth = 8) const {
    const Node& node = nodes.at[id];
    if (node.op == Op::constant) return is_small_negative(node.immediate);
    if (node.op == Op::convert) return is_signed_integer(nodes.at[node.in[0]].type);
    if (node.op == Op::subtract && nodes.at[node.in[1]].op == Op::constant) return true;
    bool is_found = node.op == Op::subtract || node.op == Op::negate;
    if (!is_found && node.op != Op::add && node.op != Op::multiply && node.op != Op::shift_left &&
        node.op != Op::select && kind_of(node.op) != Kind::structure)
      return false;
    for (int i = 0; i < node.count && depth > 0; ++i) {
      const Node& operand = nodes.at[node.in[i]];
      if (operand.op == Op::constant && operand.immediate > largest_stride && !is_small_negative(operand.immediate))
        return false;
      is_found = is_found || may_be_negative(node.in[i], depth - 1);
    }
    return is_found;
  }
  static constexpr std::uint64_t largest_stride = 1 << 24;
  static constexpr bool is_small_negative(std::uint64_t bits) { return bits >= 0xFFFFFFFF - largest_stride; }

  /// Whether two nodes are sure to have one value. It gives up once `budget` is spent.
  constexpr bool is_same_value(int a, int b, int& budget) const {
    if (a == b) return true;
    const Node &left = nodes.at[a], &right = nodes.at[b];
    if (--budget < 0 || static_cast<const Instruction&>(left) != right || kind_of(left.op) != Kind::pure) return false;
    for (int i = left.count; i-- > 0;)
      if (!is_same_value(left.in[i], right.in[i], budget)) return false;
    return true;
  }
};

/// How many nodes at the end of two tails can be kept once, given a choice for each operand that differs.
constexpr int common_end(const Graph& graph, const List<int>& yes, const List<int>& no) {
  const Node* nodes = graph.nodes.at;
  int limit = yes.size < no.size ? yes.size : no.size, common = 0, depth = 0;
  for (int k = 0; k < limit; ++k) {
    const Node &a = nodes[yes.at[k]], &b = nodes[no.at[k]];
    if (static_cast<const Instruction&>(a) != b) break;
    // A choice between two indices would hide the footprint of an upwind stencil.
    if (a.op == Op::gather && stencil_offset(nodes, a) != stencil_offset(nodes, b)) break;
    for (int i = 0; i < a.count; ++i) {
      if (nodes[a.in[i]].type != nodes[b.in[i]].type) return common;
      // Operands from different places can only be chosen between, so both must stay in the arms.
      const int here = graph.places.at[a.in[i]], there = graph.places.at[b.in[i]];
      if (here != there && (here < limit || there < limit)) limit = here < there ? here : there;
    }
    depth += nesting(a.op);
    if (depth == 0 && !continues(a)) common = k + 1;
  }
  return common;
}

/// Makes `yes` the code for a whole branch, from the two tails that follow its `begin_if`.
constexpr void join(Graph& graph, int branch, List<int>& yes, const List<int>& no) {
  const int common = common_end(graph, yes, no);
  const bool has_arms = common < yes.size || common < no.size;
  const int condition = graph.nodes.at[branch].in[0];

  List<int> choices;
  const auto choose = [&](int a, int b) {
    for (int k = 0; k < choices.size && k < 16; ++k) {
      const int known = choices.at[choices.size - 1 - k];
      if (graph.nodes.at[known].in[1] == a && graph.nodes.at[known].in[2] == b) return known;
    }
    const Instruction choice = instruction(has_arms ? Op::phi : Op::select, graph.nodes.at[a].type);
    choices.push(graph.add({choice, 3, {condition, a, b}, false}));
    return choices.at[choices.size - 1];
  };
  for (int k = 0; k < common; ++k) {
    for (int i = graph.nodes.at[yes.at[k]].count; i-- > 0;) {
      const int a = graph.nodes.at[yes.at[k]].in[i], b = graph.nodes.at[no.at[k]].in[i];
      if (a == b || graph.places.at[a] < common) continue;
      const Node &left = graph.nodes.at[a], &right = graph.nodes.at[b];
      if (left.op == Op::constant && right.op == Op::constant && left.immediate == right.immediate) continue;
      const int choice = choose(a, b);
      graph.nodes.at[yes.at[k]].in[i] = choice;
    }
  }

  List<int> arm;
  for (int k = common; k < yes.size; ++k) arm.push(yes.at[k]);
  yes.size = common;
  for (const int choice : choices) graph.prepend(yes, choice);
  if (!has_arms) return;
  graph.prepend(yes, graph.add({instruction(Op::end_if), 0, {}, false}));
  for (int k = common; k < no.size; ++k) graph.prepend(yes, no.at[k]);
  graph.prepend(yes, graph.add({instruction(Op::begin_else), 0, {}, false}));
  for (const int id : arm) graph.prepend(yes, id);
  graph.prepend(yes, branch);
}

}  // namespace streamlib::detail
