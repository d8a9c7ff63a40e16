#pragma once

#include <streamlib/opencl/emit/fold.hpp>
#include <streamlib/opencl/launch/arguments.hpp>
#include <streamlib/plan/fold.hpp>

namespace streamlib::detail::opencl {

/// All that decides the build of a pass.
struct FoldVariant {
  const char* source;
  Variant variant;
  int unroll;
  std::int16_t scans, is_bare;

  STREAMLIB_COLD std::string options(const Operation& operation) const {
    Text text("$0 -DUNROLL=$1 -DSCANS=$2 -DCOMMUTES=$3 -DSIZE=$4",
              {variant.options(), unroll, scans, operation.commutes, operation.element_size()});
    for (const Node& node : operation.program)
      if (is_bare != 0 && node.op == Op::store && node.field != 0) text.add(" -DBare=$0", {stored_name(node.type)});
    return text.string();
  }
};

inline Executable& fold_executable(OpenclBackend& backend, const Operation& operation, const FoldVariant& key) {
  return backend.executable(as_key(key), [&]() -> KernelSource {
    return {Text("$0$1$2", {key.source, scan_source, fold_source}).string(), "fold", key.options(operation),
            key.variant.group_size};
  });
}

inline bool is_contiguous(const Placement& array) {
  return array.size() == array.extents[last_axis] && (array.size() == 1 || array.strides[last_axis] == 1);
}

/// Queues a planned pass. The first argument of `launch` holds the identity.
inline void run_pass(OpenclBackend& backend, const Operation& operation, std::string_view source, const FoldPass& pass,
                     const Launch& launch) {
  const bool is_wide = !fits_int(Box::of({1, 1, pass.tasks(), pass.block.size()}));
  const Variant variant{pass.group_size, is_wide,
                        is_contiguous(pass.block) && (!pass.is_scan || is_contiguous(pass.to)),
                        pass.block.memory == pass.to.memory};
  Executable& executable =
      fold_executable(backend, operation, {source.data(), variant, pass.unroll, pass.is_scan, pass.is_bare});

  const std::int64_t per_group = pass.unroll == 0 ? pass.group_size : 1;
  const std::int64_t most_at_once = max_groups(pass.group_size) * per_group;
  for (std::int64_t first = 0; first < pass.tasks(); first += most_at_once) {
    const std::int64_t count = least(most_at_once, pass.tasks() - first);
    std::vector<KernelArgument> arguments;
    arguments.reserve(40);
    const auto pass_on = [&](std::initializer_list<std::int64_t> numbers, int size = 8) {
      for (const std::int64_t number : numbers) arguments.push_back({static_cast<std::uint64_t>(number), size});
    };
    for (void* memory : {pass.block.memory, pass.to.memory, pass.carries, launch.fault_record})
      arguments.push_back(KernelArgument::buffer(memory));
    pass_on({launch.fault_tag}, 4);
    for (const Placement* array : {&pass.block, &pass.corners, &pass.to}) {
      const Axes &extents = array->extents, &strides = array->strides;
      pass_on({array->start, extents[1], extents[2], extents[3], strides[0], strides[1], strides[2], strides[3]});
    }
    pass_on({pass.corners.size(), pass.block.size(), pass.piece_size, first, first + count - 1});
    pass_on({pass.is_exclusive}, 4);
    for (const Node& node : operation.program)
      if (node.op == Op::store)
        arguments.push_back(
            bound_argument(instruction(Op::input, node.type, Input::value, 0, node.field), launch, variant));
    backend.enqueue(executable, arguments, divide_up(count, per_group));
  }
}

/// After a refusal all starts over in smaller work-groups.
STREAMLIB_ENTRY void run_fold(OpenclBackend& backend, const FoldCode& code, const FoldPass& whole,
                              const Launch& launch) {
  for (int group = backend.limits.max_group_size;; group = static_cast<int>(least(256, group)) / 4) {
    try {
      return fold_in_passes(
          backend, code.operation, whole,
          [&](FoldPass& pass) { plan_pass(pass, code.operation, backend.limits, group); },
          [&](const FoldPass& pass) { run_pass(backend, code.operation, code.opencl_source, pass, launch); });
    } catch (const Refused&) {
      if (group < 16) throw;
    }
  }
}

}  // namespace streamlib::detail::opencl
