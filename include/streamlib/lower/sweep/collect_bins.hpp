#pragma once

#include <streamlib/lower/arrays.hpp>
#include <streamlib/plan/collect.hpp>

namespace streamlib::detail::lower {

/// Sends the atomics on a Scatter with private bins to local memory. The group applies them after its last tile.
constexpr void collect_bins(Draft& draft, const Program& kernel) {
  Rewriter r(draft);
  List<Expr> bins(kernel.parameter_count, {});
  const auto call = [&](Routine routine, int argument, Expr position = {}, Expr value = {}) {
    const Node& scatter = kernel.nodes[first_use(kernel, Op::scatter, argument)];
    const Expr operands[]{bins.at[argument], r.input(Input::spread, 0, argument),
                          r.address(array_of(r, argument), 0, scatter.type, size_of(scatter.type)), position, value};
    r.add(instruction(Op::call, scatter.type, routine, argument, scatter.get<int>(),
                      local_bin_count(kernel, scatter.type)),
          operands,
          routine == Routine::clear_bins   ? 2
          : routine == Routine::apply_bins ? 3
                                           : 5);
  };

  for (int i = 0; i < bins.size; ++i) {
    if (!has_private_bins(kernel, i)) continue;
    const Type type = kernel.nodes[first_use(kernel, Op::scatter, i)].type;
    bins.at[i] = r.add(instruction(Op::shared, type, Label::part, 0, 0, local_bin_count(kernel, type)));
    call(Routine::clear_bins, i);
  }
  r.barrier();
  const int end = r.old.closer(r.old.find(Op::begin_for));
  for (int id = 0; id <= end; ++id) {
    const Node& node = r.old.nodes[id];
    if (node.op != Op::atomic || bins.at[node.argument].nodes == nullptr) {
      r.copy(id);
      continue;
    }
    const Node& leaf = r.old.nodes[node.in[0]];  // Bins count numbers, not elements.
    const int size = size_of(node.type), numbers = static_cast<int>(leaf.immediate) / size;
    call(Routine::update_bins, node.argument, r[leaf.in[1]].as(Type::i64) * numbers + leaf.field / size, r[node.in[1]]);
    r.replace(id, r[node.in[1]]);  // Nobody looks at the old value.
  }
  r.barrier();
  for (int i = 0; i < bins.size; ++i)
    if (bins.at[i].nodes != nullptr) call(Routine::apply_bins, i);
  r.copy(end + 1, r.old.size);
}

}  // namespace streamlib::detail::lower
