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
  bool costly;  ///< Takes tens of instructions, so a branch around it pays.
};

/// In the order of MathFunction.
inline constexpr auto math_table = std::to_array<MathInfo>({
    {"fabs", false}, {"copysign", false}, {"floor", false}, {"ceil", false}, {"trunc", false},    {"round", false},
    {"rint", false}, {"sqrt", false},     {"fma", false},   {"fmod", true},  {"remainder", true}, {"nextafter", true},
    {"cbrt", true},  {"hypot", true},     {"exp", true},    {"exp2", true},  {"expm1", true},     {"log", true},
    {"log2", true},  {"log10", true},     {"log1p", true},  {"pow", true},   {"sin", true},       {"cos", true},
    {"tan", true},   {"asin", true},      {"acos", true},   {"atan", true},  {"atan2", true},     {"sinh", true},
    {"cosh", true},  {"tanh", true},      {"asinh", true},  {"acosh", true}, {"atanh", true},     {"erf", true},
    {"erfc", true},  {"tgamma", true},    {"lgamma", true},
});

constexpr MathInfo info(MathFunction function) { return math_table[static_cast<std::size_t>(function)]; }

static_assert(info(MathFunction::lgamma).opencl_name == "lgamma", "math_table needs one row for each MathFunction");

}  // namespace streamlib::detail
