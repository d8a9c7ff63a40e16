#pragma once

// Every MathFunction as a constant expression, with the special values of C's Annex F.

#include <streamlib/core/constant_series.hpp>
#include <streamlib/core/math_function.hpp>

namespace streamlib::detail {
namespace constant {

/// Infinity becomes a number so large that most functions reach their limit there by themselves.
constexpr wide::Real widen(double x) {
  if (is_infinite(x)) return x < 0 ? -wide::power_of_two(4000) : wide::power_of_two(4000);
  return x;
}

template <class T>
constexpr T narrow(wide::Real x) {
  using Limits = std::numeric_limits<T>;
  static_assert(std::numeric_limits<wide::Real>::digits > Limits::digits + 10,
                "streamlib: folding this math function needs a long double that is wider than double");
  constexpr wide::Real overflow = Limits::max() + wide::power_of_two(Limits::max_exponent - Limits::digits - 1);
  return x >= overflow || x <= -overflow ? with_sign(infinity<T>, x < 0) : static_cast<T>(x);
}

template <class T>
constexpr T pow(T a, T b) {
  if (a == 1 || b == 0) return 1;
  if (is_nan(a) || is_nan(b)) return not_a_number<T>;
  const bool negative = is_negative(a) && is_odd(b);
  if (a == 0 || is_infinite(a)) return with_sign((a == 0) == (b < 0) ? infinity<T> : 0, negative);
  if (a < 0 && trunc(b) != b) return not_a_number<T>;
  return with_sign(narrow<T>(wide::pow(magnitude(a), widen(b))), negative);
}

/// The functions with f(-x) = -f(x), for a >= 0.
template <MathFunction f, class T>
constexpr T odd_function(T a) {
  using enum MathFunction;
  if (a == 0) return 0;
  const wide::Real x = widen(a);
  switch (f) {
    case cbrt:
      return narrow<T>(wide::exp(wide::log(x) / 3));
    case sin:
      return is_infinite(a) ? not_a_number<T> : narrow<T>(wide::sin(a));
    case tan:
      return is_infinite(a) ? not_a_number<T> : narrow<T>(wide::sin(a) / wide::sin(a, 1));
    case asin:
      return a > 1 ? not_a_number<T> : narrow<T>(wide::atan2(x, wide::sqrt((1 - x) * (1 + x))));
    case atan:
      return narrow<T>(wide::atan2(x, 1));
    case sinh:
      return narrow<T>((wide::expm1(x) - wide::expm1(-x)) / 2);
    case tanh:
      return narrow<T>(1 / (1 + 2 / wide::expm1(2 * x)));
    case asinh:
      return is_infinite(a) ? a : narrow<T>(wide::log1p(x + x * x / (1 + wide::sqrt(1 + x * x))));
    case atanh:
      if (a >= 1) return a == 1 ? infinity<T> : not_a_number<T>;
      return narrow<T>(wide::log1p(2 * x / (1 - x)) / 2);
    default:
      return narrow<T>(wide::erf(x));
  }
}

/// The logarithm of 1 + x or of x, divided by that of a base.
template <class T>
constexpr T logarithm(T x, bool plus_one, wide::Real log_of_base) {
  const T pole = plus_one ? -1 : 0;
  if (x <= pole) return x == pole ? -infinity<T> : not_a_number<T>;
  if (x == 0 || is_infinite(x)) return x;
  return narrow<T>((plus_one ? wide::log1p(x) : wide::log(x)) / log_of_base);
}

template <class T>
constexpr T tgamma(T x) {
  if (x == 0 || x == infinity<T>) return with_sign(infinity<T>, is_negative(x));
  if (x < 0 && trunc(x) == x) return not_a_number<T>;
  return with_sign(narrow<T>(wide::exp(wide::lgamma(x))), x < 0 && is_odd(floor(x)));
}

/// For operands that are not NaN.
template <MathFunction f, class T>
constexpr T inexact_function(T a, T b) {
  using enum MathFunction;
  const wide::Real x = widen(a);
  const wide::Real y = widen(b);
  switch (f) {
    case hypot:
      return narrow<T>(wide::sqrt(x * x + y * y));
    case exp:
      return narrow<T>(wide::exp(x));
    case exp2:
      return narrow<T>(wide::exp2(x));
    case expm1:
      return a == 0 ? a : narrow<T>(wide::expm1(x));
    case log:
      return logarithm(a, false, 1);
    case log2:
      return logarithm(a, false, wide::ln2);
    case log10:
      return logarithm(a, false, std::numbers::ln10_v<wide::Real>);
    case log1p:
      return logarithm(a, true, 1);
    case cos:
      return is_infinite(a) ? not_a_number<T> : narrow<T>(wide::sin(magnitude(a), 1));
    case acos:
      return magnitude(a) > 1 ? not_a_number<T> : narrow<T>(wide::atan2(wide::sqrt((1 - x) * (1 + x)), x));
    case atan2:
      if (a == 0) return with_sign(narrow<T>(is_negative(b) ? wide::pi : 0), is_negative(a));
      return with_sign(narrow<T>(wide::atan2(widen(magnitude(a)), y)), a < 0);
    case cosh:
      return narrow<T>((wide::exp(x) + wide::exp(-x)) / 2);
    case acosh:
      if (a < 1) return not_a_number<T>;
      return is_infinite(a) ? a : narrow<T>(wide::log1p(x - 1 + wide::sqrt((x - 1) * (x + 1))));
    case erfc:
      return narrow<T>(a < 0 ? 1 + wide::erf(-x) : wide::erfc(x));
    case tgamma:
      return constant::tgamma(a);
    case lgamma:
      return is_infinite(a) || (a <= 0 && constant::trunc(a) == a) ? infinity<T> : narrow<T>(wide::lgamma(a));
    default: {
      const T value = odd_function<f>(magnitude(a));
      return is_negative(a) ? -value : value;
    }
  }
}

}  // namespace constant

/// Exact where IEEE 754 says so, and otherwise as docs/math.md lists. Operands beyond the function's arity are zero.
template <MathFunction f, class T>
constexpr T constant_math(T a, T b = {}, T c = {}) {
  using enum MathFunction;
  if constexpr (f == abs) return constant::magnitude(a);
  if constexpr (f == copysign) return constant::with_sign(a, constant::is_negative(b));
  if constexpr (f == fma) return constant::fma(a, b, c);
  if constexpr (f == pow) return constant::pow(a, b);
  if (f == hypot && (constant::is_infinite(a) || constant::is_infinite(b))) return constant::infinity<T>;
  if (constant::is_nan(a) || constant::is_nan(b)) return constant::not_a_number<T>;
  if constexpr (f == floor) return constant::floor(a);
  if constexpr (f == ceil) return -constant::floor(-a);
  if constexpr (f == trunc) return constant::trunc(a);
  if constexpr (f == round || f == rint) return constant::nearest(a, f == rint);
  if constexpr (f == sqrt) return constant::sqrt(a);
  if constexpr (f == fmod) return constant::fmod(a, b);
  if constexpr (f == remainder) return constant::remainder(a, b);
  if constexpr (f >= cbrt) return constant::inexact_function<f>(a, b);
  return constant::nextafter(a, b);
}

}  // namespace streamlib::detail
