#pragma once

// The functions of <complex>, with the standard's branch cuts. They are meant for finite operands.

#include <numbers>

#include <streamlib/trace/complex_value.hpp>

namespace streamlib {
namespace detail {

template <class T>
constexpr Complex<T> times_i(const Complex<T>& z) {
  return {-z.im, z.re};
}
template <class T>
constexpr Complex<T> over_i(const Complex<T>& z) {
  return {z.im, -z.re};
}

inline constexpr auto from_polar = []<class T>(const Val<T>& radius, const Val<T>& angle) {
  return Complex<T>(radius * cos(angle), select(angle == 0, angle, radius * sin(angle)));
};

}  // namespace detail

/// The second form is for operands of one type, which std::polar would otherwise take.
template <class A, class B>
  requires detail::Operands<A, B>
constexpr auto polar(const A& radius, const B& angle) {
  return detail::on_floating(detail::from_polar, radius, angle);
}
template <detail::TracedScalar A>
constexpr auto polar(const A& radius, const A& angle) {
  return detail::on_floating(detail::from_polar, radius, angle);
}

template <class T>
constexpr Val<T> real(const detail::Complex<T>& z) {
  return z.re;
}
template <class T>
constexpr Val<T> imag(const detail::Complex<T>& z) {
  return z.im;
}
template <class T>
constexpr Val<T> abs(const detail::Complex<T>& z) {
  return hypot(z.re, z.im);
}
template <class T>
constexpr Val<T> arg(const detail::Complex<T>& z) {
  return atan2(z.im, z.re);
}
template <class T>
constexpr Val<T> norm(const detail::Complex<T>& z) {
  return z.re * z.re + z.im * z.im;
}
template <class T>
constexpr detail::Complex<T> conj(const detail::Complex<T>& z) {
  return {z.re, -z.im};
}

template <class T>
constexpr detail::Complex<T> exp(const detail::Complex<T>& z) {
  return polar(exp(z.re), z.im);
}
template <class T>
constexpr detail::Complex<T> log(const detail::Complex<T>& z) {
  return {log(abs(z)), arg(z)};
}
template <class T>
constexpr detail::Complex<T> log10(const detail::Complex<T>& z) {
  return log(z) / std::numbers::ln10_v<T>;
}

template <class T>
constexpr detail::Complex<T> sqrt(const detail::Complex<T>& z) {
  // Scaled so that the sum neither overflows nor loses digits among the subnormal numbers.
  const Bool is_large = max(fabs(z.re), fabs(z.im)) > 1;
  const detail::Complex<T> scaled = z * select(is_large, T{0x1p-2}, T{0x1p62});
  const Val<T> larger = sqrt((fabs(scaled.re) + abs(scaled)) * T{0.5}) * select(is_large, T{2}, T{0x1p-31});
  const Val<T> smaller = select(larger == 0, 0, fabs(z.im) / (2 * larger));
  return {select(z.re < 0, smaller, larger), copysign(select(z.re < 0, larger, smaller), z.im)};
}

template <class A, class B>
  requires detail::ComplexOperands<A, B>
constexpr auto pow(const A& base, const B& exponent) {
  using Z = detail::Complex<detail::CommonPart<A, B>>;
  const Z z = base;
  return select(z == 0, Z(Z(exponent) == 0), exp(exponent * log(z)));
}

template <class T>
constexpr detail::Complex<T> sinh(const detail::Complex<T>& z) {
  return {sinh(z.re) * cos(z.im), cosh(z.re) * sin(z.im)};
}
template <class T>
constexpr detail::Complex<T> cosh(const detail::Complex<T>& z) {
  return {cosh(z.re) * cos(z.im), sinh(z.re) * sin(z.im)};
}
template <class T>
constexpr detail::Complex<T> tanh(const detail::Complex<T>& z) {
  const Val<T> x = clamp(z.re, -40, 40);  // Beyond that the result is 1 or -1, and the squares would overflow.
  const Val<T> sinh_x = sinh(x), cos_y = cos(z.im);
  return detail::Complex<T>(sinh_x * cosh(x), sin(z.im) * cos_y) / (sinh_x * sinh_x + cos_y * cos_y);
}
template <class T>
constexpr detail::Complex<T> sin(const detail::Complex<T>& z) {
  return detail::over_i(sinh(detail::times_i(z)));
}
template <class T>
constexpr detail::Complex<T> cos(const detail::Complex<T>& z) {
  return cosh(detail::times_i(z));
}
template <class T>
constexpr detail::Complex<T> tan(const detail::Complex<T>& z) {
  return detail::over_i(tanh(detail::times_i(z)));
}

// Kahan's formulas, whose products of square roots do not cancel near the branch points.
template <class T>
constexpr detail::Complex<T> asin(const detail::Complex<T>& z) {
  const detail::Complex<T> below = sqrt(1 - z), above = sqrt(1 + z);
  return {atan2(z.re, (below * above).re), asinh((conj(below) * above).im)};
}
template <class T>
constexpr detail::Complex<T> acos(const detail::Complex<T>& z) {
  const detail::Complex<T> below = sqrt(1 - z), above = sqrt(1 + z);
  return {2 * atan2(below.re, above.re), asinh((conj(above) * below).im)};
}
template <class T>
constexpr detail::Complex<T> acosh(const detail::Complex<T>& z) {
  const detail::Complex<T> below = sqrt(z - 1), above = sqrt(z + 1);
  return {asinh((conj(below) * above).re), 2 * atan2(below.im, above.re)};
}
template <class T>
constexpr detail::Complex<T> atanh(const detail::Complex<T>& z) {
  const Val<T> x = fabs(z.re), y = z.im;
  return {copysign(log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, z.re), atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}
template <class T>
constexpr detail::Complex<T> asinh(const detail::Complex<T>& z) {
  return detail::over_i(asin(detail::times_i(z)));
}
template <class T>
constexpr detail::Complex<T> atan(const detail::Complex<T>& z) {
  return detail::over_i(atanh(detail::times_i(z)));
}

}  // namespace streamlib
