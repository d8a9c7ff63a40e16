#pragma once

// Transcendental functions as constant expressions. They work in long double, whose spare digits absorb the rounding
// errors of plain series, and whose spare range keeps every step finite.

#include <array>
#include <numbers>
#include <streamlib/core/constant_exact.hpp>

namespace streamlib::detail::constant::wide {

using Real = long double;

inline constexpr Real pi = std::numbers::pi_v<Real>;
inline constexpr Real ln2 = std::numbers::ln2_v<Real>;

/// first + next(first, 1) + next(that, 2) + ..., until the terms no longer count.
constexpr Real series(Real first, auto next) {
  Real tail = 0;
  Real term = next(first, 1);
  for (int n = 2; tail + term != tail; ++n) {
    tail += term;
    term = next(term, n);
  }
  return first + tail;
}

constexpr Real power_of_two(int n) {
  if (n == 0) return 1;
  const Real root = power_of_two(n / 2);
  if (n % 2 == 0) return root * root;
  return root * root * (n > 0 ? 2 : 0.5L);
}

/// Scales a positive x to within a factor of sqrt(2) of 1, and returns the power of two taken out.
constexpr int normalize(Real& x) {
  int exponent = 0;
  for (; x > 0x1p32L; x *= 0x1p-32L) exponent += 32;
  for (; x < 0x1p-32L; x *= 0x1p32L) exponent -= 32;
  for (; x > std::numbers::sqrt2_v<Real>; x /= 2) ++exponent;
  for (; x < std::numbers::sqrt2_v<Real> / 2; x *= 2) --exponent;
  return exponent;
}

constexpr Real sqrt(Real x) {
  if (x == 0) return 0;
  const int exponent = normalize(x);
  x *= power_of_two(exponent % 2);
  const Real guess = constant::sqrt(static_cast<double>(x));
  return (guess + x / guess) * power_of_two(exponent / 2 - 1);
}

constexpr Real small_expm1(Real x) {
  return series(x, [x](Real term, int n) { return term * x / (n + 1); });
}

/// 2^(high + low), which is more exact than adding them first. It levels off far outside the range of double.
constexpr Real exp2(Real high, Real low = 0) {
  if (high + low > 4000) return power_of_two(4000);
  if (high + low < -4000) return power_of_two(-4000);
  const int whole = static_cast<int>(high + low);
  return (1 + small_expm1((high - whole + low) * ln2)) * power_of_two(whole);
}

constexpr Real exp(Real x) { return exp2(x, x * 0.442695040888963407359924681001892137L); }
constexpr Real expm1(Real x) { return x > -1 && x < 1 ? small_expm1(x) : exp(x) - 1; }

/// x + x * square / 3 + x * square^2 / 5 + ...: atanh(x) if square is x * x, and atan(x) if it is the negative.
constexpr Real odd_series(Real x, Real square) {
  return series(x, [square](Real term, int n) { return term * square * (2 * n - 1) / (2 * n + 1); });
}

constexpr Real small_log1p(Real x) {
  const Real ratio = x / (2 + x);
  return 2 * odd_series(ratio, ratio * ratio);
}

constexpr Real log(Real x) {
  const int exponent = normalize(x);
  return exponent * ln2 + small_log1p(x - 1);
}

constexpr Real log1p(Real x) { return x > -0.3L && x < 0.4L ? small_log1p(x) : log(1 + x); }

constexpr Real pow(Real x, Real y) {
  const int exponent = normalize(x);
  return exp2(y * exponent, y * small_log1p(x - 1) / ln2);
}

/// The sine of x plus some quarter turns, for x within an eighth of a turn of zero.
constexpr Real small_sin(Real x, int quarter_turns) {
  const int is_cosine = quarter_turns & 1;
  const Real value = series(is_cosine != 0 ? 1 : x, [=](Real term, int n) {
    return -term * x * x / ((2 * n - is_cosine) * (2 * n + 1 - is_cosine));
  });
  return (quarter_turns & 2) != 0 ? -value : value;
}

/// The leading bits of 2 / pi: enough to place the largest double within its turn.
inline constexpr std::array<std::uint64_t, 19> two_over_pi = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

/// The sine of a finite x >= 0 plus some quarter turns.
constexpr Real sin(double x, int quarter_turns = 0) {
  if (x < 0.75) return small_sin(x, quarter_turns);
  const Unpacked parts = unpack(x);
  UInt128 angle = 0;  // 2^126 to the quarter turn, so whole turns wrap away
  int shift = parts.exponent + 126;
  for (const std::uint64_t word : two_over_pi) {
    shift -= 64;
    if (shift <= -128 || shift >= 128) continue;
    angle += shift >= 0 ? parts.significand * word << shift : parts.significand * word >> -shift;
  }
  const UInt128 nearest = (angle + (UInt128{1} << 125)) >> 126;
  const UInt128 rest = angle - (nearest << 126);
  const Real signed_rest = rest >> 127 != 0 ? -static_cast<Real>(-rest) : static_cast<Real>(rest);
  return small_sin(signed_rest * 0x1p-127L * pi, static_cast<int>(nearest) + quarter_turns);
}

/// For y >= 0.
constexpr Real atan2(Real y, Real x) {
  if (x < 0) return pi - atan2(y, -x);
  if (y == 0) return 0;
  if (y > x) return pi / 2 - atan2(x, y);
  if (y > 0.42L * x) return pi / 4 - atan2(x - y, x + y);
  return odd_series(y / x, -(y / x) * (y / x));
}

/// Below this erf is summed, and above it erfc.
inline constexpr Real erf_split = 1.5L;

constexpr Real small_erf(Real x) {
  const Real sum = series(x, [x](Real term, int n) { return term * 2 * x * x / (2 * n + 1); });
  return 2 * std::numbers::inv_sqrtpi_v<Real> * exp(-x * x) * sum;
}

/// Laplace's continued fraction.
constexpr Real large_erfc(Real x) {
  Real fraction = x;
  for (int n = 12 + static_cast<int>(400 / (x * x)); n > 0; --n) fraction = x + n / (2 * fraction);
  return std::numbers::inv_sqrtpi_v<Real> * exp(-x * x) / fraction;
}

/// Both for x >= 0.
constexpr Real erf(Real x) { return x < erf_split ? small_erf(x) : 1 - large_erfc(x); }
constexpr Real erfc(Real x) { return x < erf_split ? 1 - small_erf(x) : large_erfc(x); }

/// lgamma(1 + z), as the change in Stirling's series from 16 to 16 + z, less the factors between. Every term is a
/// multiple of z, so the zero at z = 0 costs no digits.
constexpr Real lgamma1p(Real z) {
  constexpr int start = 16;
  constexpr std::array stirling = {1.L / 12,   -1.L / 360,      1.L / 1260, -1.L / 1680,
                                   1.L / 1188, -691.L / 360360, 1.L / 156,  -3617.L / 122400};
  Real factors_less_one = 0;
  for (int k = 1; k < start; ++k) factors_less_one += (1 + factors_less_one) * z / k;
  const Real growth = log1p(z / start);
  Real sum = (start - 0.5L) * growth - log1p(factors_less_one);
  int power = 1;
  for (const Real coefficient : stirling) {
    sum += coefficient * power_of_two(-4 * power) * expm1(-power * growth);
    power += 2;
  }
  return sum + z * (log(start + z) - 1);
}

/// For a finite x that is not a pole.
constexpr Real lgamma(double x) {
  const Real z = x;
  if (x > 2.5) return lgamma1p(z - 1);
  if (x > 1.5) return lgamma1p(z - 2) + log1p(z - 2);
  if (x > 0.5) return lgamma1p(z - 1);
  if (x > -0.5) return lgamma1p(z) - log(magnitude(x));
  const Real distance = magnitude(x - nearest(x, true));
  const Real sine = distance < 0.25L ? small_sin(pi * distance, 0) : small_sin(pi * (0.5L - distance), 1);
  return log(pi / sine) - lgamma1p(-z);
}

}  // namespace streamlib::detail::constant::wide
