#pragma once

// All that the author of a kernel sees.
#include <streamlib/trace/arrays.hpp>
#include <streamlib/trace/bits.hpp>
#include <streamlib/trace/complex.hpp>
#include <streamlib/trace/function.hpp>
#include <streamlib/trace/inputs.hpp>
#include <streamlib/trace/loops.hpp>
#include <streamlib/trace/math.hpp>
#include <streamlib/trace/operators.hpp>
#include <streamlib/trace/outputs.hpp>
#include <streamlib/trace/print.hpp>
#include <streamlib/trace/random.hpp>
#include <streamlib/trace/vectors.hpp>
