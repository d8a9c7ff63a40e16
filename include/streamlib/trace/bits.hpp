#pragma once

// The functions of <bit>. A signed integer counts as its bits.

#include <streamlib/trace/math_functions.hpp>

namespace streamlib {
namespace detail {

template <class A>
inline constexpr int bit_count = 8 * sizeof(PlainOf<A>);

/// An integer's bits, widened with zeros to a type that needs no promotion.
template <class A>
constexpr auto unsigned_bits(const A& a) {
  static_assert(is_integer(type_of<PlainOf<A>>), "streamlib: the functions of <bit> take integers");
  using Wide = std::conditional_t<bit_count<A> == 64, std::uint64_t, std::uint32_t>;
  return as<Wide>(as<std::make_unsigned_t<PlainOf<A>>>(a));
}

template <Op op, class T>
constexpr Int count_bits(const Val<T>& bits) {
  return Int(apply<op, T>(bits));
}

}  // namespace detail

/// `To` is a plain or a traced scalar type of the operand's size.
template <detail::Operand To, detail::TracedScalar A>
constexpr auto bit_cast(const A& a) {
  using T = detail::PlainOf<To>;
  using From = detail::PlainOf<A>;
  static_assert(sizeof(T) == sizeof(From) && !std::is_same_v<T, bool> && !std::is_same_v<From, bool>,
                "streamlib: bit_cast needs two numbers of the same size");
  if constexpr (std::is_floating_point_v<T> == std::is_floating_point_v<From>) {
    return detail::as<T>(a);
  } else {
    const detail::Value value = detail::value_as<From>(a);
    return detail::record_or_fold<T>(detail::instruction(detail::Op::reinterpret, detail::type_of<T>), {value},
                                     [&] { return detail::from_bits<T>(value.bits); });
  }
}

// Defines `name(x)` on an integer of type T, and on each component of a vector.
#define STREAMLIB_ON_BITS(name, expression)              \
  template <detail::Elementwise A>                       \
  constexpr auto name(const A& a) {                      \
    return detail::elementwise(                          \
        []<class B>(const B& operand) {                  \
          using T [[maybe_unused]] = detail::PlainOf<B>; \
          const auto x = detail::unsigned_bits(operand); \
          return expression;                             \
        },                                               \
        a);                                              \
  }
STREAMLIB_ON_BITS(popcount, detail::count_bits<detail::Op::popcount>(x))
STREAMLIB_ON_BITS(bit_width, detail::bit_count<decltype(+x)> - detail::count_bits<detail::Op::leading_zeros>(x))
STREAMLIB_ON_BITS(countl_zero, detail::bit_count<T> - bit_width(x))
STREAMLIB_ON_BITS(countl_one, countl_zero(Val<T>(~x)))
STREAMLIB_ON_BITS(countr_zero, popcount(Val<T>(~x&(x - 1))))
STREAMLIB_ON_BITS(countr_one, popcount(x & ~(x + 1)))
STREAMLIB_ON_BITS(has_single_bit, popcount(x) == 1)
STREAMLIB_ON_BITS(bit_floor, Val<T>(x&(decltype(x)(1) << (bit_width(x) - 1))))
STREAMLIB_ON_BITS(bit_ceil, Val<T>(select(x <= 1, 1, bit_floor(x - 1) << 1)))
#undef STREAMLIB_ON_BITS

/// A negative count rotates the other way.
template <class A, class B>
  requires detail::Elementwise<A, B>
constexpr auto rotl(const A& a, const B& count) {
  return detail::elementwise(
      []<class X>(const X& x, const auto& by) {
        constexpr int last = detail::bit_count<X> - 1;
        const auto bits = detail::unsigned_bits(x);
        return Val<detail::PlainOf<X>>(bits << (by & last) | bits >> (-(by & last) & last));
      },
      a, count);
}

template <class A, class B>
  requires detail::Elementwise<A, B>
constexpr auto rotr(const A& a, const B& count) {
  return detail::elementwise([](const auto& x, const auto& by) { return rotl(x, -(by & 63)); }, a, count);
}

}  // namespace streamlib
