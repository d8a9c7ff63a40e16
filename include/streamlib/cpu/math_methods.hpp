#pragma once

// The functions for which xsimd's own method loses many digits, or lets a lane's result depend on its neighbours.

#include <numbers>
#include <streamlib/core/math_function.hpp>
#include <streamlib/cpu/math_batch.hpp>

namespace streamlib::detail::inline STREAMLIB_TARGET::vector_math {

/// xsimd::exp is accurate up to this magnitude: its result and its scale factor are normal numbers.
template <class T>
inline constexpr T exp_limit = either<T>(87, 708);

/// The quotient is a guess, but a rest in the right range can only be the exact one.
template <MathFunction f, class T>
Attempt<T> division_rest(Batch<T> a, Batch<T> b) {
  const Batch<T> zero(T{0});
  const Batch<T> dividend = xsimd::abs(a);
  const Batch<T> divisor = xsimd::abs(b);
  const Batch<T> quotient = xsimd::nearbyint(dividend / divisor);
  const Batch<T> rest = fused(-quotient, divisor, dividend);
  const Batch<T> sign = xsimd::bitofsign(a);
  if constexpr (f == MathFunction::remainder) return {rest ^ sign, xsimd::abs(rest + rest) < divisor};
  return {xsimd::select(rest < zero, rest + divisor, rest) ^ sign, xsimd::abs(rest) < divisor};
}

/// sin, cos and tan. xsimd picks one range reduction for a whole register, so it is given reduced angles only.
template <MathFunction f, class T>
Attempt<T> circular(Batch<T> a) {
  const Mask<T> trusted = xsimd::abs(a) <= Batch<T>(T{0x1p20});
  const Batch<T> x = xsimd::select(trusted, xsimd::abs(a), Batch<T>(T{0}));
  const Batch<T> quarter_turns = xsimd::nearbyint(x * (2 * std::numbers::inv_pi_v<T>));

  // Pi / 2 in pieces, the first two so short that their products are exact.
  using Doubles = Register<T, double>;
  const auto count = __builtin_convertvector(std::bit_cast<Register<T>>(quarter_turns), Doubles);
  auto rest = __builtin_convertvector(std::bit_cast<Register<T>>(x), Doubles) - count * 0x1.921fb544p0;
  if constexpr (sizeof(T) == 4) {
    rest -= count * 0x1.0b4611a626331p-34;
  } else {
    rest = rest - count * 0x1.0b4611a6p-34 - count * 0x1.3198a2e037073p-69;
  }
  const auto [sine, cosine] = xsimd::sincos(std::bit_cast<Batch<T>>(__builtin_convertvector(rest, Register<T>)));

  constexpr int sign_position = 8 * sizeof(T) - 1;
  const auto quadrant = bits_of(quarter_turns + (integer_shift<T> + (f == MathFunction::cos ? 1 : 0)));
  const Mask<T> odd = from_bits<T>(quadrant << sign_position | bits_of(Batch<T>(T{1}))) < Batch<T>(T{0});
  const Batch<T> first = xsimd::select(odd, cosine, sine);
  const Batch<T> value = f == MathFunction::tan ? first / xsimd::select(odd, -sine, cosine)
                                                : first ^ from_bits<T>(quadrant >> 1 << sign_position);
  return {f == MathFunction::cos ? value : value ^ xsimd::bitofsign(a), trusted};
}

/// The logarithm of a positive normal number, with the ten or so extra bits that pow needs.
template <class T>
Extended<T> extended_log(Batch<T> x) {
  using Bits = constant::Bits<T>;
  constexpr auto low_end = std::bit_cast<Bits>(std::numbers::sqrt2_v<T> / 2);
  constexpr int fraction_bits = constant::fraction_bits<T>;
  const auto moved = bits_of(x) + (std::bit_cast<Bits>(T{1}) - low_end);
  const Batch<T> exponent = from_bits<T>(moved >> fraction_bits | std::bit_cast<Bits>(integer_shift<T>)) -
                            (integer_shift<T> + std::numeric_limits<T>::max_exponent - 1);
  const Batch<T> offset = from_bits<T>((moved & ((Bits{1} << fraction_bits) - 1)) + low_end) - T{1};

  // log(1 + offset) = 2 s + 2 s^3 / 3 + 2 s^5 / 5 + ..., where s = offset / (2 + offset).
  const Extended<T> divisor = exact_sum(Batch<T>(T{2}), offset);
  const Batch<T> reciprocal = T{1} / divisor.high;
  const Batch<T> s = offset * reciprocal;
  const Extended<T> back = exact_product(s, divisor.high);
  const Batch<T> s_low = (offset - back.high - back.low - s * divisor.low) * reciprocal;
  const Extended<T> square = exact_product(s, s);
  const Extended<T> cube = exact_product(square.high, s);
  constexpr T two_thirds = T{2} / 3;
  constexpr T two_thirds_low = either<T>(-0x1p-24 / 3, 0x1p-53 / 3);
  const Extended<T> second = exact_product(cube.high, Batch<T>(two_thirds));
  static constexpr auto later_terms = [] {
    std::array<T, sizeof(T) == 4 ? 4 : 10> terms{};
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = 2 / static_cast<T>(2 * i + 5);
    return terms;
  }();
  const Batch<T> small = second.low + (cube.low + square.low * s) * two_thirds + cube.high * two_thirds_low +
                         (s_low + s_low) * (T{1} + square.high) +
                         cube.high * square.high * polynomial(square.high, later_terms);

  constexpr T ln2_high = either<T>(0x1.62e4p-1, 0x1.62e42feep-1);
  constexpr T ln2_low = either<T>(0x1.7f7d1cf79abcap-20, 0x1.a39ef35793c76p-33);
  const Extended<T> fraction = exact_sum(s + s, second.high);
  const Extended<T> whole = exact_sum(exponent * ln2_high, fraction.high);
  return exact_sum(whole.high, whole.low + fraction.low + exponent * ln2_low + small);
}

template <class T>
Attempt<T> power(Batch<T> a, Batch<T> b) {
  using Limits = std::numeric_limits<T>;
  const Batch<T> zero(T{0});
  const Extended<T> log = extended_log(xsimd::abs(a));
  const Extended<T> product = exact_product(b, log.high);
  const Batch<T> rough = xsimd::exp(tamed(product.high));
  const Batch<T> value = rough + rough * (product.low + b * log.low);

  const Mask<T> whole = xsimd::nearbyint(b) == b;
  const Mask<T> odd = whole & (xsimd::nearbyint(b * T{0.5}) != b * T{0.5});
  const Mask<T> vanishes = (a == zero) & (b > zero);
  const Mask<T> ordinary = within(xsimd::abs(a), Limits::min(), Limits::max()) & (whole | (a > zero)) &
                           (xsimd::abs(product.high) < Batch<T>(exp_limit<T>)) & (value > zero);
  return {xsimd::select(vanishes, zero, value) ^ xsimd::select(odd, xsimd::bitofsign(a), zero), ordinary | vanishes};
}

/// Chebyshev fits of (x + centre) erfc(x) exp(x^2) in (x - centre) / (x + centre), from x = 0 to 10 and to 27.
inline constexpr std::array erfc_fit_float = {1.02158271F,      -0.687160719F,  0.279471782F,   -0.0364412293F,
                                              -0.0215058091F,   0.0064720444F,  0.00306198538F, -0.000821891069F,
                                              -0.000588098115F, 3.7639221e-05F, 6.32786175e-05F};
inline constexpr std::array erfc_fit_double = {
    1.0740069070883398,      -0.8833944531698837,    0.5902283571041007,     -0.3104672619005538,
    0.11952776128737143,     -0.02682723462492517,   -0.00121241662936307,   0.0030340620077886123,
    -0.000548309663144011,   -0.0002767778984323993, 0.0001075612702659246,  3.039839957518172e-05,
    -1.7469568620774725e-05, -4.749835794572455e-06, 2.762495446091886e-06,  9.996563629058999e-07,
    -4.026706871716185e-07,  -2.334380505942334e-07, 4.019188893536195e-08,  4.902631771667328e-08,
    2.4973227668752545e-09,  -6.459032159942696e-09, -1.6395485480678698e-09};

template <class T>
Attempt<T> complementary_error(Batch<T> a) {
  constexpr T centre = either<T>(2, 3);
  const Batch<T> zero_from(either<T>(10.1, 27.3));
  const Batch<T> x = xsimd::select(xsimd::abs(a) < zero_from, xsimd::abs(a), zero_from);
  const Batch<T> reciprocal = T{1} / (x + centre);
  const Batch<T> ratio = (x + x) * reciprocal - T{1};
  Batch<T> scaled = reciprocal;
  if constexpr (sizeof(T) == 4) {
    scaled *= polynomial(ratio, erfc_fit_float);
  } else {
    scaled *= polynomial(ratio, erfc_fit_double);
  }
  const Extended<T> square = exact_product(x, x);
  const Batch<T> tail = (scaled - scaled * square.low) * xsimd::exp(-square.high);
  return {xsimd::select(a < Batch<T>(T{0}), T{2} - tail, tail), (a < Batch<T>(either<T>(9, 26))) | (a >= zero_from)};
}

template <class T>
Batch<T> error_function(Batch<T> a) {
  static constexpr auto taylor_terms = [] {
    std::array<T, sizeof(T) == 4 ? 7 : 13> terms{};
    double factor = 2 * std::numbers::inv_sqrtpi;
    for (std::size_t n = 0; n < terms.size(); ++n) {
      terms[n] = static_cast<T>(factor / static_cast<double>(2 * n + 1));
      factor /= -static_cast<double>(n + 1);
    }
    return terms;
  }();
  const Batch<T> x = xsimd::abs(a);
  const Batch<T> large_value = xsimd::copysign(T{1} - complementary_error(x).value, a);
  return xsimd::select(x > Batch<T>(T{0.625}), large_value, a * polynomial(a * a, taylor_terms));
}

}  // namespace streamlib::detail::inline STREAMLIB_TARGET::vector_math
