#pragma once

#include <streamlib/ir/evaluate.hpp>
#include <streamlib/lower/arrays.hpp>

namespace streamlib::detail::lower {

/// Lowers reductions. Values fold within a tile, then a work-item, then a work-group. If there are several groups, one
/// more launch of the same kernel, with no tiles, folds their partial totals. The order is always the same.
constexpr void collect_totals(Draft& draft) {
  struct Total {
    Instruction leaf;
    Fold fold;
    Expr whole, part;
  };
  Rewriter r(draft);
  List<Total> totals;
  const auto total_of = [&](const Instruction& leaf) {
    Total* total = totals.begin();
    while (total != totals.end() && total->leaf != leaf) ++total;
    return total;
  };
  const auto start = [&](Label label, const Total& total) {
    return r.variable(label, r.constant(total.leaf.type, identity_bits(total.fold, total.leaf.type)));
  };
  const auto combine = [&](const Total& total, Expr to, Expr value) {
    r.write(to, r.add(instruction(Op::fold, total.leaf.type, total.fold), {r.read(to), value}));
  };
  const auto partial = [&](const Total& total, Expr count, Expr nth) {
    const Expr row = r.address(r.input(Input::partials), count * (&total - totals.at));
    return r.address(row, nth, total.leaf.type, size_of(total.leaf.type));
  };

  for (const Node& node : r.old)
    if (node.op == Op::combine && total_of(node) == totals.end())
      totals.push({node, r.old.parameters[node.argument].fold, {}, {}});
  const Expr shared = r.add(instruction(Op::shared, Type::u64, Label::total, 0, 1));
  for (Total& total : totals) total.whole = start(Label::total, total);

  const int tiles = r.old.find(Op::begin_for), end = r.old.closer(tiles);
  r.copy(0, tiles + 1);
  for (Total& total : totals) total.part = start(Label::part, total);
  for (int id = tiles + 1; id < end; ++id) {
    const Node& node = r.old.nodes[id];
    node.op == Op::combine ? combine(*total_of(node), total_of(node)->part, r[node.in[0]]) : void(r.copy(id));
  }
  for (const Total& total : totals) combine(total, total.whole, r.read(total.part));
  r.copy(end, r.old.size);

  const Expr item = r.input(Input::item), count = r.input(Input::partial_count), groups = r.input(Input::groups);
  const Expr nth = r.begin_for(item, count, r.input(Input::group_size), Unroll::partly, 8);
  for (const Total& total : totals) combine(total, total.whole, r.read(partial(total, count, nth)));
  r.end_loop();
  for (Total& total : totals)
    total.whole = r.add(instruction(Op::group_fold, total.leaf.type, total.fold),
                        {r.read(total.whole), r.address(shared, 0, total.leaf.type, size_of(total.leaf.type))});
  r.begin_if(item == 0), r.begin_if(groups == 1);
  for (const Total& total : totals) r.write(leaf_at(array_of(r, total.leaf.argument), 0, total.leaf), total.whole);
  r.begin_else();
  for (const Total& total : totals) r.write(partial(total, groups, r.input(Input::group)), total.whole);
  r.end_if(), r.end_then();
}

}  // namespace streamlib::detail::lower
