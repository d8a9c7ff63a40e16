#pragma once
#include <streamlib/core/macros_off.hpp>

// The whole library, apart from the opt-in headers beside this one.
#include <streamlib/host/iterate.hpp>
#include <streamlib/host/kernel.hpp>
#include <streamlib/host/mdspan.hpp>
#include <streamlib/host/reduce.hpp>
#include <streamlib/host/stream.hpp>
#include <streamlib/trace/language.hpp>

#include <streamlib/core/macros_on.hpp>
