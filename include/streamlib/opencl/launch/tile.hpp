#pragma once

#include <mutex>

#include <streamlib/lower/lower_tile.hpp>
#include <streamlib/opencl/launch/sweep.hpp>
#include <streamlib/plan/recent_plans.hpp>
#include <streamlib/plan/tiles_opencl.hpp>

namespace streamlib::detail::opencl {

/// What tells one tile kernel from another, without lowering it.
STREAMLIB_COLD inline Text tile_key(const lower::TileShape& shape) {
  const StepModel& model = shape.model;
  const GroupPlan& plan = shape.plan;
  Text key("$0 $1 $2 $3 $4 $5 $6", {model.rank, plan.streams ? plan.depth : 0, plan.levels_per_barrier,
                                    plan.exchange_buffers, plan.unroll, plan.lead, model.stages.size});
  for (const Stage& stage : model.stages) key.add(" $0", {reinterpret_cast<std::intptr_t>(stage.program)});
  for (const int field : model.argument_fields) key.add(" $0", {field});
  for (const lower::TileBuffer& buffer : shape.buffers)
    key.add(" $0 $1 $2", {buffer.layout, buffer.lanes, buffer.has_unit_stride});
  for (int axis = 0; axis < max_rank; ++axis) {
    key.add(" $0 $1 $2 $3 $4 ", {plan.items[axis], plan.patch[axis], model.periods[axis] != 0, shape.has_edges(axis),
                                 axis == shape.sliding_axis() ? plan.margin.above[axis] : 0});
    model.for_each(Op::tap, [&](int stage, const Node& tap) {
      key.add("$0", {static_cast<int>(model.edge_met(stage, tap, axis))});
    });
  }
  return key;
}

/// A tile kernel, which is made once and kept for good.
struct TileKernel {
  const TileKernel* earlier;
  Text key, source;
  List<Binding> bindings;
};

STREAMLIB_COLD inline const TileKernel& tile_kernel(const lower::TileShape& shape) {
  static std::mutex& mutex = *new std::mutex;  // It outlasts the destructors of static objects, which may launch.
  static constinit const TileKernel* latest = nullptr;
  Text key = tile_key(shape);
  const std::lock_guard lock(mutex);
  for (const TileKernel* code = latest; code != nullptr; code = code->earlier)
    if (code->key.view() == key.view()) return *code;
  const Draft draft = lower::lower_tile(shape);
  List<Binding> bindings = bindings_of(view(draft));
  return *(latest = new TileKernel{latest, std::move(key), kernel_source(view(draft), bindings, "tile", false),
                                   std::move(bindings)});
}

STREAMLIB_COLD inline Variant tile_variant(const StepModel& model, const GroupPlan& plan, const Pass& pass) {
  bool is_narrow = fits_int(model.held);
  for (int buffer = 0; buffer < 2 * model.fields.size; ++buffer)
    is_narrow &= fits_int(model.held, lower::placement_of(pass, buffer).strides);
  for (int stage = 0; stage < model.stages.size; ++stage)
    for (const LaunchArgument& argument : pass.launches[stage].arguments)
      is_narrow &= fits_int(argument.placement.box(), argument.placement.strides);
  return {static_cast<int>(product(plan.items)), is_narrow ? 0 : 1, 0};
}

STREAMLIB_COLD inline KernelArgument tile_argument(Binding binding, const lower::TileShape& shape, const Pass& pass,
                                                   const Variant& variant) {
  const StepModel& model = shape.model;
  const GroupPlan& plan = shape.plan;
  const int axis = binding.field, buffer = binding.argument - shape.argument_of(0);
  const auto offset = [&](std::int64_t value) { return offset_argument(value, variant); };
  if (buffer >= 0 && !binding.is(Input::stage_begin) && !binding.is(Input::stage_end)) {
    const Placement& array = lower::placement_of(pass, buffer);
    const Field& field = model.fields.at[buffer / 2];
    if (binding.is(Input::field)) return KernelArgument::buffer(array.memory);
    if (binding.is(Input::start)) return {static_cast<std::uint64_t>(array.start), 8};
    return offset((binding.is(Input::stride)       ? array.strides
                   : binding.is(Input::extent)     ? field.extents
                   : binding.is(Input::held_begin) ? field.held.begin
                                                   : field.held.end)[axis]);
  }
  // clang-format off
  switch (binding.get<Input>()) {
    case Input::step: return {static_cast<std::uint64_t>(pass.first_step), 4};
    case Input::steps: return offset(pass.steps);
    case Input::origin: return offset(plan.origin[axis]);
    case Input::size: return offset(plan.size[axis]);
    case Input::tiles: return offset(plan.counts[axis]);
    case Input::halo: return offset(plan.margin.below[axis]);
    case Input::period: return offset(model.periods[axis]);
    case Input::begin: return offset(model.region.begin[axis] & -(axis == last_axis ? vector_cells(plan) : 1));
    case Input::end: return offset(model.region.end[axis]);
    case Input::interior_begin: return offset(model.interior.begin[axis]);
    case Input::interior_end: return offset(model.interior.end[axis]);
    case Input::stage_begin: return offset(model.stages.at[binding.argument].domain.begin[axis]);
    case Input::stage_end: return offset(model.stages.at[binding.argument].domain.end[axis]);
    default: break;
  }
  // clang-format on
  int stage = model.stages.size - 1;
  while (model.stages.at[stage].first_argument > binding.argument) --stage;
  binding.argument -= model.stages.at[stage].first_argument;
  return bound_argument(binding, pass.launches[stage], variant);
}

/// One direction of passes, from the front buffers to the back or the other way, ready to queue.
class TilePass {
 public:
  /// Throws Refused, with nothing queued, if the driver will not run the plan. Passes differ only in their steps.
  void enqueue(OpenclBackend& backend, const StepModel& model, const GroupPlan& plan, const Pass& pass) {
    if (executable_ == nullptr) prepare(backend, {model, plan, lower::describe_buffers(model, plan, pass)}, pass);
    if (first_step_ >= 0) arguments_.at[first_step_].bits = pass.first_step;
    arguments_.at[steps_].bits = pass.steps;
    backend.enqueue(*executable_, {arguments_.begin(), arguments_.end()}, product(plan.counts));
  }

 private:
  STREAMLIB_COLD void prepare(OpenclBackend& backend, const lower::TileShape& shape, const Pass& pass) {
    const TileKernel& code = tile_kernel(shape);
    const Variant variant = tile_variant(shape.model, shape.plan, pass);
    std::int64_t bytes = 0;
    for (const Binding& binding : code.bindings) {
      if (binding.is(Input::step)) first_step_ = arguments_.size;
      if (binding.is(Input::steps)) steps_ = arguments_.size;
      const KernelArgument argument = tile_argument(binding, shape, pass, variant);
      arguments_.push(argument);
      bytes = round_up(bytes, argument.size) + argument.size;
    }
    if (bytes > 1024 || product(shape.plan.counts) > max_groups(variant.group_size))
      throw Refused("a tile kernel would pass OpenCL's limits");
    executable_ = &executable_of(backend, *shape.model.stages.at[0].program, code.source.view(), "tile", variant);
  }

  Executable* executable_ = nullptr;
  List<KernelArgument> arguments_;
  int first_step_ = -1, steps_ = 0;  // Among the arguments.
};

class GroupTiler final : public Tiler {
 public:
  GroupTiler(OpenclBackend& backend, const StepModel& model) : backend_(backend), model_(model) {}

  STREAMLIB_COLD void choose(std::int64_t steps, int retreat) override {
    const DeviceLimits& limits = backend_.limits;
    follow(recent_plan<GroupPlan>(plan_key(model_, {steps, retreat, limits.is_gpu, limits.compute_units,
                                                    limits.max_group_size, limits.local_memory}),
                                  [&] { return OpenclPlanner(model_, limits, steps, retreat).plan(); }));
  }
  STREAMLIB_COLD void follow(const GroupPlan& plan) { plan_ = plan, sides_[0] = {}, sides_[1] = {}; }
  const TilePlan& plan() const override { return plan_; }
  void run(const Pass& pass, int side) override { sides_[side].enqueue(backend_, model_, plan_, pass); }

  STREAMLIB_COLD void describe(Text& text) const override {
    const int rank = plan_.streams ? model_.rank - 1 : model_.rank;
    text.add("; groups of $0 work-items, each with $1 cells",
             {describe_shape(plan_.items, rank), describe_shape(plan_.patch, rank)});
  }

 private:
  OpenclBackend& backend_;
  const StepModel& model_;
  GroupPlan plan_;
  TilePass sides_[2];
};

}  // namespace streamlib::detail::opencl
