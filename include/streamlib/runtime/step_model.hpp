#pragma once

#include <span>

#include <streamlib/host/call.hpp>
#include <streamlib/ir/affine.hpp>
#include <streamlib/plan/step.hpp>
#include <streamlib/runtime/storage.hpp>

// Decides whether the calls of a step can be tiled in time. Each function returns the reason why not, or null.

namespace streamlib::detail {

/// Tiles run their steps in no common order, so what scatters from different steps do must not depend on it.
STREAMLIB_COLD inline bool scatters_commute(const Program& program, int argument) {
  const Parameter& parameter = program.parameters[argument];
  if (std::has_single_bit(parameter.updates) && commutes(static_cast<Update>(std::countr_zero(parameter.updates))))
    return true;
  for (int axis = 0; axis < parameter.rank; ++axis) {
    Affine common;
    bool is_own_row = parameter.edges[first_axis(parameter.rank) + axis] == Edge::fault;
    for (const Node& node : program) {
      if (node.op != Op::scatter || node.argument != argument) continue;
      const Affine form = affine_form(program.nodes, node.in[axis]);
      is_own_row &= form.source == Affine::step && (common.source == Affine::unknown || common == form);
      common = form;
    }
    if (is_own_row) return true;
  }
  return false;
}

STREAMLIB_COLD inline const char* kernel_obstacle(const Call& call, const Call& first) {
  const Traits& traits = call.program().traits;
  if (call.backend != first.backend || call.rank != first.rank) return "the kernels differ in device or in dimensions";
  if (traits.fast_math != first.program().traits.fast_math) return "only some of the kernels use fast_math";
  if (call.rank == max_rank) return "tiles have at most three dimensions";
  if (call.domain.empty()) return "a domain is empty";
  if (traits.has_loops) return "a kernel has a loop, so memory is not what limits it";
  if (traits.has_print || traits.uses_atomic_results || call.program().has(Role::append))
    return "a kernel prints, pushes, or uses what an atomic returns";
  for (int i = 0; i < call.count(); ++i) {
    if (call.arguments[i].region.resampling != nullptr) return "an argument is resampled";
    if (call.parameter(i).role == Role::scatter && !scatters_commute(call.program(), i))
      return "a scatter may store to one element in different steps";
  }
  return nullptr;
}

constexpr bool is_field(const Parameter& parameter) {
  return !parameter.taps.empty() || (is_stored(parameter.role) && parameter.is_used);
}

STREAMLIB_COLD inline bool is_same_array(const Region& a, const Region& b) {
  Placement left = a.identity(), right = b.identity();
  for (int axis = 0; axis < max_rank; ++axis)
    if (left.extents[axis] == 1) left.strides[axis] = right.strides[axis];
  return left == right && a.element_size == b.element_size;
}

/// Whatever shares memory with an output must be that very array, and be reached at constant offsets.
STREAMLIB_COLD inline const char* sharing_obstacle(const Call& call, int out, std::span<const Call> calls) {
  const Region& output = call.arguments[out].region;
  for (const Call& other : calls) {
    for (int i = 0; i < other.count(); ++i) {
      const Region& region = other.arguments[i].region;
      if ((&other == &call && i == out) || !other.arguments[i].is_stream) continue;
      if (!overlap(output, region)) continue;
      if (!is_stored(call.parameter(out).role) ||
          !(is_elementwise(other.parameter(i).role) || other.parameter(i).role == Role::gather))
        return "the target of a scatter or a reduction is used elsewhere in the step";
      if (other.parameter(i).is_indexed)
        return "a stream that changes is read at an index that is not the instance's plus a constant";
      if (!is_same_array(output, region)) return "a stream that changes is passed as different views";
    }
  }
  return nullptr;
}

/// Fills in `model`, and the region of each of its fields.
STREAMLIB_COLD inline const char* model_step(std::span<const Call> calls, StepModel& model,
                                             List<const Region*>& regions) {
  model.rank = calls[0].rank;
  bool changes = false;
  for (const Call& call : calls) {
    if (const char* obstacle = kernel_obstacle(call, calls[0])) return obstacle;
    model.stages.push({&call.program(), call.domain, model.argument_fields.size, &call.code->cpu, call.strips});
    for (int i = 0; i < call.count(); ++i) {
      const Parameter& parameter = call.parameter(i);
      const Region& region = call.arguments[i].region;
      if (is_output(parameter.role) && call.arguments[i].is_stream)
        if (const char* obstacle = sharing_obstacle(call, i, calls)) return obstacle;
      int field = is_field(parameter) ? 0 : -1;
      while (field >= 0 && field < regions.size && !is_same_array(*regions.at[field], region)) ++field;
      model.argument_fields.push(field);
      if (field == regions.size) {
        regions.push(&region);
        model.fields.push({region.extents, region.element_size, parameter.leaf_count, Box::none(), Box::none()});
      }
      if (field < 0 || !is_stored(parameter.role)) continue;
      model.fields.at[field].written = model.fields.at[field].written.hull(call.domain);
      changes = true;
    }
  }
  return changes ? complete(model) : "no kernel stores to a stream";
}

}  // namespace streamlib::detail
