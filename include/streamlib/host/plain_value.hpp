#pragma once

#include <limits>
#include <string>

#include <streamlib/core/element.hpp>
#include <streamlib/core/error.hpp>

namespace streamlib::detail {

template <std::integral T, std::integral U>
constexpr bool fits(U value) {
  __extension__ using Wide = __int128;
  return Wide{value} >= Wide{std::numeric_limits<T>::min()} && Wide{value} <= Wide{std::numeric_limits<T>::max()};
}

/// A host value as a T. If it is an integer that does not fit, calls `refuse` with its digits.
template <class T, class U>
T plain_value(const U& value, const auto& refuse) {
  if constexpr (std::is_enum_v<U> && std::is_convertible_v<U, T>) {
    return plain_value<T>(static_cast<std::underlying_type_t<U>>(value), refuse);
  } else if constexpr (std::is_arithmetic_v<T> && std::is_arithmetic_v<U>) {
    static_assert(std::is_floating_point_v<T> || std::is_integral_v<U>,
                  "streamlib: a floating value becomes an integer only by a cast. Write int(x)");
    if constexpr (std::is_integral_v<T> && std::is_integral_v<U>)
      if (!fits<T>(value)) refuse(std::to_string(value));
    return static_cast<T>(value);
  } else if constexpr (std::is_convertible_v<U, T>) {
    return value;
  } else {
    static_assert(never<U>, "streamlib: the value has the wrong type. Element types match exactly");
    return {};
  }
}

}  // namespace streamlib::detail
