// Operands that find the weak spots of math functions, and the measure of an error.
#pragma once
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "support.hpp"

template <class T, class Limits = std::numeric_limits<T>>
inline constexpr auto special_values =
    std::to_array<T>({0, -T{0}, 1, -1, 2, -3, 0.5, -2.5, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),
                      Limits::max(), Limits::lowest(), Limits::min(), Limits::denorm_min(), -Limits::denorm_min()});

template <class T>
T draw_operand(std::mt19937_64& random) {
  using Limits = std::numeric_limits<T>;
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const T unit = static_cast<T>(static_cast<double>(random() >> 11) * 0x1p-52 - 1);
  switch (below(10)) {
    case 0:
      return std::ldexp(unit, Limits::max_exponent - below(2 * Limits::max_exponent + Limits::digits));
    case 1:
      return std::ldexp(unit, below(80) - 40);
    case 2:
      return unit;
    case 3:
      return 4 * unit;
    case 4:
      return 35 * unit;
    case 5:
      return (Limits::max_exponent + Limits::digits) * unit;  // Past both ends of exp and exp2.
    case 6:
      return static_cast<T>(below(41) - 20) / 2;
    case 7:
      return std::ldexp(unit, -below(40)) + std::round(3 * unit);
    case 8:
      return static_cast<T>(below(2 << below(22)) * std::numbers::pi_v<long double> / 2);
    default:
      return below(4) == 0 ? special_values<T>[below(special_values<T>.size())] : 10 * unit;
  }
}

/// Every pair of special values, then `count` seeded random operands.
template <class T>
std::vector<Vec<T, 3>> operand_triples(int count) {
  const auto& special = special_values<T>;
  std::vector<Vec<T, 3>> triples;
  for (std::size_t i = 0; i < special.size(); ++i)
    for (std::size_t j = 0; j < special.size(); ++j)
      triples.push_back({special[i], special[j], special[(i + j) % special.size()]});
  std::mt19937_64 random(2027);
  for (int i = 0; i < count; ++i)
    triples.push_back({draw_operand<T>(random), draw_operand<T>(random), draw_operand<T>(random)});
  return triples;
}

/// In units of the last place of T. It is infinite for a wrong NaN, infinity or sign, also the sign of zero.
template <class T>
double ulp_error(T got, long double want) {
  using Limits = std::numeric_limits<T>;
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (std::isnan(got) || std::isnan(want)) return std::isnan(got) && std::isnan(want) ? 0 : wrong;
  if (std::signbit(got) != std::signbit(want)) return wrong;
  if (std::isinf(got) || std::isinf(static_cast<T>(want))) return got == static_cast<T>(want) ? 0 : wrong;
  const int exponent = std::max(std::ilogb(want), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(got - want), Limits::digits - 1 - exponent));
}

/// The value of a Val that no traced value went into.
template <class T>
constexpr T folded(const Val<T>& literal) {
  return detail::from_bits<T>(literal.value.bits);
}

/// Launches `k` with an In and an Out on the default device.
template <class Result, class Operand>
std::vector<Result> map_on_device(const auto& k, const std::vector<Operand>& operands) {
  const Stream<Operand> in(operands);
  Stream<Result> out(in.size());
  k(in, out);
  return out.to_vector();
}
