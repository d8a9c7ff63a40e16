#pragma once

// The functions of <cmath> that are one operation of the IR.

#include <streamlib/core/constant_math.hpp>
#include <streamlib/trace/vectors.hpp>

namespace streamlib {
namespace detail {

/// Scalars, or vectors and scalars, with something traced among them.
template <class... A>
concept Elementwise = Operands<A...> || VectorOperands<A...>;

template <class F, class... A>
constexpr auto elementwise(const F& f, const A&... operands) {
  if constexpr (Operands<A...>)
    return f(operands...);
  else
    return map_components(f, operands...);
}

/// The type in which <cmath> works on these operands: an integer counts as a double.
template <class... A>
using Floating = std::conditional_t<(std::is_same_v<PlainOf<A>, float> && ...), float, double>;

template <Scalar T, Operand A>
constexpr Val<T> as(const A& operand) {
  return Val<T>(value_as<T>(operand));
}

/// Calls `f` on each component, with the operands promoted as <cmath> does.
template <class F, class... A>
constexpr auto on_floating(const F& f, const A&... operands) {
  return elementwise([&]<class... B>(const B&... each) { return f(as<Floating<B...>>(each)...); }, operands...);
}

template <MathFunction f, class... A>
constexpr auto math(const A&... operands) {
  if constexpr (Operands<A...>) {
    using T = Floating<A...>;
    return [](const auto&... values) {
      return record_or_fold<T>(instruction(Op::math, type_of<T>, f), {values...},
                               [&] { return constant_math<f>(from_bits<T>(values.bits)...); });
    }(value_as<T>(operands)...);
  } else {
    return map_components([](const auto&... each) { return math<f>(each...); }, operands...);
  }
}

}  // namespace detail

#define STREAMLIB_UNARY(name, function)                     \
  template <detail::Elementwise A>                          \
  constexpr auto name(const A& a) {                         \
    return detail::math<detail::MathFunction::function>(a); \
  }
STREAMLIB_UNARY(fabs, abs)
STREAMLIB_UNARY(nearbyint, rint)
STREAMLIB_UNARY(floor, floor)
STREAMLIB_UNARY(ceil, ceil)
STREAMLIB_UNARY(trunc, trunc)
STREAMLIB_UNARY(round, round)
STREAMLIB_UNARY(rint, rint)
STREAMLIB_UNARY(sqrt, sqrt)
STREAMLIB_UNARY(cbrt, cbrt)
STREAMLIB_UNARY(exp, exp)
STREAMLIB_UNARY(exp2, exp2)
STREAMLIB_UNARY(expm1, expm1)
STREAMLIB_UNARY(log, log)
STREAMLIB_UNARY(log2, log2)
STREAMLIB_UNARY(log10, log10)
STREAMLIB_UNARY(log1p, log1p)
STREAMLIB_UNARY(sin, sin)
STREAMLIB_UNARY(cos, cos)
STREAMLIB_UNARY(tan, tan)
STREAMLIB_UNARY(asin, asin)
STREAMLIB_UNARY(acos, acos)
STREAMLIB_UNARY(atan, atan)
STREAMLIB_UNARY(sinh, sinh)
STREAMLIB_UNARY(cosh, cosh)
STREAMLIB_UNARY(tanh, tanh)
STREAMLIB_UNARY(asinh, asinh)
STREAMLIB_UNARY(acosh, acosh)
STREAMLIB_UNARY(atanh, atanh)
STREAMLIB_UNARY(erf, erf)
STREAMLIB_UNARY(erfc, erfc)
STREAMLIB_UNARY(tgamma, tgamma)
STREAMLIB_UNARY(lgamma, lgamma)
#undef STREAMLIB_UNARY

#define STREAMLIB_BINARY(name)                             \
  template <class A, class B>                              \
    requires detail::Elementwise<A, B>                     \
  constexpr auto name(const A& a, const B& b) {            \
    return detail::math<detail::MathFunction::name>(a, b); \
  }
STREAMLIB_BINARY(copysign)
STREAMLIB_BINARY(fmod)
STREAMLIB_BINARY(remainder)
STREAMLIB_BINARY(nextafter)
STREAMLIB_BINARY(hypot)
STREAMLIB_BINARY(pow)
STREAMLIB_BINARY(atan2)
#undef STREAMLIB_BINARY

template <class A, class B, class C>
  requires detail::Elementwise<A, B, C>
constexpr auto fma(const A& a, const B& b, const C& c) {
  return detail::math<detail::MathFunction::fma>(a, b, c);
}

}  // namespace streamlib
