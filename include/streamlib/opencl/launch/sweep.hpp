#pragma once

#include <vector>

#include <streamlib/opencl/emit/sweep.hpp>
#include <streamlib/opencl/launch/arguments.hpp>

namespace streamlib::detail::opencl {

inline Variant sweep_variant(const Program& program, const Launch& launch, const DeviceLimits& limits) {
  Variant variant{sweep_group_size(limits), fits_int(launch.domain, dense_strides(launch.domain.extents())) ? 0 : 1};
  variant.has_aliases = launch.has_aliases ? 1 : 0;
  for (int i = 0; i < program.parameter_count; ++i) {
    const Placement& placement = launch.arguments[i].placement;
    if (!is_elementwise(program.parameters[i].role) && program.parameters[i].rank == 0) continue;
    if (!fits_int(placement.box(), placement.strides)) variant.is_wide = 1;
    if (placement.strides[last_axis] != 1 && placement.extents[last_axis] > 1) variant.has_unit_strides = 0;
  }
  return variant;
}

/// Builds the kernel with the largest work-groups that the driver takes, and notes their size in `variant`.
inline Executable& sweep_executable(OpenclBackend& backend, const Program& program, const SweepCode& code,
                                    Variant& variant) {
  for (;; variant.group_size /= 4) {
    const struct {
      const char* source;
      Variant variant;
    } key{code.source.data(), variant};
    try {
      return backend.executable(as_key(key), [&]() -> KernelSource {
        return {std::string(code.source), "sweep", variant.options(), variant.group_size, program.traits.fast_math};
      });
    } catch (const Refused&) {
      if (variant.group_size < 16) throw;
    }
  }
}

/// Moves the scalars of a kernel with very many arguments into a buffer, which becomes its first argument.
STREAMLIB_COLD inline Memory spill_scalars(Backend& backend, std::vector<KernelArgument>& arguments) {
  std::vector<std::uint64_t> scalars;
  for (const KernelArgument& argument : arguments)
    if (!argument.is_buffer) scalars.push_back(argument.bits);
  Memory memory(backend, std::ssize(scalars), sizeof scalars[0]);
  backend.write(memory.handle(), 0, scalars.data(), scalars.size() * sizeof scalars[0]);
  std::erase_if(arguments, [](const KernelArgument& argument) { return !argument.is_buffer; });
  arguments.insert(arguments.begin(), KernelArgument::buffer(memory.handle()));
  return memory;
}

/// Queues one launch over a domain that is not empty.
inline void sweep(OpenclBackend& backend, const Program& program, const SweepCode& code, const Launch& launch) {
  if (program.has(Role::append) || program.has(Role::reduction)) fail("Append and Reduction do not run on OpenCL yet");
  Variant variant = sweep_variant(program, launch, backend.limits);
  Executable& executable = sweep_executable(backend, program, code, variant);
  const SweepGrid grid = sweep_grid(launch.domain, launch.rank, variant.group_size, code.unroll);
  const Box inside = interior_of(program, launch);
  const std::int64_t groups = product(grid.tiles), most_at_once = max_groups(variant.group_size);

  std::vector<KernelArgument> arguments;
  arguments.reserve(code.bindings.size());
  for (Axes first{}; first[last_axis] < groups; first[last_axis] += most_at_once) {
    const Axes* numbers[]{&launch.domain.begin, &launch.domain.end, &inside.begin, &inside.end,
                          &grid.origin,         &grid.shifts,       &grid.tiles,   &first};
    arguments.clear();
    for (const Binding& binding : code.bindings)
      arguments.push_back(binding.what == Binding::grid
                              ? offset_argument((*numbers[binding.argument])[binding.detail], variant)
                              : bound_argument(binding, launch, variant));
    const Memory scalars =
        spills_scalars(static_cast<int>(arguments.size())) ? spill_scalars(backend, arguments) : Memory();
    backend.enqueue(executable, arguments, least(most_at_once, groups - first[last_axis]));
  }
}

}  // namespace streamlib::detail::opencl
