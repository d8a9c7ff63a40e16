// The inputs that streamlib and its peers share in the suite of primitives. Sizes start with the count. For a
// histogram the bins follow, and whether the data is skewed; for a selection, whether its order is checked.
#pragma once

#include <numeric>

#include "harness/problem.hpp"

namespace bench {

inline constexpr Noise first_floats{1, -1, 3}, second_floats{2, 0, 1}, small_ints{3, 0, 8};

/// Half of `small_ints` lie below this.
inline constexpr int kept_below = 4;

/// Skewed data puts nine tenths of its elements into one bin.
constexpr Noise bin_numbers(const Sizes& sizes) { return {4, 0, sizes[2] != 0 ? 1.1 : sizes[1]}; }

/// A sum, a sum of squares, a minimum and a maximum, brought to one scale.
inline Fingerprint per_element(const Fingerprint& moments, int count) {
  return {moments[0] / count, moments[1] / count, moments[2], moments[3]};
}

/// What is left of a selection's fingerprint if its order is free.
inline Fingerprint without_order(const Fingerprint& sums, long count) {
  return {std::accumulate(sums.begin(), sums.end(), 0.0), static_cast<double>(count)};
}

}  // namespace bench
