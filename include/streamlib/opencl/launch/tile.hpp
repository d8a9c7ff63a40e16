#pragma once

#include <streamlib/opencl/emit/tile.hpp>
#include <streamlib/opencl/launch/arguments.hpp>

namespace streamlib::detail::opencl {

/// What tells one tile kernel from another, without writing it.
STREAMLIB_COLD inline List<std::int64_t> tile_key(const TileShape& shape, const Variant& variant) {
  const StepModel& model = shape.model;
  const TilePlan& plan = shape.plan;
  List<std::int64_t> key;
  for (const int number : {model.rank, model.stages.size, variant.is_wide, plan.streams ? plan.depth : 0,
                           plan.levels_per_barrier, plan.exchange_buffers, plan.unroll, plan.lead})
    key.push(number);
  for (int stage = 0; stage < model.stages.size; ++stage)
    key.push(reinterpret_cast<std::intptr_t>(shape.sweeps[stage]));
  for (const int field : model.argument_fields) key.push(field);
  for (const TileBuffer& buffer : shape.buffers) key.push(buffer.twin * 64 + buffer.width * 2 + buffer.has_unit_stride);
  for (int axis = 0; axis < max_rank; ++axis) {
    key.push(plan.items[axis] * 1024 + plan.patch[axis] * 4 + (model.periods[axis] != 0 ? 2 : 0) +
             (shape.has_edges(axis) ? 1 : 0));
    model.for_each(Op::tap,
                   [&](int stage, const Node& tap) { key.push(static_cast<int>(model.edge_met(stage, tap, axis))); });
  }
  return key;
}

STREAMLIB_COLD inline Variant tile_variant(const StepModel& model, const TilePlan& plan, const Pass& pass) {
  bool is_narrow = fits_int(model.held);
  for (int buffer = 0; buffer < 2 * model.fields.size; ++buffer)
    is_narrow &= fits_int(model.held, placement_of(pass, buffer).strides);
  for (int stage = 0; stage < model.stages.size; ++stage)
    for (const LaunchArgument& argument : pass.launches[stage].arguments)
      is_narrow &= fits_int(argument.placement.box(), argument.placement.strides);
  return {static_cast<int>(product(plan.items)), is_narrow ? 0 : 1};
}

/// One direction of passes, from the front buffers to the back or the other way, ready to queue.
class TilePass {
 public:
  /// Throws Refused, with nothing queued, if the driver will not run the plan. Passes differ only in their steps.
  void enqueue(OpenclBackend& backend, const StepModel& model, const TilePlan& plan, const SweepCode* const* sweeps,
               const Pass& pass) {
    if (executable_ == nullptr) prepare(backend, model, plan, sweeps, pass);
    arguments_.at[first_offset_].bits = pass.first_step;
    arguments_.at[first_offset_ + 1].bits = pass.steps;
    backend.enqueue(*executable_, {arguments_.begin(), arguments_.end()}, groups_);
  }

 private:
  STREAMLIB_COLD void prepare(OpenclBackend& backend, const StepModel& model, const TilePlan& plan,
                              const SweepCode* const* sweeps, const Pass& pass) {
    const TileShape shape{model, plan, sweeps, describe_buffers(model, plan, pass)};
    const Variant variant = tile_variant(model, plan, pass);
    for (int buffer = 0; buffer < shape.buffers.size; ++buffer) {
      if (!shape.exists(buffer)) continue;
      arguments_.push(KernelArgument::buffer(placement_of(pass, buffer).memory));
      arguments_.push({static_cast<std::uint64_t>(placement_of(pass, buffer).start), 8});
    }
    for (int stage = 0; stage < model.stages.size; ++stage)
      for (const Binding& binding : sweeps[stage]->bindings)
        if (shape.passes(stage, binding)) arguments_.push(bound_argument(binding, pass.launches[stage], variant));
    first_offset_ = arguments_.size;
    for_each_offset(shape, pass, [&](const char*, int, int, std::int64_t value) {
      arguments_.push(offset_argument(value, variant));
    });

    std::int64_t bytes = 0;
    for (const KernelArgument& argument : arguments_) bytes = round_up(bytes, argument.size) + argument.size;
    groups_ = product(plan.counts);
    if (bytes > 1024 || groups_ > max_groups(variant.group_size))
      throw Refused("a tile kernel would pass OpenCL's limits");

    const List<std::int64_t> key = tile_key(shape, variant);
    executable_ =
        &backend.executable({reinterpret_cast<const char*>(key.at), key.size * sizeof *key.at}, [&]() -> KernelSource {
          return {TileWriter(shape, pass).source().string(), "tile", variant.options(), variant.group_size,
                  model.stages.at[0].program->traits.fast_math};
        });
  }

  Executable* executable_ = nullptr;
  List<KernelArgument> arguments_;
  int first_offset_ = 0;
  std::int64_t groups_ = 0;
};

}  // namespace streamlib::detail::opencl
