// The reference: what a kernel's operations and parameters mean, in plain C++ and without the library's help.
#pragma once
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

namespace plain {

/// Floating to integer saturates, and NaN gives 0.
template <class To, class From>
To cast(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    if (std::isnan(value)) return 0;
    if (value >= std::ldexp(1.0, std::numeric_limits<To>::digits)) return std::numeric_limits<To>::max();
    if (value <= static_cast<double>(std::numeric_limits<To>::min())) return std::numeric_limits<To>::min();
  }
  return static_cast<To>(value);
}

/// One of + - * /. Integers wrap, and a floating result is rounded before anything else uses it.
template <class A, class B>
auto arithmetic(char symbol, A left, B right) {
  using T = decltype(left + right);
  __extension__ using Exact =
      std::conditional_t<std::is_floating_point_v<T>, T, std::conditional_t<std::is_signed_v<T>, __int128, T>>;
  const Exact a = static_cast<T>(left), b = static_cast<T>(right);
  const volatile T result = static_cast<T>(symbol == '+'   ? a + b
                                           : symbol == '-' ? a - b
                                           : symbol == '*' ? a * b
                                                           : a / b);
  return T{result};
}

template <class A, class B>
auto remainder(A a, B b) {
  return arithmetic('-', a, arithmetic('*', arithmetic('/', a, b), b));
}

template <class A, class B>
auto shift(bool is_left, A a, B count) {
  const int by = static_cast<int>(count & (8 * sizeof(+a) - 1));
  return is_left ? +a << by : +a >> by;
}

inline std::int64_t wrapped(std::int64_t index, std::int64_t period) { return (index % period + period) % period; }

enum class Outside { wraps, reflects, is_zero };

template <class T, Outside outside>
struct Gather {
  const std::vector<T>* elements;

  T operator[](std::int64_t index) const {
    const auto n = std::ssize(*elements);
    if (outside == Outside::is_zero) return index >= 0 && index < n ? (*elements)[index] : T{};
    const std::int64_t phase = wrapped(index, outside == Outside::wraps ? n : 2 * n - 2);
    return (*elements)[phase < n ? phase : 2 * n - 2 - phase];
  }
};

template <class T>
struct Scatter {
  std::vector<T>* elements;

  struct Element {
    T& value;
    void operator=(T other) const { value = other; }
    void operator+=(T other) const { value = arithmetic('+', value, other); }
    void max(T other) const { value = std::max(value, other); }
  };
  Element operator[](std::int64_t index) const { return {(*elements)[wrapped(index, std::ssize(*elements))]}; }
};

template <class T>
struct Append {
  std::vector<T>* elements;
  void push(T value) const { elements->push_back(value); }
};

template <class T, bool is_sum>
struct Reduction {
  T* result;
  void combine(T value) const {
    *result = is_sum ? static_cast<T>(arithmetic('+', *result, value)) : std::max(*result, value);
  }
};

}  // namespace plain
