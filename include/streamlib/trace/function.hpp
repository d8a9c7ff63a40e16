#pragma once

#include <utility>

#include <streamlib/trace/loops.hpp>
#include <streamlib/trace/outputs.hpp>

namespace streamlib {
namespace detail {

/// The tracer behind an argument of a call, if it has one.
template <class A>
constexpr Tracer* tracer_of(const A& argument) {
  Tracer* tracer = nullptr;
  if constexpr (Traced<A>) {
    for_each_value(argument,
                   [&](int, const Value& value) { tracer = value.tracer != nullptr ? value.tracer : tracer; });
  } else if constexpr (requires { argument.port.tracer; }) {
    tracer = argument.port.tracer;
  } else if constexpr (requires { argument.axes[0].value; }) {
    tracer = argument.axes[0].value.tracer;
  } else if constexpr (IsOut<A>) {
    using T = typename decltype(detail::output_type_of(&argument))::type;
    for_each_leaf<T>([&](auto, int, const auto& leaf) { tracer = leaf.target.port.tracer; }, 0, argument);
  }
  return tracer;
}

/// A traced variable may be changed by the callee. All else is passed as const, since only traced values can be
/// joined over the callee's paths.
template <class A>
inline constexpr bool is_variable =
    std::is_lvalue_reference_v<A> && !std::is_const_v<std::remove_reference_t<A>> && Traced<std::remove_cvref_t<A>>;
template <class A>
using Passed = std::conditional_t<is_variable<A>, A, const std::remove_reference_t<A>&>;

template <class R>
struct ResultOf : std::type_identity<Val<R>> {};
template <Traced R>
struct ResultOf<R> : std::type_identity<Val<ElementOf<R>>> {};
template <>
struct ResultOf<void> : std::type_identity<Bool> {};

/// Calls `f` as a body of its own.
template <class F, class... A>
constexpr auto call_as_body(const F& f, A&&... arguments) {
  require_capture_by_value<F>();
  static_assert((!std::is_pointer_v<std::remove_cvref_t<A>> && ...),
                "streamlib: pass a function references, not pointers");
  using Returned = std::remove_cvref_t<decltype(f(static_cast<Passed<A>>(arguments)...))>;
  typename ResultOf<Returned>::type result;
  const auto run = [&] {
    if constexpr (std::is_void_v<Returned>)
      f(static_cast<Passed<A>>(arguments)...);
    else
      result = f(static_cast<Passed<A>>(arguments)...);
  };

  Tracer* tracer = nullptr;
  ((tracer = tracer != nullptr ? tracer : tracer_of(arguments)), ...);
  if (tracer == nullptr) {
    run();
  } else {
    State state(result);
    const auto add = [&]<class B>(B&& argument) {
      if constexpr (is_variable<B>) for_each_value(argument, [&](int, Value& value) { state.values.push(&value); });
    };
    (add(std::forward<A>(arguments)), ...);
    tracer->nested(state.values, run);
  }
  if constexpr (!std::is_void_v<Returned>) return result;
}

}  // namespace detail

/// A helper whose branches do not multiply those of its caller.
template <class F>
struct Function {
  F body;

  template <class... A>
  constexpr auto operator()(A&&... arguments) const {
    return detail::call_as_body(body, std::forward<A>(arguments)...);
  }
};

template <class F>
constexpr Function<F> function(F body) {
  return {body};
}

}  // namespace streamlib
