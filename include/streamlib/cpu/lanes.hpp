#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include <streamlib/core/target.hpp>
#include <streamlib/ir/type.hpp>

#ifdef __SSE2__
#include <immintrin.h>
#endif

// The compiler's vector types, and the few things that they cannot say. No vector is wider than a register.

namespace streamlib::detail::cpu::inline STREAMLIB_TARGET {

template <class T, int lanes>
struct VectorType {
  typedef T type
      __attribute__((vector_size(lanes * sizeof(T))));  // NOLINT(modernize-use-using): GCC would drop the attribute.
};
template <class T, int lanes>
using Vector = typename VectorType<T, lanes>::type;

template <class V>
using LaneOf = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
template <class V>
inline constexpr int lane_count = sizeof(V) / sizeof(LaneOf<V>);

template <int size>
using SignedOfSize = Native<size == 1   ? Type::i8
                            : size == 2 ? Type::i16
                            : size == 4 ? Type::i32
                                        : Type::i64>;

/// A condition that chooses among vectors of type V: all ones or all zeros in each lane.
template <class V>
using MaskFor = Vector<SignedOfSize<sizeof(LaneOf<V>)>, lane_count<V>>;

/// A set of lanes, one bit each.
using LaneSet = unsigned;

template <class V>
STREAMLIB_INLINE V broadcast(LaneOf<V> value) {
  return value - V{};  // Unlike adding zero, this keeps -0.0.
}

template <class V, int... lane>
constexpr V make_lane_numbers(std::integer_sequence<int, lane...>) {
  return V{lane...};
}
template <class V>
inline constexpr V lane_numbers = make_lane_numbers<V>(std::make_integer_sequence<int, lane_count<V>>{});

template <class Mask>
STREAMLIB_INLINE LaneSet lanes_of(Mask mask) {
  [[maybe_unused]] constexpr bool is_narrow = sizeof(LaneOf<Mask>) == 4;
#if STREAMLIB_REGISTER_BYTES == 64
  return is_narrow ? _mm512_movepi32_mask(__m512i(mask)) : _mm512_movepi64_mask(__m512i(mask));
#elif STREAMLIB_REGISTER_BYTES == 32
  return is_narrow ? _mm256_movemask_ps(__m256(mask)) : _mm256_movemask_pd(__m256d(mask));
#elif defined(__SSE2__)
  return is_narrow ? _mm_movemask_ps(__m128(mask)) : _mm_movemask_pd(__m128d(mask));
#else
  LaneSet set = 0;
  for (int lane = 0; lane < lane_count<Mask>; ++lane) set |= static_cast<LaneSet>(mask[lane]) & (1U << lane);
  return set;
#endif
}

template <class Mask>
STREAMLIB_INLINE Mask mask_of(LaneSet set) {
  return (broadcast<Mask>(set) & (broadcast<Mask>(1) << lane_numbers<Mask>)) != 0;
}

template <class V, class Mask>
STREAMLIB_INLINE V blend(Mask mask, V yes, V no) {
  return __builtin_convertvector(mask, MaskFor<V>) ? yes : no;
}

/// Hides where a value came from, so that the compiler cannot contract a product into a later sum.
template <class V>
STREAMLIB_INLINE V opaque(V value) {
#if defined(__SSE2__)
  if constexpr (sizeof(V) == 8 && !std::is_floating_point_v<V>)
    return __builtin_bit_cast(V, opaque(__builtin_bit_cast(double, value)));
  else
    asm("" : "+v"(value));
#elif defined(__aarch64__)
  asm("" : "+w"(value));
#else
  asm("" : "+m"(value));
#endif
  return value;
}

/// Loads a leaf of consecutive elements that lie `stride` bytes apart.
template <class V, int stride>
STREAMLIB_INLINE V load(const std::byte* from) {
  using T = LaneOf<V>;
  V value{};
  if constexpr (stride == sizeof(T)) {
    std::memcpy(&value, from, sizeof value);
  } else {
#pragma GCC unroll 16
    for (int lane = 0; lane < lane_count<V>; ++lane) value[lane] = *reinterpret_cast<const T*>(from + lane * stride);
  }
  return value;
}

template <class V, int stride>
STREAMLIB_INLINE void store(std::byte* to, V value) {
  using T = LaneOf<V>;
  if constexpr (stride == sizeof(T)) {
    std::memcpy(to, &value, sizeof value);
  } else {
#pragma GCC unroll 16
    for (int lane = 0; lane < lane_count<V>; ++lane) *reinterpret_cast<T*>(to + lane * stride) = value[lane];
  }
}

/// Loads some lanes, at any stride, and touches no other memory. The rest are zero.
template <class V>
[[gnu::noinline]] V load_lanes(const std::byte* from, std::int64_t stride, LaneSet set) {
  LaneOf<V> lanes[lane_count<V>]{};
  for (; set != 0; set &= set - 1)
    std::memcpy(&lanes[__builtin_ctz(set)], from + __builtin_ctz(set) * stride, sizeof lanes[0]);
  return __builtin_bit_cast(V, lanes);
}

template <class V>
[[gnu::noinline]] void store_lanes(std::byte* to, std::int64_t stride, V value, LaneSet set) {
  for (; set != 0; set &= set - 1) {
    const LaneOf<V> lane = value[__builtin_ctz(set)];
    std::memcpy(to + __builtin_ctz(set) * stride, &lane, sizeof lane);
  }
}

/// As load_lanes and store_lanes, but one instruction where the machine has one.
template <class V, int stride>
STREAMLIB_INLINE V load_some(const std::byte* from, LaneSet set) {
  [[maybe_unused]] constexpr int size = stride == sizeof(LaneOf<V>) ? stride : 0;
#if STREAMLIB_REGISTER_BYTES == 64
  if constexpr (size == 8) return V(_mm512_maskz_loadu_epi64(static_cast<__mmask8>(set), from));
  if constexpr (size == 4 && sizeof(V) == 64) return V(_mm512_maskz_loadu_epi32(static_cast<__mmask16>(set), from));
  if constexpr (size == 4 && sizeof(V) == 32) return V(_mm256_maskz_loadu_epi32(static_cast<__mmask8>(set), from));
#endif
  return set == (1U << lane_count<V>)-1 ? load<V, stride>(from) : load_lanes<V>(from, stride, set);
}

template <class V, int stride>
STREAMLIB_INLINE void store_some(std::byte* to, V value, LaneSet set) {
  [[maybe_unused]] constexpr int size = stride == sizeof(LaneOf<V>) ? stride : 0;
#if STREAMLIB_REGISTER_BYTES == 64
  if constexpr (size == 8) return _mm512_mask_storeu_epi64(to, static_cast<__mmask8>(set), __m512i(value));
  if constexpr (size == 4 && sizeof(V) == 64)
    return _mm512_mask_storeu_epi32(to, static_cast<__mmask16>(set), __m512i(value));
  if constexpr (size == 4 && sizeof(V) == 32)
    return _mm256_mask_storeu_epi32(to, static_cast<__mmask8>(set), __m256i(value));
#endif
  set == (1U << lane_count<V>)-1 ? store<V, stride>(to, value) : store_lanes(to, stride, value, set);
}

}  // namespace streamlib::detail::cpu::inline STREAMLIB_TARGET
