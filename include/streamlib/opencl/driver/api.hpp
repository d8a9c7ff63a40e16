#pragma once

// The user's own settings stand, if they came first.
#ifndef CL_HPP_TARGET_OPENCL_VERSION
#define CL_HPP_TARGET_OPENCL_VERSION 120
#endif
#ifndef CL_HPP_MINIMUM_OPENCL_VERSION
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#endif
#include <CL/opencl.hpp>

#include <streamlib/core/error.hpp>
#include <streamlib/core/function_ref.hpp>

// The wrappers of opencl.hpp own the objects. Calls that can fail go to the C API, since the wrappers' way of failing
// depends on whether the user defined CL_HPP_ENABLE_EXCEPTIONS.

namespace streamlib::detail::opencl {

inline bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
         status == CL_INVALID_BUFFER_SIZE;
}

STREAMLIB_COLD inline Text describe_failure(cl_int status, const char* call, std::string_view device) {
  const char* meaning = is_out_of_memory(status)        ? " (out of memory)"
                        : status == CL_OUT_OF_RESOURCES ? " (out of resources)"
                                                        : "";
  return Text("$0 failed on $1 with OpenCL error $2$3", {call, device, status, meaning});
}

inline void check(cl_int status, const char* call, std::string_view device) {
  if (status != CL_SUCCESS) fail("$0", {describe_failure(status, call, device)});
}

/// A property of a device, or zero if the driver does not know it.
template <class T>
T device_info(cl_device_id device, cl_device_info what) {
  T value{};
  clGetDeviceInfo(device, what, sizeof value, &value, nullptr);
  return value;
}

/// The text that `query(size, characters, size_needed)` gives, or none if it fails.
STREAMLIB_COLD inline std::string queried_text(FunctionRef<cl_int(std::size_t, char*, std::size_t*)> query) {
  std::size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, 0);
  query(size, text.data(), nullptr);
  text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  return text;
}

STREAMLIB_COLD inline std::string device_text(cl_device_id device, cl_device_info what) {
  return queried_text([&](std::size_t size, char* text, std::size_t* needed) {
    return clGetDeviceInfo(device, what, size, text, needed);
  });
}

}  // namespace streamlib::detail::opencl
