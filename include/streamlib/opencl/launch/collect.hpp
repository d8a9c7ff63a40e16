#pragma once

#include <streamlib/opencl/launch/append.hpp>
#include <streamlib/opencl/launch/sweep.hpp>

namespace streamlib::detail::opencl {

/// Room on the device for the reductions whose arguments are host variables.
class HostTotals {
 public:
  HostTotals(Backend& backend, const Program& program, const Launch& launch)
      : backend_(&backend), program_(&program), launch_(&launch) {
    std::int64_t bytes = 0;
    for (int i = 0; i < program.parameter_count; ++i) {
      const Parameter& parameter = program.parameters[i];
      Placement& placement = launch.arguments[i].placement;
      if (parameter.role != Role::reduction || !parameter.is_used || placement.memory != nullptr) continue;
      placement = {nullptr, divide_up(bytes, parameter.element_size)};
      bytes = (placement.start + 1) * parameter.element_size;
      arguments_.push(i);
    }
    if (bytes != 0) memory_ = Memory(backend, bytes, 1);
    for (const int i : arguments_) launch.arguments[i].placement.memory = memory_.handle();
  }

  HostTotals(const HostTotals&) = delete;
  HostTotals& operator=(const HostTotals&) = delete;
  ~HostTotals() {
    for (const int i : arguments_) launch_->arguments[i].placement = {};
  }

  void deliver() const {
    if (arguments_.size == 0 || launch_->arguments[arguments_.at[0]].result == nullptr) return;
    std::string bytes(memory_.bytes(), 0);
    backend_->read(memory_.handle(), 0, bytes.data(), bytes.size());
    for (const int i : arguments_) {
      const int size = program_->parameters[i].element_size;
      std::memcpy(launch_->arguments[i].result, &bytes[launch_->arguments[i].placement.start * size], size);
    }
  }

 private:
  Backend* backend_;
  const Program* program_;
  const Launch* launch_;
  List<int> arguments_;
  Memory memory_;
};

inline int spread_of(const Program& program, int argument, const Placement& bins) {
  const Type type = program.nodes[first_use(program, Op::scatter, argument)].type;
  return bin_spread(bin_span(program, argument, bins), local_bin_count(program, type));
}

/// Launches a kernel that collects. One that appends runs again, from the same state, if its pushes did not fit.
template <bool appends>
void collecting_sweep(const Sweep& sweep) {
  OpenclBackend& backend = sweep.backend;
  const Program& program = sweep.program;
  const Launch& launch = sweep.launch;
  const Variant& variant = sweep.variant;
  std::int64_t tiles = appends ? divide_up(launch.domain.size(), std::int64_t{variant.group_size} * sweep.code.unroll)
                               : product(sweep.grid.tiles);
  const std::int64_t rounds = rounds_per_group(program, tiles, backend.limits), groups = divide_up(tiles, rounds);
  std::int64_t totals = 0, partial_count = 0;
  for (int i = 0; i < program.parameter_count; ++i)
    totals += program.parameters[i].role == Role::reduction ? program.parameters[i].leaf_count : 0;
  const Memory partials = totals != 0 && groups > 1 ? Memory(backend, totals * groups, 8) : Memory();
  const HostTotals host_totals(backend, program, launch);
  std::conditional_t<appends, std::vector<PushLog>, std::span<PushLog>> logs;
  bool is_rerun = false;

  const auto extra = [&](const Binding& binding) -> KernelArgument {
    const auto which = binding.get<Input>();
    if (which == Input::tile_count || which == Input::rounds || which == Input::partial_count)
      return offset_argument(which == Input::tile_count ? tiles
                             : which == Input::rounds   ? rounds
                                                        : partial_count,
                             variant);
    if (which == Input::partials) return KernelArgument::buffer(partials.handle());
    if (which == Input::is_rerun) return {is_rerun, 4};
    const LaunchArgument& argument = launch.arguments[binding.argument];
    for (const PushLog& log : logs)
      if (log.serves(argument)) return log.bound(which);
    return {static_cast<std::uint64_t>(spread_of(program, binding.argument, argument.placement)), 4};
  };

  if constexpr (appends) {
    bool may_overflow = false;
    for (int i = 0; i < program.parameter_count; ++i)
      if (program.parameters[i].role == Role::append && program.parameters[i].is_used)
        may_overflow |=
            logs.emplace_back(backend, program.parameters[i], launch.arguments[i], launch.domain.size()).may_overflow();
    const Checkpoint checkpoint(backend, program, launch, may_overflow);
    for (;; is_rerun = true) {
      for (PushLog& log : logs) log.open(tiles, groups);
      if (is_rerun) checkpoint.restore();
      sweep.enqueue(0, groups, extra);
      bool has_all = true;
      for (PushLog& log : logs) has_all &= log.has_all();
      if (has_all) break;
    }
    for (PushLog& log : logs) log.deliver();
  } else {
    sweep.enqueue(0, groups, extra);
  }
  if (groups > 1 && uses(program, Role::reduction)) {
    tiles = 0, partial_count = groups;
    sweep.enqueue(0, 1, extra);
  }
  for (const PushLog& log : logs) log.commit();  // No stream grows unless all of them can.
  host_totals.deliver();
}

}  // namespace streamlib::detail::opencl
