#pragma once

// IEEE arithmetic that is a constant expression for every operand. Operands of moderate size use the compiler's own.

#include <streamlib/core/constant_float.hpp>

namespace streamlib::detail {
namespace constant {

template <class T>
constexpr T fma(T a, T b, T c) {
  if (is_nan(a) || is_nan(b) || is_nan(c)) return not_a_number<T>;
  const bool negative = is_negative(a) != is_negative(b);
  if (is_infinite(a) || is_infinite(b)) {
    const T product = with_sign(infinity<T>, negative);
    return a == 0 || b == 0 || c == -product ? not_a_number<T> : product;
  }
  if (is_infinite(c)) return c;
  if (a == 0 || b == 0) return with_sign(T{0}, negative) + c;

  const Unpacked x = unpack(a);
  const Unpacked y = unpack(b);
  Unpacked product{negative, x.significand * y.significand, x.exponent + y.exponent};
  if (c == 0) return pack<T>(product);

  Unpacked addend = unpack(c);
  const int exponent = std::max(product.exponent + product.width(), addend.exponent + addend.width()) - 126;
  product = product.at_exponent(exponent);
  addend = addend.at_exponent(exponent);
  if (negative == addend.negative) return pack<T>({negative, product.significand + addend.significand, exponent});
  if (product.significand == addend.significand) return 0;
  if (product.significand > addend.significand) {
    return pack<T>({negative, product.significand - addend.significand, exponent});
  }
  return pack<T>({addend.negative, addend.significand - product.significand, exponent});
}

template <class T>
constexpr T divide(T a, T b) {
  if (is_nan(a) || is_nan(b) || (a == 0 && b == 0) || (is_infinite(a) && is_infinite(b))) return not_a_number<T>;
  const bool negative = is_negative(a) != is_negative(b);
  if (is_infinite(a) || b == 0) return with_sign(infinity<T>, negative);
  if (is_infinite(b) || a == 0) return with_sign(T{0}, negative);
  const Unpacked x = unpack(a).at_width(126);
  const Unpacked y = unpack(b).at_width(53);
  const UInt128 inexact = x.significand % y.significand != 0 ? 1 : 0;
  return pack<T>({negative, x.significand / y.significand | inexact, x.exponent - y.exponent});
}

/// No sum or product of two numbers below this overflows.
template <class T>
inline constexpr T moderate = static_cast<T>(sizeof(T) == 4 ? 0x1p63 : 0x1p511);

template <class T>
constexpr bool are_moderate(T a, T b) {
  return a < moderate<T> && a > -moderate<T> && b < moderate<T> && b > -moderate<T>;
}

}  // namespace constant

template <class T>
constexpr T constant_add(T a, T b) {
  return constant::are_moderate(a, b) ? a + b : constant::fma(a, T{1}, b);
}

template <class T>
constexpr T constant_subtract(T a, T b) {
  return constant::are_moderate(a, b) ? a - b : constant::fma(b, T{-1}, a);
}

template <class T>
constexpr T constant_multiply(T a, T b) {
  return constant::are_moderate(a, b) ? a * b : constant::fma(a, b, -T{0});
}

template <class T>
constexpr T constant_divide(T a, T b) {
  constexpr T tiny = 1 / constant::moderate<T>;
  return constant::are_moderate(a, b) && (b > tiny || b < -tiny) ? a / b : constant::divide(a, b);
}

constexpr float constant_narrow(double x) {
  if (x < 0x1p127 && x > -0x1p127) return static_cast<float>(x);
  return constant::is_nan(x) ? constant::not_a_number<float> : constant::pack<float>(constant::unpack(x));
}

}  // namespace streamlib::detail
