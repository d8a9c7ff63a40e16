#pragma once

// The functions of <cmath> that classify a floating-point number, or take it apart. None of them branches.

#include <cmath>
#include <limits>

#include <streamlib/trace/bits.hpp>

namespace streamlib {
namespace detail {

template <class T>
using SignedBits = std::make_signed_t<constant::Bits<T>>;

template <class T>
inline constexpr int exponent_bias = std::numeric_limits<T>::max_exponent - 1;

/// For the exponents of normal numbers.
template <class T>
constexpr Val<T> power_of_two(const Int& exponent) {
  return bit_cast<T>(Val<SignedBits<T>>(exponent + exponent_bias<T>) << constant::fraction_bits<T>);
}

/// Multiplies by up to three powers of two. A step down stops short of the subnormal numbers, or leaves so much to go
/// that the result is zero, so that only the last step rounds.
template <class T>
constexpr Val<T> scaled(Val<T> x, Int exponent) {
  constexpr int most = exponent_bias<T>, least = 1 - most;
  for (int round = 0; round < 2; ++round) {
    const Int step = select(exponent > most, most, select(exponent < least, least + std::numeric_limits<T>::digits, 0));
    x *= power_of_two<T>(step);
    exponent -= step;
  }
  return x * power_of_two<T>(select(exponent > most, most, select(exponent < least, least, exponent)));
}

/// A finite x that is not zero is `fraction * 2^exponent`, with 0.5 <= |fraction| < 1.
template <class T>
struct Parts {
  Val<T> fraction;
  Int exponent;

  constexpr explicit Parts(const Val<T>& x) {
    using Bits = SignedBits<T>;
    constexpr int shift = constant::fraction_bits<T>;
    constexpr auto field = std::bit_cast<Bits>(constant::infinity<T>);
    const Bool is_subnormal = fabs(x) < std::numeric_limits<T>::min();
    const auto bits = bit_cast<Bits>(select(is_subnormal, x * T{0x1p64}, x));
    fraction = bit_cast<T>((bits & ~field) | std::bit_cast<Bits>(T{0.5}));
    exponent = Int((bits & field) >> shift) - select(is_subnormal, exponent_bias<T> + 63, exponent_bias<T> - 1);
  }
};

}  // namespace detail

// These define a function of x, or of x and y, on operands promoted to T and on each component of vectors.
#define STREAMLIB_OF_X(name, expression)                                                \
  template <detail::Elementwise A>                                                      \
  constexpr auto name(const A& a) {                                                     \
    return detail::on_floating([]<class T>(const Val<T>& x) { return expression; }, a); \
  }
#define STREAMLIB_OF_X_AND_Y(name, expression)                                                              \
  template <class A, class B>                                                                               \
    requires detail::Elementwise<A, B>                                                                      \
  constexpr auto name(const A& a, const B& b) {                                                             \
    return detail::on_floating([]<class T>(const Val<T>& x, const Val<T>& y) { return expression; }, a, b); \
  }

STREAMLIB_OF_X(isnan, x != x)
STREAMLIB_OF_X(isinf, fabs(x) == detail::constant::infinity<T>)
STREAMLIB_OF_X(isfinite, fabs(x) < detail::constant::infinity<T>)
STREAMLIB_OF_X(isnormal, isfinite(x) & (fabs(x) >= std::numeric_limits<T>::min()))
STREAMLIB_OF_X(signbit, bit_cast<detail::SignedBits<T>>(x) < 0)
STREAMLIB_OF_X(fpclassify, select(isfinite(x), select(isnormal(x), FP_NORMAL, select(x == 0, FP_ZERO, FP_SUBNORMAL)),
                                  select(isnan(x), FP_NAN, FP_INFINITE)))
STREAMLIB_OF_X(ilogb, select(isfinite(x), select(x == 0, FP_ILOGB0, detail::Parts<T>(x).exponent - 1),
                             select(isnan(x), FP_ILOGBNAN, std::numeric_limits<int>::max())))
STREAMLIB_OF_X(logb, select(isfinite(x),
                            select(x == 0, -detail::constant::infinity<T>, Val<T>(detail::Parts<T>(x).exponent - 1)),
                            fabs(x)))
STREAMLIB_OF_X(lround, Val<long>(round(x)))
STREAMLIB_OF_X(llround, Val<long long>(round(x)))
STREAMLIB_OF_X(lrint, Val<long>(rint(x)))
STREAMLIB_OF_X(llrint, Val<long long>(rint(x)))
STREAMLIB_OF_X(rsqrt, 1 / sqrt(x))

STREAMLIB_OF_X_AND_Y(isgreater, x > y)
STREAMLIB_OF_X_AND_Y(isgreaterequal, x >= y)
STREAMLIB_OF_X_AND_Y(isless, x < y)
STREAMLIB_OF_X_AND_Y(islessequal, x <= y)
STREAMLIB_OF_X_AND_Y(islessgreater, (x < y) | (x > y))
STREAMLIB_OF_X_AND_Y(isunordered, isnan(x) | isnan(y))
STREAMLIB_OF_X_AND_Y(fmin, select((y < x) | isnan(x), y, x))
STREAMLIB_OF_X_AND_Y(fmax, select((y > x) | isnan(x), y, x))
STREAMLIB_OF_X_AND_Y(fdim, select(x <= y, 0, x - y))
#undef STREAMLIB_OF_X
#undef STREAMLIB_OF_X_AND_Y

template <class A, class B>
  requires detail::Elementwise<A, B>
constexpr auto ldexp(const A& a, const B& exponent) {
  return detail::elementwise(
      []<class X>(const X& x, const auto& n) { return detail::scaled(detail::as<detail::Floating<X>>(x), n); }, a,
      exponent);
}

template <class A, class B>
  requires detail::Elementwise<A, B>
constexpr auto scalbn(const A& a, const B& exponent) {
  return ldexp(a, exponent);
}

template <detail::Operand A>
constexpr auto frexp(const A& a, Int* exponent) {
  const auto x = detail::as<detail::Floating<A>>(a);
  const detail::Parts parts(x);
  const Bool has_parts = isfinite(x) & (x != 0);
  *exponent = select(has_parts, parts.exponent, 0);
  return select(has_parts, parts.fraction, x);
}

template <detail::Operand A, std::floating_point T>
constexpr Val<T> modf(const A& a, Val<T>* whole) {
  const Val<T> x = a;
  *whole = trunc(x);
  return copysign(select(isinf(x), 0, x - *whole), x);
}

}  // namespace streamlib
