#pragma once

#include <cmath>
#include <initializer_list>
#include <utility>

#include <streamlib/plan/exchange.hpp>
#include <streamlib/plan/families.hpp>

namespace streamlib::detail {

/// Lays tiles of the plan's work-groups over the region. Returns false if their margins leave no room.
STREAMLIB_COLD inline bool cover_with_groups(GroupPlan& plan, const StepModel& model, const Reach& needed) {
  for (int axis = first_axis(model.rank) + (plan.streams ? 1 : 0); axis < max_rank; ++axis)
    if (!plan.cover(model, axis, plan.items[axis] * plan.patch[axis], needed,
                    axis == last_axis ? vector_cells(plan) : 1))
      return false;
  return true;
}

/// Tries work-group shapes and depths against an estimate of their cycles.
class OpenclPlanner {
 public:
  /// Each `retreat` halves what a plan may ask of the device.
  STREAMLIB_COLD OpenclPlanner(const StepModel& model, DeviceLimits limits, std::int64_t steps, int retreat)
      : model_(model),
        limits_(limits),
        family_(limits.is_gpu ? gpu_family : cpu_driver_family),
        steps_(steps),
        weight_(weigh(model)) {
    if (retreat > 3) return;
    register_budget_ = family_.state_registers >> retreat;
    limits_.local_memory >>= retreat;
    limits_.max_group_size = static_cast<int>(least(family_.max_group_size, limits.max_group_size)) >> retreat;
    best_.cost = sweep_cost();

    using Shapes = std::initializer_list<Axes>;
    const auto try_all = [this](bool streams, Shapes groups, Shapes patches) {
      for (const Axes& items : groups)
        for (const Axes& patch : patches)
          if (product(items) <= limits_.max_group_size)
            streams ? try_sliding(items, patch) : try_standing(items, patch);
    };
    if (model.rank == 1) {
      try_all(false, {{1, 1, 1, 32}, {1, 1, 1, 128}}, {{1, 1, 1, 1}, {1, 1, 1, 4}, {1, 1, 1, 8}, {1, 1, 1, 16}});
      try_all(false, {{1, 1, 1, 256}}, {{1, 1, 1, 1}, {1, 1, 1, 4}});
    } else if (model.rank == 2) {
      try_all(false, {{1, 1, 8, 8}, {1, 1, 16, 16}, {1, 1, 4, 64}, {1, 1, 64, 4}},
              {{1, 1, 1, 1}, {1, 1, 2, 2}, {1, 1, 4, 2}, {1, 1, 4, 4}, {1, 1, 6, 4}});
      try_all(true, {{1, 1, 1, 64}, {1, 1, 1, 128}}, {{1, 1, 1, 1}, {1, 1, 1, 2}, {1, 1, 1, 4}});
    } else {
      try_all(false, {{1, 4, 8, 8}}, {{1, 1, 1, 1}, {1, 2, 1, 1}, {1, 2, 2, 2}, {1, 4, 2, 2}});
      try_all(true, {{1, 1, least(16, most(1, limits_.max_group_size / 16)), 16}},
              {{1, 1, 1, 2}, {1, 1, 2, 2}, {1, 1, 3, 2}, {1, 1, 2, 4}, {1, 1, 3, 4}, {1, 1, 4, 4}});
      try_all(true, {{1, 1, 25, 10}}, {{1, 1, 2, 4}});  // Margins of four cells leave it rows of 32.
    }
  }

  const GroupPlan& plan() const { return best_; }

 private:
  /// What a work-item does in one round, and how many groups a compute unit holds.
  struct Load {
    double instructions;
    std::int64_t groups;
  };

  double arithmetic() const { return weight_.instructions * weight_.widest / 4; }

  STREAMLIB_COLD double sweep_cost() const {
    const double cell =
        std::fmax((weight_.bytes_read + weight_.bytes_written) / family_.bytes_per_cycle,
                  (arithmetic() + family_.per_byte_swept * weight_.widest * model_.reads.size) / family_.lanes);
    return std::fmax(family_.queueing * model_.stages.size,
                     family_.start_up + cell * static_cast<double>(model_.region.size()) / limits_.compute_units);
  }

  bool builds_quickly(const GroupPlan& plan) const {
    const auto calls = static_cast<double>(product(plan.patch) * (plan.streams ? plan.depth : 1) * plan.unroll);
    return calls * (weight_.instructions + 2 * model_.reads.size) <= family_.code_per_register * register_budget_;
  }

  /// Between runs of unrolled rounds, values move from register to register. This is for where that weighs most.
  void unroll_further(GroupPlan& plan, int rounds) const {
    const int fewer = std::exchange(plan.unroll, rounds);
    if (!family_.gains_from_unrolling || !builds_quickly(plan)) plan.unroll = fewer;
  }

  /// Also chooses the number of exchange buffers. No groups means that the plan does not fit.
  STREAMLIB_COLD Load load_of(GroupPlan& plan) const {
    const Pipeline pipeline(model_, plan);
    const int state = pipeline.registers();
    if (state > register_budget_ || !builds_quickly(plan)) return {};
    const Exchange exchange(pipeline, product(plan.items));
    plan.exchange_buffers = 2 * exchange.buffer_bytes <= limits_.local_memory ? 2 : 1;
    if (exchange.buffer_bytes > limits_.local_memory) return {};

    double instructions = pipeline.patch_size() * arithmetic() * (plan.streams ? plan.depth : 1);
    for (const Exchange::Vector& vector : exchange.vectors)
      instructions += 1 + vector.count * size_of(vector.type) / 4.0;
    for (const Exchange::Delivery& delivery : exchange.deliveries)
      instructions +=
          1 + exchange.vectors.at[delivery.vector].count * size_of(exchange.vectors.at[delivery.vector].type) / 4.0;
    instructions += family_.per_barrier * pipeline.phases / plan.exchange_buffers;
    if (plan.streams)
      instructions +=
          family_.per_slide + state / family_.registers_per_move +
          family_.per_access * model_.tracks.size * pipeline.patch_size() / static_cast<double>(vector_cells(plan));
    const std::int64_t by_registers =
        family_.registers /
        round_up(family_.fixed_registers + state * 5 / 4 + (plan.streams ? 2 * pipeline.patch_size() : 0), 8) *
        static_cast<int>(family_.lanes) / product(plan.items);
    return {instructions,
            most(1, least(family_.max_groups,
                          least(by_registers, family_.local_memories * limits_.local_memory /
                                                  most(1, plan.exchange_buffers * exchange.buffer_bytes))))};
  }

  STREAMLIB_COLD Reach margins(int depth) const { return find_margins(model_, depth).at[depth * model_.stages.size]; }

  /// The tests that one cell makes to find what lies past an edge.
  STREAMLIB_COLD std::int64_t edge_tests() const {
    std::int64_t tests = 0;
    model_.for_each(Op::tap, [&](int stage, const Node& tap) {
      for (int axis = 0; axis < max_rank; ++axis) {
        const Edge edge = model_.edge_met(stage, tap, axis);
        if (edge != Edge::fault && edge != Edge::wrap) tests += std::abs(tap_offset(tap)[axis]);
      }
    });
    return tests;
  }

  STREAMLIB_COLD void try_standing(const Axes& items, const Axes& patch) {
    if (product(patch) * edge_tests() > family_.max_edge_tests) return;  // Their results are kept through all steps.
    GroupPlan plan;
    plan.items = items, plan.patch = patch, plan.unroll = 2;
    if (weight_.widest == 8) unroll_further(plan, 8);
    const Load load = load_of(plan);
    // Margins are whole vectors, which multiples of four fill.
    for (const int depth : {2, 3, 4, 6, 8, 12, 16, 20, 28, 36, 48, 60, 76, 96, 120}) {
      if (load.groups == 0 || depth >= 2 * steps_) return;
      plan.depth = even_depth(steps_, depth);
      if (!cover_with_groups(plan, model_, margins(plan.depth))) return;
      if (plan.is_resident())
        plan.depth =
            even_depth(steps_, most(2, static_cast<std::int64_t>(family_.longest_launch / (4 * load.instructions))));
      consider(plan, load, plan.depth);
      if (plan.is_resident()) return;
    }
  }

  STREAMLIB_COLD void try_sliding(const Axes& items, const Axes& patch) {
    GroupPlan plan;
    plan.streams = true, plan.items = items, plan.patch = patch;

    const int axis = first_axis(model_.rank);
    for (const bool is_lean : {false, true}) {
      // A lean plan saves registers: in 2-D by a barrier for each level, and in 3-D, which always has those, by loading
      // late.
      plan.levels_per_barrier = is_lean || model_.rank == 3 ? 1 : 1 << 10;
      plan.lead = is_lean && model_.rank == 3 ? 1 : 3;
      for (plan.depth = 1; plan.depth <= least(16, steps_); plan.depth += plan.depth < 6 ? 1 : 2) {
        plan.unroll = 3;
        if (plan.depth == 1 && !is_lean) unroll_further(plan, 6);
        const Reach needed = margins(plan.depth);
        const Load load = load_of(plan);
        if (load.groups == 0 || !cover_with_groups(plan, model_, needed)) break;
        // With so few steps memory is the limit, and it serves whole lines best.
        if (plan.depth <= 2) plan.align_rows(model_, family_.line / weight_.widest);
        plan.counts[axis] = 1;
        const std::int64_t across = product(plan.counts);
        for (const int waves : {1, 2, 3, 4, 6, 8, 12}) {
          plan.cut_strips(model_, most(1, waves * load.groups * limits_.compute_units / across), needed);
          consider(plan, load, static_cast<double>(plan.span(0).extent(axis) + plan.lead + plan.unroll));
        }
      }
    }
  }

  STREAMLIB_COLD void consider(GroupPlan plan, const Load& load, double rounds) {
    const Box span = plan.span(0);
    const auto own = static_cast<double>(product(plan.size)), spanned = static_cast<double>(span.size());
    // The cache serves most of a narrow margin. Memory serves short rows badly, and loads that come late.
    const double margin_misses = std::fmin(1, spanned / own / family_.spans_per_miss);
    const double row = static_cast<double>(plan.size[last_axis]) * weight_.widest;
    const double bytes = (weight_.bytes_read * (own + margin_misses * (spanned - own)) + weight_.bytes_written * own) *
                         std::fmax(1, family_.line / row) *
                         (plan.streams && plan.lead == 1 ? 1 + weight_.widest / family_.late_load_bytes : 1);
    // The time for a compute unit to run some groups side by side. Computing hides the wait for memory in part.
    const auto wave = [&](std::int64_t groups) {
      const double computing = rounds * load.instructions *
                               (static_cast<double>(groups * product(plan.items)) + family_.latency_items) /
                               family_.lanes;
      const double moving = static_cast<double>(groups) * bytes / family_.bytes_per_cycle;
      const double overlap = family_.overlap[plan.streams ? 1 : 0][groups > 1 ? 1 : 0];
      return groups == 0 ? 0 : std::pow(std::pow(computing, overlap) + std::pow(moving, overlap), 1 / overlap);
    };
    const std::int64_t groups = divide_up(product(plan.counts), limits_.compute_units);
    const double stragglers = plan.streams ? wave(least(groups, load.groups)) / 2 : 0;  // Tiles at an edge are slower.
    const std::int64_t full_waves = groups / load.groups;
    const double pass =
        (static_cast<double>(full_waves) * wave(load.groups) + wave(groups % load.groups) + stragglers) *
        (plan.streams && model_.rank == 2 ? family_.small_group_speedup : 1);
    plan.cost = std::fmax(family_.queueing, family_.start_up + pass) *
                static_cast<double>(divide_up(steps_, plan.depth)) / static_cast<double>(steps_);
    plan.cost += pass / plan.depth / 64;  // Of plans that the host holds back alike, the lighter.
    if (plan.cost < best_.cost) best_ = plan;
  }

  const StepModel& model_;
  DeviceLimits limits_;
  const OpenclFamily& family_;
  std::int64_t steps_;
  StepWeight weight_;
  int register_budget_ = 0;
  GroupPlan best_;
};

}  // namespace streamlib::detail
