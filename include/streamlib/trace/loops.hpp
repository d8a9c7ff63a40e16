#pragma once

#include <array>
#include <tuple>
#include <utility>

#include <streamlib/trace/operators.hpp>

namespace streamlib {
namespace detail {

/// A Val, or a pair, tuple or array of them: what can be joined over paths and carried round a loop.
template <class V>
inline constexpr bool is_state = Traced<V> && !std::is_const_v<V>;
template <class A, class B>
inline constexpr bool is_state<std::pair<A, B>> = is_state<A> && is_state<B>;
template <class... V>
inline constexpr bool is_state<std::tuple<V...>> = (is_state<V> && ...);
template <class V, std::size_t N>
inline constexpr bool is_state<std::array<V, N>> = is_state<V>;

/// The scalars that a body may change.
struct State {
  List<Value*> values;

  template <class... V>
  constexpr explicit State(V&... vals) {
    (add(vals), ...);
  }

  template <class V>
  constexpr void add(V& val) {
    if constexpr (is_state<V> && Traced<V>)
      for_each_value(val, [&](int, Value& value) { values.push(&value); });
    else if constexpr (is_state<V>)
      std::apply([&](auto&... parts) { (add(parts), ...); }, val);
  }

  constexpr Tracer* tracer() const {
    for (const Value* value : values)
      if (value->tracer != nullptr) return value->tracer;
    return nullptr;
  }
  constexpr List<Value> save() const {
    List<Value> saved;
    for (const Value* value : values) saved.push(*value);
    return saved;
  }
  constexpr void restore(const List<Value>& saved) const {
    for (int i = 0; i < saved.size; ++i) *values.at[i] = saved.at[i];
  }
};

/// A body is run several times while it is traced, so it must not reach its caller's variables.
template <class Body>
constexpr void require_capture_by_value() {
  static_assert(std::is_standard_layout_v<Body>,
                "streamlib: a loop body or a function may not capture by reference. Capture with [=], and pass what it "
                "changes as arguments");
}

template <class... V>
constexpr void require_loop_state() {
  static_assert((is_state<V> && ...),
                "streamlib: what a loop changes must be variables of a traced type, such as Int or Float");
}

constexpr void trace_loop(Tracer& tracer, const State& own, const auto& test, const auto& body) {
  State state;
  state.values = tracer.with_bound_variables(own.values);
  tracer.nested(own.values, [&] {
    const List<Value> first = state.save();
    tracer.record(instruction(Op::begin_loop));
    for (int i = 0; i < first.size; ++i)
      *state.values.at[i] = tracer.record(instruction(Op::carry, first.at[i].type), {first.at[i]});
    const List<Value> carries = state.save();

    Bool goes_on;
    tracer.nested(State(goes_on).values, [&] { goes_on = test(); });
    tracer.record(instruction(Op::loop_while), {goes_on.value});
    // A loop hands out its carries, so what its test assigned would be lost.
    for (int i = own.values.size; i < carries.size; ++i)
      if (state.values.at[i]->bits != carries.at[i].bits) tracer.note(Mistake::escaped_value);
    tracer.nested(own.values, body);

    for (int i = 0; i < carries.size; ++i)
      tracer.record(instruction(Op::next, carries.at[i].type), {carries.at[i], *state.values.at[i]});
    tracer.record(instruction(Op::end_loop));
    for (int i = 0; i < carries.size; ++i)
      *state.values.at[i] = tracer.record(instruction(Op::result, carries.at[i].type), {carries.at[i]});
  });
}

/// Runs a loop of literals for real until it ends, which returns null, or meets a tracer, which is returned.
constexpr Tracer* run_until_traced(const State& state, const auto& test, const auto& body) {
  constexpr int max_rounds = 1024;
  Probe& probe = *new Probe;  // Bodies change it, so it must not lie among what an audit watches.
  bool goes_on = true;
  for (int round = 0; goes_on && probe.found == nullptr; ++round) {
    if (round > max_rounds) this_long_loop_uses_only_constants_so_pass_its_bound_as_a_kernel_parameter();
    for (Value* value : state.values) value->probe = mix(&probe, value->probe);
    const List<Value> before = state.save();
    const Bool condition = test();
    if (condition.value.tracer != nullptr) condition.value.tracer->meet(probe);
    goes_on = !probe.is_muting && static_cast<bool>(condition);
    if (goes_on) body();
    if (Tracer* tracer = state.tracer()) tracer->meet(probe);
    if (probe.is_muting) {
      probe.found->unmute();
      state.restore(before);
      goes_on = true;
    }
  }
  for (Value* value : state.values)
    if (value->probe == &probe) value->probe = probe.next == &probe ? nullptr : probe.next;
  Tracer* const found = goes_on ? probe.found : nullptr;
  delete &probe;
  return found;
}

/// `Parts` are the user's own test and body.
template <class... Parts>
constexpr void loop(Tracer* tracer, const State& state, const auto& test, const auto& body) {
  if (tracer == nullptr) tracer = state.tracer();
  if (tracer == nullptr) tracer = run_until_traced(state, test, body);
  if (tracer == nullptr) return;
  tracer->needs_audit |= (may_hold_pointer<Parts> || ...);
  trace_loop(*tracer, state, test, body);
}

}  // namespace detail

/// `while (test(state...)) body(state...);` where `state` is all that the loop changes.
template <class Test, class Body, class... State>
constexpr void while_loop(const Test& test, const Body& body, State&... state) {
  detail::require_capture_by_value<Test>();
  detail::require_capture_by_value<Body>();
  detail::require_loop_state<State...>();
  detail::loop<Test, Body>(
      nullptr, detail::State(state...), [&] { return Bool(test(static_cast<const State&>(state)...)); },
      [&] { body(state...); });
}

/// `for (k = begin; k < end; ++k) body(k, state...);` A body that returns false ends the loop.
template <detail::Operand Begin, detail::Operand End, class Body, class... State>
constexpr void for_range(const Begin& begin, const End& end, const Body& body, State&... state) {
  using Counter = Val<detail::Promoted<Begin, End>>;
  static_assert(std::is_integral_v<typename Counter::Plain>, "streamlib: for_range counts in integers. Write Int(x)");
  detail::require_capture_by_value<Body>();
  detail::require_loop_state<State...>();
  Counter counter(begin);
  const Counter limit(end);
  if constexpr (std::is_void_v<decltype(body(Counter(counter), state...))>) {
    detail::loop<Body>(
        limit.value.tracer, detail::State(counter, state...), [&] { return counter < limit; },
        [&] {
          body(Counter(counter), state...);
          ++counter;
        });
  } else {
    Bool goes_on = true;
    detail::loop<Body>(
        limit.value.tracer, detail::State(counter, goes_on, state...), [&] { return goes_on & (counter < limit); },
        [&] {
          goes_on = Bool(body(Counter(counter), state...));
          ++counter;
        });
  }
}

}  // namespace streamlib
