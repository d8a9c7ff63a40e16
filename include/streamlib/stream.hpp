#pragma once
#include <streamlib/core/macros_off.hpp>

// The whole library, apart from the opt-in headers beside this one.
#include <streamlib/core/modules.hpp>
#include <streamlib/host/iterate.hpp>
#include <streamlib/host/kernel.hpp>
#include <streamlib/host/mdspan.hpp>
#include <streamlib/host/reduce.hpp>
#include <streamlib/host/stream.hpp>
#include <streamlib/trace/language.hpp>

#ifndef STREAMLIB_LINKED_RUNTIME
#include <streamlib/runtime/runtime.hpp>
#endif

// A process has OpenCL devices if any of its files, apart from a linked runtime, is built with OpenCL.
#ifndef STREAMLIB_NO_OPENCL
namespace streamlib::detail {
extern "C" void streamlib_discover(std::vector<Backend*>& found);
STREAMLIB_OFFER(STREAMLIB_DISCOVERY_OFFER, streamlib_discover)
}  // namespace streamlib::detail
#endif

#include <streamlib/core/macros_on.hpp>
