#pragma once

#include <limits>
#include <type_traits>

#include <streamlib/core/element.hpp>
#include <streamlib/ir/evaluate.hpp>
#include <streamlib/trace/tracer.hpp>

namespace streamlib {

template <class T>
struct Val;

namespace detail {

/// Conversions of traced values that C++ would make silently, but a kernel makes only when told.
template <class From, class To>
inline constexpr bool needs_cast = std::is_floating_point_v<From> && !std::is_same_v<To, bool> &&
                                   (std::is_integral_v<To> || sizeof(To) < sizeof(From));

template <class From, class To>
inline constexpr bool is_test = std::is_same_v<To, bool> && !std::is_same_v<From, bool>;

/// An unscoped enumeration, which C++ promotes to an integer.
template <class E>
concept Enumeration = std::is_enum_v<E> && std::is_convertible_v<E, int>;

template <class V>
constexpr void refuse_to_change_a_constant() {
  static_assert(
      never<V>,
      "streamlib: this value is read-only. Pass what a loop changes as its trailing arguments; write to a "
      "Scatter, not a Gather; assign array[traced] as a whole, not by field; assign components, not a swizzle");
}

template <Scalar To, Scalar From>
constexpr Value converted(const Value& value) {
  if constexpr (type_of<To> == type_of<From>) return value;
  if (value.tracer == nullptr) return literal(convert<To>(from_bits<From>(value.bits)), value.probe);
  if constexpr (std::is_same_v<To, bool>)
    return value.tracer->record(instruction(Op::not_equal, Type::boolean), {value, literal(From{})});
  else
    return value.tracer->record(instruction(Op::convert, type_of<To>), &value, 1);
}

}  // namespace detail

/// A number in a kernel. It behaves as a T does.
template <detail::Scalar T>
struct Val<T> {
  using Plain = T;

  detail::Value value{nullptr, nullptr, 0, detail::type_of<T>};

  constexpr Val() = default;
  constexpr explicit Val(const detail::Value& from) : value(from) {}

  template <detail::Scalar U>
  constexpr explicit(detail::is_test<U, T>) Val(U plain)
      : value{nullptr, nullptr, detail::to_bits(detail::convert<T>(plain)), detail::type_of<T>} {}

  template <detail::Enumeration E>
  constexpr explicit(std::is_same_v<T, bool>) Val(E enumerator) : Val(+enumerator) {}

  // It takes the operand's own type, or the cast of an In would go to the conversion below that refuses.
  template <class V, detail::Scalar U = typename V::Plain>
    requires(!std::is_same_v<U, T> && std::is_base_of_v<Val<U>, V>)
  constexpr explicit(detail::needs_cast<U, T> || detail::is_test<U, T>) Val(const V& other)
      : value(detail::converted<T, U>(other.value)) {}

  constexpr Val(const Val&) = default;
  constexpr Val& operator=(const Val&) & = default;
  template <class Later = T>
  constexpr void operator=(const Val&) const& {
    detail::refuse_to_change_a_constant<Later>();
  }

  /// Branches: the kernel is traced both ways from here.
  constexpr explicit(!std::is_same_v<T, bool>) operator bool() const {
    const detail::Value test = detail::converted<bool, T>(value);
    return test.tracer != nullptr ? test.tracer->branch(test) : test.bits != 0;
  }

  template <detail::Scalar U>
    requires detail::needs_cast<T, U>
  constexpr operator Val<U>() const {
    static_assert(detail::never<U>,
                  "streamlib: a Double becomes a Float, and a floating value an integer, only by a cast. Write "
                  "Float(x) or Int(x), or give the literal an f, as in 0.5f");
    return {};
  }

  // Implicit where U is the wider type: that makes `c ? an_int : 0.5f` ambiguous, where it would otherwise truncate.
  template <detail::Scalar U>
    requires(!std::is_same_v<T, bool> && !std::is_same_v<U, bool>)
  constexpr explicit(std::is_same_v<std::common_type_t<T, U>, T>) operator U() const {
    static_assert(detail::never<U>,
                  "streamlib: a traced value cannot become a plain one. Write Int, Float or Double for the type, and "
                  "call math functions without std::");
    return {};
  }
};

using Bool = Val<bool>;
using Int = Val<std::int32_t>;
using UInt = Val<std::uint32_t>;
using Long = Val<std::int64_t>;
using ULong = Val<std::uint64_t>;
using Float = Val<float>;
using Double = Val<double>;

namespace detail {

template <class T>
using FieldsOf = typename Structure<T>::template Fields<Val>;

/// Gives each leaf of `to` the value of that leaf of `from`, which is plain or traced.
template <class T>
constexpr void assign_leaves(auto& to, const auto& from) {
  for_each_leaf<T>([](auto, int, auto& leaf, const auto& source) { leaf = source; }, 0, to, from);
}

}  // namespace detail

/// A struct in a kernel: it has the same fields, and `Val<Name>{a, b}` makes one.
template <class T>
struct Val : detail::FieldsOf<T> {
  static_assert(detail::require_element<T>());
  using StreamlibFields = detail::FieldsOf<T>;
  using StreamlibFields::StreamlibFields;

  constexpr Val() {
    if constexpr (std::is_default_constructible_v<T>) detail::assign_leaves<T>(*this, T{});
  }
  constexpr Val(const T& plain) { detail::assign_leaves<T>(*this, plain); }
};

namespace detail {

template <class T>
std::type_identity<T> element_type_of(const Val<T>*);

/// A Val of any kind, or a class derived from one.
template <class V>
concept Traced = requires(V* v) { detail::element_type_of(v); };

template <Traced V>
using ElementOf = typename decltype(detail::element_type_of(static_cast<V*>(nullptr)))::type;

/// Calls `visit(offset, value)` for each scalar of a Val.
template <Traced V>
constexpr void for_each_value(V& val, const auto& visit) {
  for_each_leaf<ElementOf<V>>([&](auto, int offset, auto& leaf) { visit(offset, leaf.value); }, 0, val);
}

/// Meets every probe in a Val, so that the operations on its leaves are all recorded or all muted.
template <Traced V>
constexpr void meet_probes(Tracer& tracer, const V& val) {
  for_each_value(val, [&](int, const Value& value) {
    if (value.probe != nullptr) tracer.meet(*value.probe);
  });
}

}  // namespace detail
}  // namespace streamlib

// Without this, every limit would silently be 0.
template <class T>
struct std::numeric_limits<streamlib::Val<T>> : std::numeric_limits<T> {};
