#pragma once

// The math functions that have one right answer, as constant expressions. No operand is NaN.

#include <streamlib/core/constant_arithmetic.hpp>

namespace streamlib::detail::constant {

template <class T>
constexpr T trunc(T x) {
  if (magnitude(x) >= static_cast<T>(0x1p62)) return x;
  return with_sign(static_cast<T>(static_cast<std::int64_t>(x)), is_negative(x));
}

template <class T>
constexpr bool is_odd(T x) {
  return trunc(x) == x && magnitude(x) < static_cast<T>(0x1p62) && static_cast<std::int64_t>(x) % 2 != 0;
}

template <class T>
constexpr T floor(T x) {
  const T whole = trunc(x);
  return whole > x ? whole - 1 : whole;
}

template <class T>
constexpr T nearest(T x, bool ties_to_even) {
  const T whole = trunc(x);
  if (whole == x) return x;
  const T twice_rest = 2 * magnitude(x - whole);
  const bool away = twice_rest == 1 ? !ties_to_even || is_odd(whole) : twice_rest > 1;
  return away ? whole + with_sign(T{1}, x < 0) : whole;
}

template <class T>
constexpr T sqrt(T x) {
  if (x < 0) return not_a_number<T>;
  if (x == 0 || is_infinite(x)) return x;
  Unpacked square = unpack(x).at_width(125);
  if (square.exponent % 2 != 0) square = square.at_width(126);
  UInt128 root = UInt128{1} << 63;
  while (root * root > square.significand) root = (root + square.significand / root) / 2;
  return pack<T>({false, root | (root * root != square.significand ? 1 : 0), square.exponent / 2});
}

template <class T>
constexpr T fmod(T a, T b) {
  if (is_infinite(a) || b == 0) return not_a_number<T>;
  if (magnitude(a) < magnitude(b)) return a;
  const Unpacked divisor = unpack(b);
  Unpacked rest = unpack(a);
  do {
    rest = rest.at_exponent(std::max(rest.exponent - 64, divisor.exponent));
    rest.significand %= divisor.significand;
  } while (rest.exponent > divisor.exponent);
  return pack<T>(rest);
}

template <class T>
constexpr T remainder(T a, T b) {
  if (is_infinite(a) || b == 0) return not_a_number<T>;
  const T divisor = magnitude(b);
  T rest = fmod(magnitude(a), constant_add(divisor, divisor));
  const bool odd_quotient = rest >= divisor;
  if (odd_quotient) rest -= divisor;
  if (rest > divisor - rest || (rest == divisor - rest && odd_quotient)) rest -= divisor;
  return is_negative(a) ? -rest : rest;
}

template <class T>
constexpr T nextafter(T from, T to) {
  if (from == to) return to;
  if (from == 0) return with_sign(std::numeric_limits<T>::denorm_min(), to < 0);
  const auto bits = std::bit_cast<Bits<T>>(from);
  return std::bit_cast<T>((from < to) == (from > 0) ? bits + 1 : bits - 1);
}

}  // namespace streamlib::detail::constant
