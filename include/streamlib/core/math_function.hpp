#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace streamlib::detail {

/// The functions of <cmath> whose operands and result all have one floating-point type. The tracer composes the rest.
/// Those before cbrt are exact, and so give the same bits on every device.
enum class MathFunction : std::uint8_t {
  abs,
  copysign,
  floor,
  ceil,
  trunc,
  round,
  rint,
  sqrt,
  fma,
  fmod,
  remainder,
  nextafter,
  cbrt,
  hypot,
  exp,
  exp2,
  expm1,
  log,
  log2,
  log10,
  log1p,
  pow,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  atan2,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  erf,
  erfc,
  tgamma,
  lgamma,
};

struct MathInfo {
  std::string_view opencl_name;
  int arity;
  bool costly;  ///< Takes tens of instructions, so a branch around it pays.
};

/// In the order of MathFunction.
inline constexpr auto math_table = std::to_array<MathInfo>({
    {"fabs", 1, false},     {"copysign", 2, false}, {"floor", 1, false}, {"ceil", 1, false},  {"trunc", 1, false},
    {"round", 1, false},    {"rint", 1, false},     {"sqrt", 1, false},  {"fma", 3, false},   {"fmod", 2, true},
    {"remainder", 2, true}, {"nextafter", 2, true}, {"cbrt", 1, true},   {"hypot", 2, true},  {"exp", 1, true},
    {"exp2", 1, true},      {"expm1", 1, true},     {"log", 1, true},    {"log2", 1, true},   {"log10", 1, true},
    {"log1p", 1, true},     {"pow", 2, true},       {"sin", 1, true},    {"cos", 1, true},    {"tan", 1, true},
    {"asin", 1, true},      {"acos", 1, true},      {"atan", 1, true},   {"atan2", 2, true},  {"sinh", 1, true},
    {"cosh", 1, true},      {"tanh", 1, true},      {"asinh", 1, true},  {"acosh", 1, true},  {"atanh", 1, true},
    {"erf", 1, true},       {"erfc", 1, true},      {"tgamma", 1, true}, {"lgamma", 1, true},
});

constexpr MathInfo info(MathFunction function) { return math_table[static_cast<std::size_t>(function)]; }

static_assert(info(MathFunction::lgamma).opencl_name == "lgamma", "math_table needs one row for each MathFunction");

}  // namespace streamlib::detail
