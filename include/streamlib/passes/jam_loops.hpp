#pragma once

#include <streamlib/passes/jam_rows.hpp>

// Unroll and jam, around loops. Instances from neighbouring rows go through their loops together, so no sum waits for
// its own last round, and what does not depend on the row is loaded once: a matrix product is blocked in registers.

namespace streamlib::detail {

/// Keeps only the unchecked form of each loop that hoist_checks split. Where the other would run, there is a fault.
constexpr Draft assume_indices_fit(const Program& program) {
  Draft draft = to_draft(program);
  List<Node>& nodes = draft.nodes;
  nodes.size = 0;
  List<int> moved_to(program.size, 0);
  bool is_before_loop = false;  // Only a loop heeds the fault, so a gather that was moved out of it must check.
  for (int id = 0, else_arm = -1; id < program.size; ++id) {
    Node node = program.nodes[id];
    for (int i = 0; i < node.count; ++i) node.in[i] = moved_to.at[node.in[i]];
    if (node.op == Op::begin_if && node.variant != 0) {
      const int misses = add_node(nodes, instruction(Op::logical_not, Type::boolean), {node.in[0]});
      const int index = add_node(nodes, instruction(Op::convert, Type::i32), {misses});
      add_node(nodes, instruction(Op::check_index, Type::i32, 0, 0, 0, 1), {index});
      nodes.at[nodes.size - 1].may_fault = true;
      else_arm = program.closer(id), is_before_loop = true;
    } else if (id == else_arm) {
      for (id = program.closer(id); id + 1 < program.size && program.nodes[id + 1].op == Op::phi; ++id)
        moved_to.at[id + 1] = moved_to.at[program.nodes[id + 1].in[1]];
    } else {
      is_before_loop = is_before_loop && node.op == Op::gather;
      if (is_before_loop) node.variant = 0, node.may_fault = true;
      moved_to.at[id] = nodes.size;
      nodes.push(node);
    }
  }
  return draft;
}

/// The nodes that differ from row to row.
constexpr List<bool> find_row_dependence(const Program& program) {
  List<bool> depends(program.size, false);
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (int id = 0; id < program.size; ++id) {
      const Node& node = program.nodes[id];
      bool& own = depends.at[id];
      own = own || node.op == Op::tap || node.op == Op::store || (node.op == Op::index && node.variant == row_axis);
      for (int i = 0; i < node.count; ++i) own = own || depends.at[node.in[i]];
      if (node.op == Op::next && own && !depends.at[node.in[0]]) depends.at[node.in[0]] = has_changed = true;
    }
  }
  return depends;
}

/// Where the statement with the first store begins.
constexpr int first_store(const Program& program) {
  int id = 0;
  while (id < program.size && program.nodes[id].op != Op::store) ++id;
  return program.statement_of(id);
}

/// Whether all rows take the same way through a short kernel that gathers in a loop, and all faults come before it
/// stores. Rows that meet a fault can then start again, one by one.
constexpr bool can_jam_loops(const Program& whole) {
  constexpr int most_nodes = 120;  // More would not fit into registers.
  if (whole.traits.rank < 2 || !whole.traits.has_loops || !whole.has(Op::gather)) return false;
  const Draft draft = assume_indices_fit(whole);
  const Program program = view(draft);
  if (program.size == whole.size || program.size > most_nodes) return false;
  const List<bool> depends = find_row_dependence(program);
  for (int id = 0, stores = first_store(program); id < program.size; ++id) {
    const Node& node = program.nodes[id];
    if (kind_of(node.op) == Kind::effect && node.op != Op::store) return false;
    if ((node.op == Op::begin_if || node.op == Op::loop_while) && depends.at[id]) return false;
    if ((node.may_fault && id >= stores) || is_too_far_to_jam(node)) return false;
  }
  return true;
}

constexpr Draft jam_loops(const Program& whole, int height) {
  const Draft single = assume_indices_fit(whole);
  const Program program = view(single);
  const List<bool> depends = find_row_dependence(program);
  Draft draft = to_draft(program);
  draft.nodes.size = 0;
  List<int> moved_to(height * program.size, 0);
  for (int id = 0; id < program.size; ++id) {
    for (int row = 0; row < height; ++row) {
      int* const moved = moved_to.at + row * program.size;
      Node node = program.nodes[id];
      for (int i = 0; i < node.count; ++i) node.in[i] = moved[node.in[i]];
      moved[id] = row == 0 || depends.at[id] ? add_for_row(draft.nodes, node, row) : moved_to.at[id];
    }
  }
  return draft;
}

}  // namespace streamlib::detail
