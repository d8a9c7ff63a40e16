#pragma once

#include <streamlib/trace/arrays.hpp>

namespace streamlib {

/// A short vector in a kernel. Operators work on each component, and take a scalar on either side.
template <class T, int N>
struct Val<Vec<T, N>> : detail::TracedArray<Vec<T, N>, T, N> {
  using detail::TracedArray<Vec<T, N>, T, N>::TracedArray;
  constexpr Val() = default;
  constexpr Val(const Val&) = default;
  constexpr Val& operator=(const Val&) & = default;
  template <class Later = T>
  constexpr void operator=(const Val&) const& {
    detail::refuse_to_change_a_constant<Later>();
  }

  /// The same value in every component.
  template <detail::Operand A>
    requires(N > 1)
  constexpr explicit Val(const A& each) {
    for (int i = 0; i < N; ++i) (*this)[i] = each;
  }

  /// Casts each component.
  template <class U>
    requires(!std::is_same_v<U, T>)
  constexpr explicit Val(const Val<Vec<U, N>>& other) {
    for (int i = 0; i < N; ++i) (*this)[i] = Val<T>(other[i]);
  }

  /// The components at these positions, as a new vector. `v.zyx()` is `v.swizzle<2, 1, 0>()`.
  template <int... positions>
  constexpr const Val<Vec<T, sizeof...(positions)>> swizzle() const {
    static_assert(((positions >= 0 && positions < N) && ...), "streamlib: the vector has no such component");
    return {(*this)[positions]...};
  }

#define STREAMLIB_SWIZZLE(name, ...) \
  constexpr decltype(auto) name() const { return swizzle<__VA_ARGS__>(); }
#define STREAMLIB_SWIZZLES_4(name, ...)      \
  STREAMLIB_SWIZZLE(name, __VA_ARGS__)       \
  STREAMLIB_SWIZZLE(name##x, __VA_ARGS__, 0) \
  STREAMLIB_SWIZZLE(name##y, __VA_ARGS__, 1) \
  STREAMLIB_SWIZZLE(name##z, __VA_ARGS__, 2) \
  STREAMLIB_SWIZZLE(name##w, __VA_ARGS__, 3)
#define STREAMLIB_SWIZZLES_3(name, ...)         \
  STREAMLIB_SWIZZLE(name, __VA_ARGS__)          \
  STREAMLIB_SWIZZLES_4(name##x, __VA_ARGS__, 0) \
  STREAMLIB_SWIZZLES_4(name##y, __VA_ARGS__, 1) \
  STREAMLIB_SWIZZLES_4(name##z, __VA_ARGS__, 2) \
  STREAMLIB_SWIZZLES_4(name##w, __VA_ARGS__, 3)
#define STREAMLIB_SWIZZLES(name, first)   \
  STREAMLIB_SWIZZLES_3(name##x, first, 0) \
  STREAMLIB_SWIZZLES_3(name##y, first, 1) \
  STREAMLIB_SWIZZLES_3(name##z, first, 2) \
  STREAMLIB_SWIZZLES_3(name##w, first, 3)
  STREAMLIB_SWIZZLES(x, 0)
  STREAMLIB_SWIZZLES(y, 1)
  STREAMLIB_SWIZZLES(z, 2)
  STREAMLIB_SWIZZLES(w, 3)
#undef STREAMLIB_SWIZZLES
#undef STREAMLIB_SWIZZLES_3
#undef STREAMLIB_SWIZZLES_4
#undef STREAMLIB_SWIZZLE
};

using Float2 = Val<Vec<float, 2>>;
using Float3 = Val<Vec<float, 3>>;
using Float4 = Val<Vec<float, 4>>;
using Double2 = Val<Vec<double, 2>>;
using Double3 = Val<Vec<double, 3>>;
using Double4 = Val<Vec<double, 4>>;
using Int2 = Val<Vec<int, 2>>;
using Int3 = Val<Vec<int, 3>>;
using Int4 = Val<Vec<int, 4>>;

namespace detail {

template <class T, int N>
std::integral_constant<int, N> width_of(const Val<Vec<T, N>>*);
template <Scalar T, int N>
std::integral_constant<int, N> width_of(const Vec<T, N>*);
std::integral_constant<int, 0> width_of(...);

/// The number of components of a plain or traced Vec, and 0 for anything else.
template <class A>
inline constexpr int width = decltype(detail::width_of(static_cast<const A*>(nullptr)))::value;

template <class... A>
inline constexpr int widest = [] {
  int result = 0;
  ((result = width<A> > result ? width<A> : result), ...);
  return result;
}();

/// Vectors of one width and scalars, with at least one vector, and something traced.
template <class... A>
concept VectorOperands = (widest<A...> > 0) && ((Operand<A> || width<A> == widest<A...>) && ...) && (Traced<A> || ...);

template <class A>
constexpr auto component(const A& operand, int i) {
  if constexpr (width<A> > 0)
    return operand[i];
  else
    return operand;
}

/// The vector of `f` applied to each component.
template <class F, class... A>
constexpr auto map_components(const F& f, const A&... operands) {
  Val<Vec<PlainOf<decltype(f(component(operands, 0)...))>, widest<A...>>> result;
  for (int i = 0; i < widest<A...>; ++i) result[i] = f(component(operands, i)...);
  return result;
}

}  // namespace detail

// The left operand is a copy for the sake of `v << v++`.
#define STREAMLIB_EACH_COMPONENT(symbol)                                                          \
  template <class A, class B>                                                                     \
    requires detail::VectorOperands<A, B>                                                         \
  constexpr auto operator symbol(A a, const B& b) {                                               \
    return detail::map_components([](const auto& x, const auto& y) { return x symbol y; }, a, b); \
  }
STREAMLIB_EACH_ARITHMETIC(STREAMLIB_EACH_COMPONENT)
STREAMLIB_EACH_COMPONENT(<)
STREAMLIB_EACH_COMPONENT(<=)
STREAMLIB_EACH_COMPONENT(>)
STREAMLIB_EACH_COMPONENT(>=)
#undef STREAMLIB_EACH_COMPONENT

template <class T, int N>
constexpr auto operator-(const Val<Vec<T, N>>& a) {
  return detail::map_components([](const auto& x) { return -x; }, a);
}

/// Whether all components are equal, as for a plain Vec.
template <class T, int N>
constexpr Bool operator==(const Val<Vec<T, N>>& a, const Val<Vec<T, N>>& b) {
  Bool all = true;
  for (int i = 0; i < N; ++i) all &= a[i] == b[i];
  return all;
}
template <class T, int N>
constexpr Bool operator!=(const Val<Vec<T, N>>& a, const Val<Vec<T, N>>& b) {
  return !(a == b);
}

/// Chooses each component by its own condition.
template <int N, class A, class B>
constexpr auto select(const Val<Vec<bool, N>>& conditions, const A& yes, const B& no) {
  return detail::map_components([](const auto&... each) { return select(each...); }, conditions, yes, no);
}

}  // namespace streamlib
