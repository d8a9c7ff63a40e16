#pragma once

#include <vector>

#include <streamlib/core/backend.hpp>
#include <streamlib/opencl/runtime/device_info.hpp>

namespace streamlib::detail {

/// A built kernel, or the reason why there is none.
class Executable {
 public:
  cl::Kernel kernel;
  std::size_t group_size = 0;
  std::string refusal;
  std::vector<KernelArgument> arguments;  ///< As last set, since setting one costs time.
};

namespace opencl {

STREAMLIB_COLD inline std::string build_options(cl_device_id device, const KernelSource& source) {
  const char* precision = source.fast_math ? " -cl-fast-relaxed-math"
                          : has_float_feature(device, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
                              ? " -cl-fp32-correctly-rounded-divide-sqrt"
                              : "";
  return Text("-cl-std=CL1.2 -w$0 $1", {precision, source.options}).string();
}

STREAMLIB_COLD inline Executable build(cl_context context, cl_device_id device, const KernelSource& source,
                                       std::string_view device_name) {
  cl_int status = CL_SUCCESS;
  const char* text = source.text.c_str();
  const cl::Program program(clCreateProgramWithSource(context, 1, &text, nullptr, &status));
  check(status, "clCreateProgramWithSource", device_name);

  Executable executable;
  status = clBuildProgram(program(), 1, &device, build_options(device, source).c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS) {
    const std::string log = queried_text([&](std::size_t size, char* to, std::size_t* needed) {
      return clGetProgramBuildInfo(program(), device, CL_PROGRAM_BUILD_LOG, size, to, needed);
    });
    executable.refusal =
        Text("the build of a kernel failed on $0 with OpenCL error $1:\n$2", {device_name, status, log}).string();
    return executable;
  }
  executable.kernel = cl::Kernel(clCreateKernel(program(), source.entry.c_str(), &status));
  check(status, "clCreateKernel", device_name);
  executable.group_size = source.group_size;

  std::size_t largest = 0;
  check(clGetKernelWorkGroupInfo(executable.kernel(), device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest,
                                 nullptr),
        "clGetKernelWorkGroupInfo", device_name);
  if (largest < executable.group_size)
    executable.refusal =
        Text("$0 runs this kernel in groups of $1 at most, not $2", {device_name, largest, source.group_size}).string();
  return executable;
}

}  // namespace opencl
}  // namespace streamlib::detail
