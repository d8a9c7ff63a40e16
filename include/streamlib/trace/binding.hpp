#pragma once

#include <concepts>

#include <streamlib/trace/outputs.hpp>

// Lets a caller's variable stand in for the Out or the InOut of a kernel or a function that it calls.

namespace streamlib::detail {

/// An argument of type A, as the parameter P takes it. It lasts as long as the call.
template <class P, class A>
struct Binding {
  A& object;

  constexpr Binding(Tracer*, A& argument) : object(argument) {}
};

template <class T, std::derived_from<Val<T>> A>
  requires(!std::is_const_v<A> && !std::is_same_v<A, In<T>>)
struct Binding<InOut<T>, A> {
  Val<T>& variable;
  In<T> copy;
  In<T>& object = copy;

  constexpr Binding(Tracer*, Val<T>& argument) : variable(argument), copy(argument) {}
  constexpr ~Binding() { variable = copy; }
};

template <class P, class A>
inline constexpr bool works_on_copy = requires(Binding<P, A> binding) { binding.copy; };

template <class T, std::derived_from<Val<T>> A>
  requires(!std::is_const_v<A>)
struct Binding<Out<T>, A> {
  Tracer* tracer;
  Out<T> object;

  constexpr Binding(Tracer* of_call, Val<T>& variable) : tracer(of_call) {
    for_each_leaf<T>(
        [&](auto, int, auto& handle, auto& leaf) {
          handle.target.port.tracer = tracer;
          handle.target.variable = &leaf.value;
          if (tracer != nullptr) tracer->bound_variables.push(&leaf.value);
        },
        0, object, variable);
  }
  constexpr ~Binding() {
    if (tracer != nullptr) for_each_leaf<T>([&](auto, int) { --tracer->bound_variables.size; }, 0);
  }
};

/// The Binding of an InOut works on a copy, which another reference to the same variable would not see.
template <class... P, class... A>
constexpr void require_unaliased(const A&... arguments) {
  List<const Value*> copied, referred;
  const auto note = [&]<class Parameter, class Argument>(std::type_identity<Parameter>, const Argument& argument) {
    if constexpr (Traced<Argument> && (std::is_reference_v<Parameter> || IsOut<Parameter>))
      for_each_value(argument, [&](int, const Value& leaf) {
        referred.push(&leaf);
        if (works_on_copy<Parameter, Argument>) copied.push(&leaf);
      });
  };
  (note(std::type_identity<P>{}, arguments), ...);
  for (const Value* copy : copied) {
    int references = 0;
    for (const Value* other : referred) references += other == copy ? 1 : 0;
    if (references > 1) this_passes_one_variable_as_an_InOut_and_by_another_reference_so_pass_a_copy();
  }
}

template <class F, class R, class C, class... P, class... A>
  requires(sizeof...(P) == sizeof...(A))
constexpr R call_with_parameters(const F& f, R (C::*)(P...) const, [[maybe_unused]] Tracer* tracer, A&... arguments) {
  if constexpr ((works_on_copy<P, A> || ...)) require_unaliased<P...>(arguments...);
  return f(Binding<P, A>(tracer, arguments).object...);
}

template <class F, class... A>
constexpr decltype(auto) call_bound(const F& f, [[maybe_unused]] Tracer* tracer, A&... arguments) {
  if constexpr (requires { detail::call_with_parameters(f, &F::operator(), tracer, arguments...); })
    return detail::call_with_parameters(f, &F::operator(), tracer, arguments...);
  else
    return f(arguments...);
}

}  // namespace streamlib::detail
