#pragma once

#include <streamlib/passes/find_facts.hpp>
#include <streamlib/passes/remove_dead.hpp>

// Many kernels do the same to each channel of a pixel, or each component of a vector. A dense row of such elements is
// just a longer row of numbers, which a CPU need not shuffle apart.

namespace streamlib::detail {

/// Whether the node `other` computes for the leaves at `field` what `id` does for the first leaves.
constexpr bool is_shifted_copy(const Program& program, int id, int other, int channel, List<int>& copy_of) {
  if (copy_of.at[id] == other) return true;
  Node node = program.nodes[id];
  if (node.op == Op::tap || node.op == Op::store) {
    if (node.field != 0) return false;
    node.field = channel * size_of(node.type);
  }
  if (static_cast<const Instruction&>(node) != program.nodes[other]) return false;
  for (int i = 0; i < node.count; ++i)
    if (!is_shifted_copy(program, node.in[i], program.nodes[other].in[i], channel, copy_of)) return false;
  copy_of.at[id] = other;
  return true;
}

/// The number of channels, or 0 unless the program treats them all alike, without a branch or a look at its place.
constexpr int count_channels(const Program& program) {
  constexpr int most_nodes = 400;  // Bounds the recursion.
  int channels = 0, stores = 0, first_stores = 0;
  if (program.size > most_nodes) return 0;
  for (const Node& node : program) {
    if (kind_of(node.op) != Kind::pure && node.op != Op::store) return 0;
    if (node.op == Op::gather || node.op == Op::index || node.op == Op::extent || node.may_fault) return 0;
    if (node.op != Op::tap && node.op != Op::store) continue;
    const Parameter& parameter = program.parameters[node.argument];
    if (channels == 0) channels = parameter.leaf_count;
    const std::int64_t dx = channels * tap_offset(node)[last_axis];
    if (channels < 2 || parameter.leaf_count != channels || parameter.element_size != channels * size_of(node.type) ||
        most(dx, -dx) > max_tap_offset)
      return 0;
    if (node.op == Op::store) ++stores, first_stores += node.field == 0 ? 1 : 0;
  }
  if (stores != channels * first_stores) return 0;
  for (int channel = 1; channel < channels; ++channel) {
    List<int> copy_of(program.size, -1);
    // The stores of each channel must come in the same order too.
    for (int id = 0, other = 0; id < program.size; ++id) {
      const Node& store = program.nodes[id];
      if (store.op != Op::store || store.field != 0) continue;
      while (other < program.size && (program.nodes[other].op != Op::store ||
                                      program.nodes[other].field != channel * size_of(program.nodes[other].type)))
        ++other;
      if (other == program.size || !is_shifted_copy(program, id, other++, channel, copy_of)) return 0;
    }
  }
  return channels;
}

/// The program for one number of such a row. Its taps must meet no edge along the row.
constexpr Draft merge_channels(const Program& program, int channels) {
  Draft draft = to_draft(program);
  for (Node& node : draft.nodes) {
    if (node.op != Op::tap && node.op != Op::store) continue;
    Parameter& parameter = draft.parameters.at[node.argument];
    parameter.element_size = size_of(parameter.scalar = node.type), parameter.leaf_count = 1;
    parameter.taps = parameter.certain_taps = Box::none();
    node.immediate = moved_offset(node, last_axis, (channels - 1) * tap_offset(node)[last_axis]);
    if (node.field != 0) node = {instruction(Op::constant, node.type), 0, {}, false};
  }
  remove_dead(draft);
  find_facts(draft);
  return draft;
}

}  // namespace streamlib::detail
