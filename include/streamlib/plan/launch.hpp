#pragma once

#include <span>

#include <streamlib/core/backend.hpp>
#include <streamlib/core/function_ref.hpp>
#include <streamlib/ir/program.hpp>

// What the host layer hands a back end, once all is checked and no output overlaps an input.

namespace streamlib::detail {

/// The first thing that went wrong in a launch. Its layout is shared with the OpenCL kernels.
struct Fault {
  std::int64_t is_set = 0;
  std::int64_t kernel = 0;  ///< The launch's `fault_tag`.
  std::int64_t node = 0;
  Axes index{};
  Axes extents{};
};

/// Where the pushes of an Append go.
class AppendTarget {
 public:
  /// How many more elements fit in the stream's memory as it is.
  virtual std::int64_t spare_room() const = 0;
  /// Room for `count` elements after the stream's end and the `kept` ones put there so far. The stream is unchanged
  /// until `commit`.
  virtual Placement reserve(std::int64_t count, std::int64_t kept) = 0;
  virtual void commit(std::int64_t count) = 0;

 protected:
  ~AppendTarget() = default;
};

struct LaunchArgument {
  Placement placement;          ///< Of a stream.
  const void* value = nullptr;  ///< The bytes of a by-value argument, or a reduction's identity.
  void* result = nullptr;       ///< The host variable that gets a reduction, if it has no placement.
  AppendTarget* append = nullptr;
};

struct Launch {
  Box domain;
  int rank = 1;
  int step = 0;
  std::span<LaunchArgument> arguments;
  bool has_aliases = false;      ///< An input is also an output: element for element, or by `in_place`.
  void* fault_record = nullptr;  ///< A Fault in the device's memory, if the launch can fault.
  int fault_tag = 0;
};

/// The indices at which all these offsets stay inside the extents.
constexpr Box inside_of(const Box& offsets, Box extents) {
  for (int axis = 0; axis < max_rank; ++axis) {
    extents.begin[axis] -= offsets.begin[axis];
    extents.end[axis] -= offsets.end[axis] - 1;
  }
  return extents;
}

/// The indices that these offsets reach from a domain.
constexpr Box reached(const Box& offsets, Box domain) {
  if (offsets.empty() || domain.empty()) return Box::none();
  for (int axis = 0; axis < max_rank; ++axis) {
    domain.begin[axis] += offsets.begin[axis];
    domain.end[axis] += offsets.end[axis] - 1;
  }
  return domain;
}

/// The part of the domain where no tap meets an edge.
inline Box interior_of(const Program& program, const Launch& launch) {
  Box interior = launch.domain;
  for (int i = 0; i < program.parameter_count; ++i) {
    const Parameter& parameter = program.parameters[i];
    if (parameter.role == Role::gather && !parameter.taps.empty())
      interior = interior.intersection(inside_of(parameter.taps, launch.arguments[i].placement.box()));
  }
  return interior;
}

/// Whether a tap has to ask where the edge is. One that is sure to run and may not go outside was checked at launch.
constexpr bool minds_edges(const Node& tap, const Parameter& parameter) {
  for (int axis = first_axis(parameter.rank); axis < max_rank; ++axis)
    if (parameter.edges[axis] != Edge::fault || !tap.is(Bounds::unknown)) return true;
  return false;
}

}  // namespace streamlib::detail
