// Inputs, expected values and error messages for tests that compare a kernel with plain C++.
#pragma once
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "support.hpp"

/// {f(0), f(1), ..., f(count - 1)}
template <class F>
auto tabulate(int count, F f) {
  std::vector<decltype(f(0))> values(count);
  for (int i = 0; i < count; ++i) values[i] = f(i);
  return values;
}

/// {first, first + 1, ...}
inline std::vector<int> counting(int count, int first = 0) {
  return tabulate(count, [=](int i) { return first + i; });
}

/// Seeded integers from `low` to `high`, both included.
inline std::vector<int> random_ints(int count, int low, int high, unsigned seed = 1) {
  std::mt19937 engine(seed);
  return tabulate(count, [&](int) { return std::uniform_int_distribution<int>(low, high)(engine); });
}

/// Unlike ==, tells -0.0 from 0.0 and finds a NaN equal to itself.
template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

/// Checks that the statements throw an Error whose message matches the regular expression somewhere.
#define CHECK_ERROR(pattern, ...) \
  CHECK_THAT(error_of([&] { __VA_ARGS__; }), Catch::Matchers::Matches("[^]*(" + std::string(pattern) + ")[^]*"))
