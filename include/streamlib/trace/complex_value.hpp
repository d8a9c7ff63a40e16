#pragma once

#include <complex>

#include <streamlib/trace/math.hpp>

namespace streamlib {

/// A complex number in a kernel. Products and quotients do not recover infinities from NaN parts.
template <std::floating_point T>
struct Val<std::complex<T>> : detail::FieldsOf<std::complex<T>> {
  using value_type = T;

  constexpr Val() : Val(0, 0) {}
  constexpr Val(const Val<T>& real, const Val<T>& imaginary) : detail::FieldsOf<std::complex<T>>{real, imaginary} {}

  template <detail::Operand A>
  constexpr Val(const A& real) : Val(real, 0) {}

  template <class U>
  constexpr explicit(sizeof(U) > sizeof(T)) Val(const std::complex<U>& plain) : Val(plain.real(), plain.imag()) {}

  template <class U>
    requires(!std::is_same_v<U, T>)
  constexpr explicit(sizeof(U) > sizeof(T)) Val(const Val<std::complex<U>>& other)
      : Val(Val<T>(other.re), Val<T>(other.im)) {}

  constexpr Val<T> real() const { return this->re; }
  constexpr Val<T> imag() const { return this->im; }
  constexpr void real(const Val<T>& value) { this->re = value; }
  constexpr void imag(const Val<T>& value) { this->im = value; }
};

namespace detail {

template <class T>
using Complex = Val<std::complex<T>>;

template <class T>
T part_type_of(const Complex<T>*);
template <class T>
T part_type_of(const std::complex<T>*);
void part_type_of(const void*);

/// The T of a plain or traced std::complex<T>, and void for anything else.
template <class A>
using PartOf = decltype(detail::part_type_of(static_cast<const A*>(nullptr)));

template <class A>
concept AnyComplex = !std::is_void_v<PartOf<A>>;

/// Two complex numbers of one type, or one and a scalar, with something traced among them.
template <class A, class B>
concept ComplexOperands =
    ((AnyComplex<A> && (Operand<B> || std::is_same_v<PartOf<A>, PartOf<B>>)) || (Operand<A> && AnyComplex<B>)) &&
    (Traced<A> || Traced<B>);

template <class A, class B>
using CommonPart = PartOf<std::conditional_t<AnyComplex<A>, A, B>>;

/// Smith's method: scaling by the divisor's larger part keeps its squares from overflowing.
template <class T>
constexpr Complex<T> quotient(const Complex<T>& a, const Complex<T>& b) {
  const Bool is_steep = fabs(b.re) < fabs(b.im);
  const Complex<T> top = select(is_steep, Complex<T>(a.im, -a.re), a);
  const Complex<T> bottom = select(is_steep, Complex<T>(b.im, -b.re), b);
  const Val<T> slope = select(bottom.re == 0, 0, bottom.im / bottom.re);
  const Val<T> scale = bottom.re + bottom.im * slope;
  return {(top.re + top.im * slope) / scale, (top.im - top.re * slope) / scale};
}

}  // namespace detail

template <class T>
constexpr detail::Complex<T> operator+(const detail::Complex<T>& z) {
  return z;
}
template <class T>
constexpr detail::Complex<T> operator-(const detail::Complex<T>& z) {
  return {-z.re, -z.im};
}

// A scalar operand has no imaginary part, rather than a zero one, which keeps signs and infinities as they are.
#define STREAMLIB_COMPLEX_OPERATOR(symbol, both, left_is_real, right_is_real) \
  template <class A, class B>                                                 \
    requires detail::ComplexOperands<A, B>                                    \
  constexpr auto operator symbol(const A& left, const B& right) {             \
    using Z = detail::Complex<detail::CommonPart<A, B>>;                      \
    const Z a = left, b = right;                                              \
    if constexpr (detail::Operand<A>)                                         \
      return left_is_real;                                                    \
    else if constexpr (detail::Operand<B>)                                    \
      return right_is_real;                                                   \
    else                                                                      \
      return both;                                                            \
  }
STREAMLIB_COMPLEX_OPERATOR(+, Z(a.re + b.re, a.im + b.im), Z(a.re + b.re, b.im), Z(a.re + b.re, a.im))
STREAMLIB_COMPLEX_OPERATOR(-, Z(a.re - b.re, a.im - b.im), Z(a.re - b.re, -b.im), Z(a.re - b.re, a.im))
STREAMLIB_COMPLEX_OPERATOR(*, Z((a.re * b.re) - (a.im * b.im), (a.re * b.im) + (a.im * b.re)),
                           Z((a.re * b.re), (a.re * b.im)), Z((a.re * b.re), (a.im * b.re)))
STREAMLIB_COMPLEX_OPERATOR(/, detail::quotient(a, b), detail::quotient(a, b), Z(a.re / b.re, a.im / b.re))
#undef STREAMLIB_COMPLEX_OPERATOR

template <class A, class B>
  requires detail::ComplexOperands<A, B>
constexpr Bool operator==(const A& left, const B& right) {
  const detail::Complex<detail::CommonPart<A, B>> a = left, b = right;
  return (a.re == b.re) & (a.im == b.im);
}
template <class A, class B>
  requires detail::ComplexOperands<A, B>
constexpr Bool operator!=(const A& left, const B& right) {
  return !streamlib::operator==(left, right);
}

}  // namespace streamlib
