#pragma once

#include <streamlib/trace/outputs.hpp>

// What each type of kernel parameter means. `ParameterType<P>` has:
// - `Object`, what the kernel is called with, and `make(port)`, which makes it;
// - `takes_argument`, and if that is true, `Element` and `parameter`.

namespace streamlib::detail {

template <class T>
constexpr Parameter describe_parameter(Role role, int rank = 0, std::initializer_list<Edge> edges = {}) {
  Parameter parameter;
  parameter.role = role;
  parameter.rank = rank;
  parameter.element_size = sizeof(T);
  parameter.scalar = type_of<T>;
  for_each_leaf<T>([&](auto, int) { ++parameter.leaf_count; }, 0);
  for (int i = 0; i < rank && edges.size() != 0; ++i)
    parameter.edges[first_axis(rank) + i] = edges.begin()[edges.size() == 1 ? 0 : i];
  return parameter;
}

template <class P>
struct ParameterType {
  static_assert(never<P>,
                "streamlib: a kernel's parameters are Index, Step, In, Out, InOut, Gather, Scatter, Append, Reduction "
                "and Val. For a number, write Int, Float or Double");
};
template <class P>
struct ParameterType<const P&> : ParameterType<P> {};
template <class P>
struct ParameterType<P&> : ParameterType<P> {
  static_assert(!Traced<P>, "streamlib: for an element that the kernel changes, write InOut<T>");
};

template <class O, class T, Role role, int rank = 0, Edge... edges>
struct TakesArgument {
  static_assert(require_element<T>());
  static_assert(sizeof...(edges) <= 1 || sizeof...(edges) == rank,
                "streamlib: give one Edge for all axes, or one each");
  using Object = O;
  using Element = T;
  static constexpr bool takes_argument = true;
  static constexpr Parameter parameter = describe_parameter<T>(role, rank, {edges...});

  static constexpr Object make(Port port) {
    Object object;
    if constexpr (role == Role::out)
      aim(object, Target{port});
    else if constexpr (Traced<Object>)
      load_leaves(object, role == Role::value ? Op::value : Op::tap, port);
    else
      object.port = port;
    return object;
  }
};

template <class T>
struct ParameterType<Val<T>> : TakesArgument<Val<T>, T, Role::value> {};
template <class T>
struct ParameterType<In<T>> : TakesArgument<In<T>, T, Role::in> {};
template <class T>
struct ParameterType<In<T>&> : TakesArgument<In<T>, T, Role::in_out> {};
template <class T>
struct ParameterType<Out<T>> : TakesArgument<Out<T>, T, Role::out> {};
template <class T, int Dim, Edge... edges>
struct ParameterType<Gather<T, Dim, edges...>>
    : TakesArgument<Gather<T, Dim, edges...>, T, Role::gather, Dim, edges...> {};
template <class T, int Dim, Edge... edges>
struct ParameterType<Scatter<T, Dim, edges...>>
    : TakesArgument<Scatter<T, Dim, edges...>, T, Role::scatter, Dim, edges...> {};

template <class T, Order order>
struct ParameterType<Append<T, order>> : TakesArgument<Append<T, order>, T, Role::append> {
  static constexpr Parameter parameter = [] {
    Parameter append = describe_parameter<T>(Role::append);
    append.is_ordered = order == Order::ordered;
    return append;
  }();
};

template <class T, class Operation>
struct ParameterType<Reduction<T, Operation>> : TakesArgument<Reduction<T, Operation>, T, Role::reduction> {
  static constexpr Parameter parameter = [] {
    Parameter reduction = describe_parameter<T>(Role::reduction);
    reduction.fold = Operation::fold;
    return reduction;
  }();
};

template <int Dim, class I>
struct ParameterType<Index<Dim, I>> {
  static_assert(Dim >= 1 && Dim <= max_rank, "streamlib: an Index has 1 to 4 dimensions");
  static_assert(type_of<I> == Type::i32 || type_of<I> == Type::i64, "streamlib: an Index holds int or std::int64_t");
  using Object = Index<Dim, I>;
  static constexpr bool takes_argument = false;

  static constexpr void describe(Traits& traits) { traits.rank = Dim, traits.has_wide_index = sizeof(I) == 8; }
  static constexpr Object make(Port port) {
    const auto on = [&](int axis) {
      return Val<I>(port.tracer->record(instruction(Op::index, type_of<I>, first_axis(Dim) + axis)));
    };
    return [&]<int... axes>(std::integer_sequence<int, axes...>) {
      return Object{on(axes)...};
    }(std::make_integer_sequence<int, Dim>{});
  }
};

template <>
struct ParameterType<Step> {
  using Object = Step;
  static constexpr bool takes_argument = false;

  static constexpr void describe(Traits& traits) { traits.has_step = true; }
  static constexpr Step make(Port port) { return Int(port.tracer->record(instruction(Op::step, Type::i32))); }
};

/// A kernel's parameter types.
template <class... P>
struct Signature {
  static constexpr int argument_count = (0 + ... + (ParameterType<P>::takes_argument ? 1 : 0));

  /// For each parameter, how many before it take an argument.
  static constexpr std::array<int, sizeof...(P) + 1> arguments_before = [] {
    std::array<int, sizeof...(P) + 1> counts{};
    [[maybe_unused]] int i = 0;
    ((counts[i + 1] = counts[i] + (ParameterType<P>::takes_argument ? 1 : 0), ++i), ...);
    return counts;
  }();

  static constexpr int position_of(int argument) {
    int position = 0;
    while (arguments_before[position + 1] <= argument) ++position;
    return position;
  }
  template <int argument>
  using TypeOf = ParameterType<std::tuple_element_t<position_of(argument), std::tuple<P...>>>;

  static constexpr void describe(Draft& draft) {
    [[maybe_unused]] const auto one = [&]<class Described>(Described) {
      if constexpr (Described::takes_argument)
        draft.parameters.push(Described::parameter);
      else
        Described::describe(draft.traits);
    };
    (one(ParameterType<P>{}), ...);
  }
};

template <class R, class F, class... P>
Signature<P...> signature_of(R (F::*)(P...) const);

template <class F>
concept HasSignature = requires { detail::signature_of(&F::operator()); };

template <HasSignature F>
using SignatureOf = decltype(detail::signature_of(&F::operator()));

}  // namespace streamlib::detail
