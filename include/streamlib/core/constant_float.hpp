#pragma once

// Floating-point numbers taken apart into integers and rounded back. Compilers refuse to evaluate an operation that
// overflows or gives NaN, and Clang evaluates nothing from <cmath>, but integers can do the same work exactly.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace streamlib::detail::constant {

__extension__ using UInt128 = unsigned __int128;

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
inline constexpr Bits<T> sign_mask = Bits<T>{1} << (8 * sizeof(T) - 1);
template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

template <class T>
constexpr bool is_negative(T x) {
  return (std::bit_cast<Bits<T>>(x) & sign_mask<T>) != 0;
}

template <class T>
constexpr T with_sign(T x, bool negative) {
  return std::bit_cast<T>((std::bit_cast<Bits<T>>(x) & ~sign_mask<T>) | (negative ? sign_mask<T> : 0));
}

template <class T>
constexpr T magnitude(T x) {
  return with_sign(x, false);
}

template <class T>
constexpr bool is_nan(T x) {
  return __builtin_isnan(x);
}

template <class T>
constexpr bool is_infinite(T x) {
  return x == infinity<T> || x == -infinity<T>;
}

/// The finite number ±significand * 2^exponent. Whoever drops bits sets the lowest one, so that rounding stays right.
struct Unpacked {
  bool negative;
  UInt128 significand;
  int exponent;

  constexpr int width() const {
    const auto high = static_cast<std::uint64_t>(significand >> 64);
    return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<std::uint64_t>(significand));
  }

  /// The same number, scaled to another exponent.
  constexpr Unpacked at_exponent(int target) const {
    if (target <= exponent) return {negative, significand << (exponent - target), target};
    const int dropped = std::min(target - exponent, 127);
    const UInt128 kept = significand >> dropped;
    return {negative, kept | (kept << dropped != significand ? 1 : 0), target};
  }

  constexpr Unpacked at_width(int bits) const { return at_exponent(exponent + width() - bits); }
};

template <class T>
inline constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
template <class T>
inline constexpr int least_exponent = std::numeric_limits<T>::min_exponent - std::numeric_limits<T>::digits;

template <class T>
constexpr Unpacked unpack(T x) {
  const auto bits = std::bit_cast<Bits<T>>(magnitude(x));
  const Bits<T> binade = std::max<Bits<T>>(bits >> fraction_bits<T>, 1) - 1;
  return {is_negative(x), bits - (binade << fraction_bits<T>), static_cast<int>(binade) + least_exponent<T>};
}

/// Rounds to nearest, ties to even. The significand must be below 2^127.
template <class T>
constexpr T pack(Unpacked x) {
  if (x.significand == 0) return with_sign(T{0}, x.negative);
  const int top = x.exponent + x.width();
  if (top > std::numeric_limits<T>::max_exponent) return with_sign(infinity<T>, x.negative);
  const int exponent = std::max(top - std::numeric_limits<T>::digits, least_exponent<T>);
  const auto quarters = static_cast<Bits<T>>(x.at_exponent(exponent - 2).significand);
  const Bits<T> rounded = (quarters + 1 + ((quarters >> 2) & 1)) >> 2;
  // The leading bit, and any carry out of rounding, add to the exponent field.
  const auto binade = static_cast<Bits<T>>(exponent - least_exponent<T>);
  return with_sign(std::bit_cast<T>((binade << fraction_bits<T>)+rounded), x.negative);
}

}  // namespace streamlib::detail::constant
