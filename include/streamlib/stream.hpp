#pragma once
#include <streamlib/core/macros_off.hpp>

// The whole library, apart from the opt-in headers beside this one.
#include <streamlib/host/iterate.hpp>
#include <streamlib/host/kernel.hpp>
#include <streamlib/host/mdspan.hpp>
#include <streamlib/host/reduce.hpp>
#include <streamlib/host/stream.hpp>
#include <streamlib/trace/language.hpp>

#ifdef STREAMLIB_HEADER_ONLY
#include <streamlib/runtime/runtime.hpp>
#elif defined(_OPENMP) && !defined(STREAMLIB_RUNTIME_HAS_OPENMP)
#include <streamlib/cpu/threads.hpp>
#endif

#include <streamlib/core/macros_on.hpp>
