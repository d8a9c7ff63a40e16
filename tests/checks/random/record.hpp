// The variables of a random program.
#pragma once
#include <cstdint>
#include <streamlib/stream.hpp>

/// A value of each type, with padding between them.
struct Record {
  bool flag;
  std::int64_t i64;
  std::int8_t i8;
  std::uint16_t u16;
  float f32;
  std::uint8_t u8;
  std::int32_t i32;
  std::int16_t i16;
  double f64;
  std::uint32_t u32;
  std::uint64_t u64;
};
STREAMLIB_STRUCT(Record, flag, i64, i8, u16, f32, u8, i32, i16, f64, u32, u64);

inline constexpr int field_count = 11;

template <class T>
constexpr auto& field(auto& record) {
  if constexpr (std::is_same_v<T, bool>) return record.flag;
  if constexpr (std::is_same_v<T, std::int8_t>) return record.i8;
  if constexpr (std::is_same_v<T, std::uint8_t>) return record.u8;
  if constexpr (std::is_same_v<T, std::int16_t>) return record.i16;
  if constexpr (std::is_same_v<T, std::uint16_t>) return record.u16;
  if constexpr (std::is_same_v<T, std::int32_t>) return record.i32;
  if constexpr (std::is_same_v<T, std::uint32_t>) return record.u32;
  if constexpr (std::is_same_v<T, std::int64_t>) return record.i64;
  if constexpr (std::is_same_v<T, std::uint64_t>) return record.u64;
  if constexpr (std::is_same_v<T, float>) return record.f32;
  if constexpr (std::is_same_v<T, double>) return record.f64;
}

template <int number>
using TypeNumber = streamlib::detail::Native<static_cast<streamlib::detail::Type>(number % field_count)>;

/// Calls `visit` with a zero of the type that has this number.
template <int first = 0>
constexpr auto with_type(int number, const auto& visit) {
  if constexpr (first + 1 < field_count)
    if (number != first) return with_type<first + 1>(number, visit);
  return visit(TypeNumber<first>{});
}
