#pragma once

#include <utility>

#include <streamlib/trace/binding.hpp>
#include <streamlib/trace/loops.hpp>

namespace streamlib {
namespace detail {

/// The tracer behind an argument of a call, if it has one.
template <class A>
constexpr Tracer* tracer_of(const A& argument) {
  Tracer* tracer = nullptr;
  if constexpr (Traced<A>) {
    for_each_value(argument,
                   [&](int, const Value& value) { tracer = value.tracer != nullptr ? value.tracer : tracer; });
  } else if constexpr (is_state<A>) {
    std::apply([&](const auto&... parts) { ((tracer = tracer != nullptr ? tracer : tracer_of(parts)), ...); },
               argument);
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
using Passed = std::conditional_t<std::is_lvalue_reference_v<A> && is_state<std::remove_reference_t<A>>, A,
                                  const std::remove_reference_t<A>&>;

/// What lets a callee change its caller's variables unseen, even as a constant.
template <class A>
concept ReachesVariables =
    std::is_pointer_v<A> || !std::is_same_v<std::unwrap_reference_t<A>, A> ||
    !(is_state<A> || std::is_standard_layout_v<A>) || requires(const A& a) { static_cast<void*>(a.data()); };

template <class R>
struct ResultOf : std::type_identity<Val<R>> {};
template <Traced R>
struct ResultOf<R> : std::type_identity<Val<ElementOf<R>>> {};
template <>
struct ResultOf<void> : std::type_identity<Bool> {};
template <class A, class B>
struct ResultOf<std::pair<A, B>>
    : std::type_identity<std::pair<typename ResultOf<A>::type, typename ResultOf<B>::type>> {};
template <class... R>
struct ResultOf<std::tuple<R...>> : std::type_identity<std::tuple<typename ResultOf<R>::type...>> {};
template <Traced R, std::size_t N>
struct ResultOf<std::array<R, N>> : std::type_identity<std::array<R, N>> {};

/// Calls `f` as a body of its own.
template <class F, class... A>
constexpr auto call_as_body(const F& f, A&&... arguments) {
  require_capture_by_value<F>();
  static_assert((!ReachesVariables<std::remove_cvref_t<A>> && ...),
                "streamlib: pass a function the variables themselves, not a pointer, a span or what holds a reference");
  Tracer* tracer = nullptr;
  ((tracer = tracer != nullptr ? tracer : tracer_of(arguments)), ...);

  using Returned = decltype(call_bound(f, tracer, static_cast<Passed<A>>(arguments)...));
  static_assert(!std::is_reference_v<Returned>, "streamlib: a function returns a value, not a reference");
  typename ResultOf<std::remove_cvref_t<Returned>>::type result;
  const auto run = [&] {
    if constexpr (std::is_void_v<Returned>)
      call_bound(f, tracer, static_cast<Passed<A>>(arguments)...);
    else
      result = call_bound(f, tracer, static_cast<Passed<A>>(arguments)...);
  };
  if (tracer == nullptr) {
    run();
  } else {
    tracer->needs_audit |= (may_hold_pointer<F> || ... || may_hold_pointer<std::remove_cvref_t<A>>);
    tracer->nested(State(result, static_cast<Passed<A>>(arguments)...).values, run);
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
    // A variable can stand in for an Out only if all that is traced comes through the arguments. So a body that
    // captures hides its parameters.
    if constexpr (std::is_empty_v<F>)
      return detail::call_as_body(body, std::forward<A>(arguments)...);
    else
      return detail::call_as_body([f = body](auto&... passed) -> decltype(auto) { return f(passed...); },
                                  std::forward<A>(arguments)...);
  }
};

template <class F>
constexpr Function<F> function(F body) {
  return {body};
}

}  // namespace streamlib
