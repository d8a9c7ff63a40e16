#pragma once

#include <streamlib/lower/tile/patch.hpp>

namespace streamlib::detail::lower {

/// Inlines the stages of a step, once for each level and cell. Their taps and stores become registers.
class Levels {
 public:
  /// The value that each register has at this point of a round.
  List<Expr> registers;

  STREAMLIB_COLD Levels(Rewriter& r, const TileShape& shape, const Pipeline& pipeline, const Patch& patch)
      : registers(pipeline.windows.size * pipeline.ages, {}),
        r_(r),
        shape_(shape),
        model_(shape.model),
        pipeline_(pipeline),
        patch_(patch) {
    for (int stage = 0; stage < model_.stages.size; ++stage) {
      Expr cells = r.constant(Type::u32, 0);
      for (int cell = 0; cell < pipeline.patch_size(); ++cell) {
        Expr is_inside = r.constant(Type::boolean, 1);
        for (int axis = first_axis(model_.rank); axis < max_rank; ++axis)
          if (axis != shape.sliding_axis()) is_inside = is_inside & is_in_domain(stage, axis, cell, 0);
        cells = cells | either(is_inside, r.constant(Type::u32, 1U << cell), 0);
      }
      in_domain_.push(cells);
    }
  }

  Expr& at(Pipeline::Register which) const { return registers.at[which.age * pipeline_.windows.size + which.window]; }

  /// `body` is the level's stage, and `round` the steps that a standing tile has done.
  STREAMLIB_COLD void run(int level, const Program& body, Expr round) {
    const Pipeline::Level& what = pipeline_.levels.at[level];
    Expr cells = in_domain_.at[what.stage];
    if (shape_.plan.streams) {
      const Expr is_wanted = what.step < r_.input(Input::steps);
      cells = either(is_wanted & is_in_domain(what.stage, shape_.sliding_axis(), 0, what.lag), cells, 0);
    }
    const Expr step = (r_.input(Input::step).as(Type::offset) + round + what.step).as(Type::i32);
    r_.open(body);
    for (int cell = 0; cell < pipeline_.patch_size(); ++cell)
      run_cell(level, cell, step, patch_.is_interior | ((cells & (std::int64_t{1} << cell)) != 0));
  }

 private:
  STREAMLIB_COLD Expr is_in_domain(int stage, int axis, int cell, int lag) const {
    const Expr at = patch_.coordinate(axis, cell, lag).value;
    return shape_.has_edges(axis) ? lies_between(at, at, Input::stage_begin, Input::stage_end, axis, stage) : 1;
  }

  /// A tap that may meet an edge is a choice among registers, one axis at a time.
  STREAMLIB_COLD Expr tap_value(int level, int cell, const Node& tap, Axes offset, int axis) const {
    const Pipeline::Level& what = pipeline_.levels.at[level];
    if (axis == max_rank)
      return at(pipeline_.find(level, model_.track_of(what.stage, tap), pipeline_.cell(cell), offset));
    Expr value = tap_value(level, cell, tap, offset, axis + 1);
    const Edge edge = model_.edge_met(what.stage, tap, axis);
    if (edge == Edge::fault || edge == Edge::wrap) return value;

    const std::int64_t wanted = offset[axis];
    Expr distance = patch_.coordinate(axis, cell, what.lag).value;
    if (wanted > 0)
      distance = r_.input(Input::extent, axis, shape_.argument_of(2 * model_.field_of(what.stage, tap.argument))) - 1 -
                 distance;
    if (edge == Edge::zero) return either(distance < std::abs(wanted), 0, value);
    for (std::int64_t near = 0; near < std::abs(wanted); ++near) {
      offset[axis] = redirected_offset(edge, wanted, near);
      const Expr other = tap_value(level, cell, tap, offset, axis + 1);
      value = either(distance == near, other, value);
    }
    return value;
  }

  /// A cell may repeat a neighbouring tile's work, so it scatters and reports only if it is this tile's own.
  STREAMLIB_COLD void run_cell(int level, int cell, Expr step, Expr runs) {
    const Pipeline::Level& what = pipeline_.levels.at[level];
    const auto before = [&](int track) { return at(pipeline_.find(level, track, pipeline_.cell(cell), {})); };
    Expr is_own = runs;
    for (int axis = first_axis(model_.rank); axis < max_rank; ++axis)
      is_own = is_own & patch_.coordinate(axis, cell, what.lag).is_own;
    const bool branches = r_.old.has(Op::begin_if);  // Then stores go to variables.
    List<Expr> stored(model_.tracks.size, {});
    for (int track = 0; track < stored.size && branches; ++track)
      if (pipeline_.changes(level, track)) stored.at[track] = r_.variable(Label::state, before(track));

    for (int id = 0; id < r_.old.size; ++id) {
      const Node& node = r_.old.nodes[id];
      if (node.op == Op::tap) {
        const Expr inside = tap_value(level, cell, node, tap_offset(node), max_rank);
        const Expr anywhere = tap_value(level, cell, node, tap_offset(node), 0);
        r_.replace(id, inside.id == anywhere.id ? inside : either(patch_.is_interior, inside, anywhere));
      } else if (node.op == Op::store) {
        Expr& to = stored.at[model_.track_of(what.stage, node)];
        branches ? r_.write(to, r_[node.in[0]]) : void(to = r_[node.in[0]]);
      } else if (node.op == Op::index || node.op == Op::step) {
        r_.replace(id, node.op == Op::step ? step : patch_.coordinate(node.axis(), cell, what.lag).value.as(node.type));
      } else if (node.op != Op::combine) {  // Only the last step's reductions count, and no tile runs that.
        copy(id, what.stage, is_own);
      }
    }
    for (int track = 0; track < stored.size; ++track) {
      if (!pipeline_.changes(level, track)) continue;
      const Expr value = branches ? r_.read(stored.at[track]) : stored.at[track];
      at({pipeline_.version_before(level + 1, track) * pipeline_.patch_size() + cell, 0}) =
          either(runs, value, before(track));
    }
  }

  /// The stages' arguments and pools lie end to end in the tile's.
  STREAMLIB_COLD void copy(int id, int stage, Expr is_own) {
    const Op op = r_.old.nodes[id].op;
    // A check takes no second branch: PoCL 3.1 has miscompiled a tile in which it did.
    const Expr passes = op == Op::check ? r_[r_.old.nodes[id].in[0]] | negation(is_own) : Expr();
    if (op == Op::scatter) r_.begin_if(is_own);
    const int copy = r_.copy(id);
    Node& node = r_.nodes.at[copy];
    if (op == Op::check || has_trait(op, Trait::accesses | Trait::leaf))
      node.argument += model_.stages.at[stage].first_argument;
    while (op == Op::lookup && stage-- > 0) node.immediate += model_.stages.at[stage].program->pool_size;
    if (op == Op::check) node.in[0] = static_cast<int>(passes.id);
    if (op == Op::scatter) r_.end_then();
  }

  Rewriter& r_;
  const TileShape& shape_;
  const StepModel& model_;
  const Pipeline& pipeline_;
  const Patch& patch_;
  List<Expr> in_domain_;  // For each stage, a bit for each cell. One word is the cheapest to test.
};

}  // namespace streamlib::detail::lower
