#pragma once

// All the math of a kernel. Here are min, max and their kin, and the geometry of vectors. None of them branches.

#include <utility>

#include <streamlib/trace/floating.hpp>

namespace streamlib {
namespace detail {

// As in <algorithm>, the first operand wins a tie, and a comparison with NaN.
inline constexpr auto lesser = [](const auto& a, const auto& b) { return select(b < a, b, a); };
inline constexpr auto greater = [](const auto& a, const auto& b) { return select(a < b, b, a); };
inline constexpr auto clamped = []<class X, class L, class H>(const X& a, const L& low, const H& high) {
  const auto x = as<std::common_type_t<PlainOf<X>, PlainOf<L>, PlainOf<H>>>(a);
  return select(x < low, low, select(high < x, high, x));
};

template <class T>
constexpr Val<T> interpolated(const Val<T>& a, const Val<T>& b, const Val<T>& t) {
  const Val<T> step = a + t * (b - a);
  const Val<T> bounded = select((t > 1) == (b > a), greater(b, step), lesser(b, step));
  const Bool spans_zero = ((a <= 0) & (b >= 0)) | ((a >= 0) & (b <= 0));
  return select(spans_zero, t * b + (1 - t) * a, select(t == 1, b, bounded));
}

template <class T, class From>
constexpr Val<T> saturated(Val<From> x) {
  static_assert(is_integer(type_of<T>), "streamlib: saturate_cast gives an integer type");
  if constexpr (is_integer(type_of<From>)) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::cmp_less(+std::numeric_limits<From>::min(), +Limits::min())) x = greater(x, From{Limits::min()});
    if constexpr (std::cmp_less(+Limits::max(), +std::numeric_limits<From>::max())) x = lesser(x, From{Limits::max()});
  }
  return Val<T>(x);
}

/// Two vectors of one width, of which at least one is traced.
template <class A, class B>
concept VectorPair = VectorOperands<A, B> && width<A> == width<B>;

}  // namespace detail

// Each has a second form for operands of one type, which std's templates would otherwise take.
template <class A, class B>
  requires detail::Elementwise<A, B>
constexpr auto min(const A& a, const B& b) {
  return detail::elementwise(detail::lesser, a, b);
}
template <detail::Elementwise A>
constexpr auto min(const A& a, const A& b) {
  return detail::elementwise(detail::lesser, a, b);
}

template <class A, class B>
  requires detail::Elementwise<A, B>
constexpr auto max(const A& a, const B& b) {
  return detail::elementwise(detail::greater, a, b);
}
template <detail::Elementwise A>
constexpr auto max(const A& a, const A& b) {
  return detail::elementwise(detail::greater, a, b);
}

template <class A, class B, class C>
  requires detail::Elementwise<A, B, C>
constexpr auto clamp(const A& a, const B& low, const C& high) {
  return detail::elementwise(detail::clamped, a, low, high);
}
template <detail::Elementwise A>
constexpr auto clamp(const A& a, const A& low, const A& high) {
  return detail::elementwise(detail::clamped, a, low, high);
}

template <detail::Elementwise A>
constexpr auto abs(const A& a) {
  return detail::elementwise(
      []<class X>(const X& x) {
        if constexpr (std::is_floating_point_v<detail::PlainOf<X>>)
          return fabs(x);
        else
          return select(x < 0, -x, +x);
      },
      a);
}

/// The nearest value that the integer type `To` can hold. A floating operand is truncated, and NaN gives 0.
template <detail::Operand To, detail::Elementwise A>
constexpr auto saturate_cast(const A& a) {
  return detail::elementwise(
      []<class X>(const X& x) { return detail::saturated<detail::PlainOf<To>>(detail::as<detail::PlainOf<X>>(x)); }, a);
}

/// As std::lerp: exact at t = 0 and t = 1, and monotonic.
template <class A, class B, class C>
  requires detail::Elementwise<A, B, C>
constexpr auto lerp(const A& a, const B& b, const C& t) {
  return detail::on_floating([](const auto&... each) { return detail::interpolated(each...); }, a, b, t);
}

template <class A, class B, class C>
  requires detail::Elementwise<A, B, C>
constexpr auto hypot(const A& a, const B& b, const C& c) {
  return detail::on_floating([](const auto& x, const auto& y, const auto& z) { return hypot(hypot(x, y), z); }, a, b,
                             c);
}

/// Sums the products from the first component on.
template <class A, class B>
  requires detail::VectorPair<A, B>
constexpr auto dot(const A& a, const B& b) {
  auto sum = a[0] * b[0];
  for (int i = 1; i < detail::width<A>; ++i) sum += a[i] * b[i];
  return sum;
}

template <class A, class B>
  requires detail::VectorPair<A, B> && (detail::width<A> == 3)
constexpr auto cross(const A& a, const B& b) {
  using T = detail::PlainOf<decltype(a.x * b.x)>;
  return Val<Vec<T, 3>>{a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// `sqrt(dot(a, a))`. Unlike hypot, it does not guard against overflow in the squares.
template <detail::VectorOperands A>
constexpr auto length(const A& a) {
  const auto floating = detail::on_floating([](const auto& x) { return x; }, a);
  return sqrt(dot(floating, floating));
}

template <detail::VectorOperands A>
constexpr auto normalize(const A& a) {
  return a / length(a);
}

}  // namespace streamlib
