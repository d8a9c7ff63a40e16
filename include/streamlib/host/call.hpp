#pragma once

#include <string>
#include <vector>

#include <streamlib/cpu/task.hpp>
#include <streamlib/host/region.hpp>
#include <streamlib/opencl/launch/stored_sweep.hpp>

namespace streamlib::detail {

/// All that was made of a kernel, at compile time, for one kind of call.
struct KernelCode {
  const Program& program;
  cpu::Code cpu;
  opencl::SweepCode sweep;
  opencl::SweepCode flat_sweep;  ///< In 1-D, for a kernel without an Index whose arguments turn out to be dense.
};

/// An argument, with its type erased.
struct Argument {
  Region region;  ///< Of a stream.
  bool is_stream = false;
  bool is_in_place = false;
  bool follows_stream = false;  ///< It stands for a whole stream as that is when the call runs, and not for a view.
  std::string bytes;            ///< A value, or the identity of a reduction.
  void* result = nullptr;       ///< The host variable of a reduction.

  // Set by `check`.
  bool needs_second_buffer = false;  ///< An output whose old elements other instances read.
  bool needs_snapshot = false;       ///< An input that a scatter or an append writes.
  bool shares_storage = false;       ///< With another output.
};

/// A kernel with its arguments.
struct Call {
  const KernelCode* code = nullptr;
  cpu::StripCode strips;  ///< Made only for a call that is bound for `iterate`.
  Site site{};
  int rank = 1;
  bool has_domain = false;
  Box domain;
  std::vector<Argument> arguments;

  // Set by `check`.
  Backend* backend = nullptr;
  bool has_aliases = false;
  bool may_fault = false;

  const Program& program() const { return code->program; }
  const Parameter& parameter(int i) const { return code->program.parameters[i]; }
  int count() const { return code->program.parameter_count; }
};

}  // namespace streamlib::detail
