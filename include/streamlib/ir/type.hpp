#pragma once

#include <bit>
#include <cstdint>
#include <tuple>

#include <streamlib/core/element.hpp>

namespace streamlib::detail {

/// The type of a value in the IR. Composite elements are taken apart before they get here.
/// Only lowered code has `offset`, for coordinates, strides and extents, and its unsigned form `count`. They have 32
/// bits where a launch allows it, else 64, and an offset never overflows.
enum class Type : std::uint8_t { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64, none, offset, count };

inline constexpr int type_count = static_cast<int>(Type::none);

template <Type type>
using Native =
    std::tuple_element_t<static_cast<int>(type),
                         std::tuple<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                                    std::uint32_t, std::int64_t, std::uint64_t, float, double>>;

template <class T>
inline constexpr Type type_of = [] {
  if constexpr (!Scalar<T>)
    return Type::none;
  else if constexpr (std::is_same_v<T, bool>)
    return Type::boolean;
  else if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? Type::f32 : Type::f64;
  else
    return static_cast<Type>(2 * std::bit_width(sizeof(T)) - (std::is_signed_v<T> ? 1 : 0));
}();

inline constexpr struct {
  const char* name;
  int size;
  char kind;  ///< Signed, unsigned or floating.
} types[]{{"bool", 1, 0},     {"char", 1, 's'}, {"uchar", 1, 'u'},  {"short", 2, 's'}, {"ushort", 2, 'u'},
          {"int", 4, 's'},    {"uint", 4, 'u'}, {"long", 8, 's'},   {"ulong", 8, 'u'}, {"float", 4, 'f'},
          {"double", 8, 'f'}, {"void", 0, 0},   {"Offset", 8, 's'}, {"Count", 8, 'u'}};

constexpr int size_of(Type type) { return types[static_cast<int>(type)].size; }
/// The 32-bit registers that a value takes.
constexpr int words_of(Type type) { return (size_of(type) + 3) / 4; }
constexpr const char* name_of(Type type) { return types[static_cast<int>(type)].name; }
constexpr bool is_floating(Type type) { return type == Type::f32 || type == Type::f64; }
constexpr bool is_signed_integer(Type type) { return types[static_cast<int>(type)].kind == 's'; }
constexpr bool is_integer(Type type) { return is_signed_integer(type) || types[static_cast<int>(type)].kind == 'u'; }
constexpr Type unsigned_of(Type type) {
  return type == Type::offset || type == Type::count ? Type::count : size_of(type) == 8 ? Type::u64 : Type::u32;
}

/// A scalar as the IR keeps it. Signed integers are sign-extended.
template <Scalar T>
constexpr std::uint64_t to_bits(T value) {
  if constexpr (std::is_same_v<T, float>)
    return __builtin_bit_cast(std::uint32_t, value);
  else if constexpr (std::is_same_v<T, double>)
    return __builtin_bit_cast(std::uint64_t, value);
  else
    return static_cast<std::uint64_t>(value);
}

template <Scalar T>
constexpr T from_bits(std::uint64_t bits) {
  if constexpr (std::is_same_v<T, float>)
    return __builtin_bit_cast(float, static_cast<std::uint32_t>(bits));
  else if constexpr (std::is_same_v<T, double>)
    return __builtin_bit_cast(double, bits);
  else
    return static_cast<T>(bits);
}

}  // namespace streamlib::detail
