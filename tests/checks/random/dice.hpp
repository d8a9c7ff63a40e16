// Seeded choices that work in constant evaluation too.
#pragma once
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

/// SplitMix64. Each part of a program gets dice of its own, so what it rolls does not depend on which parts ran.
struct Dice {
  std::uint64_t state;

  constexpr std::uint64_t bits() {
    std::uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  constexpr int roll(int sides) { return static_cast<int>(bits() % sides); }
  constexpr Dice fork() { return {bits()}; }

  /// Mostly small numbers, which make comparisons go both ways; often the extremes.
  template <class T>
  constexpr T number() {
    using Limits = std::numeric_limits<T>;
    const int kind = roll(8);
    if constexpr (std::is_same_v<T, bool>) {
      return kind % 2 == 0;
    } else if constexpr (std::is_integral_v<T>) {
      if (kind == 0) return roll(2) == 0 ? Limits::min() : Limits::max();
      return static_cast<T>(kind < 3 ? bits() : roll(9) - 3);
    } else {
      const T special[]{-T{0},         Limits::infinity(), -Limits::infinity(),  Limits::quiet_NaN(),
                        Limits::max(), Limits::min(),      Limits::denorm_min(), T{2147483648.0}};
      if (kind == 0) return special[roll(8)];
      return kind < 4 ? static_cast<T>(static_cast<std::int32_t>(bits())) / T{1234567}
                      : static_cast<T>(roll(17) - 8) / 2;
    }
  }
};
