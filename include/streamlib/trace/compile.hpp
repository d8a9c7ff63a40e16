#pragma once

#include <utility>

#include <streamlib/core/float_modes.hpp>
#include <streamlib/ir/verify.hpp>
#include <streamlib/passes/passes.hpp>
#include <streamlib/trace/signature.hpp>

// From a kernel's body to its program. Each stage is a constant of its own, since compilers limit the work on each.

/// How many paths of about 150 operations fit the compiler's limits on constant evaluation. The CMake target raises
/// both.
#ifndef STREAMLIB_MAX_PATHS
#define STREAMLIB_MAX_PATHS 32
#endif

namespace streamlib::detail {

inline constexpr int max_nodes = 16384;
inline constexpr int max_pool_size = 16384;

template <std::size_t position, class T>
struct Slot {
  T object;
};

/// An InOut is a plain variable while the body runs, and its leaves are stored afterwards if they changed.
template <class T>
constexpr void store_changes(Port port, const In<T>& before, const In<T>& after) {
  for_each_leaf<T>(
      [&](auto, int offset, const auto& old, const auto& now) {
        if (now.value.tracer == nullptr || now.value.bits != old.value.bits)
          port.tracer->record(instruction(Op::store, now.value.type, 0, port.argument, offset), {now.value});
      },
      0, before, after);
}

template <class F, class... P, std::size_t... positions>
constexpr void run_body(const F& body, [[maybe_unused]] Tracer& tracer, Signature<P...>,
                        std::index_sequence<positions...>) {
  struct Objects : Slot<positions, typename ParameterType<P>::Object>... {};
  constexpr auto& arguments = Signature<P...>::arguments_before;
  [[maybe_unused]] const Objects before{{ParameterType<P>::make({&tracer, arguments[positions]})}...};
  [[maybe_unused]] Objects objects = before;
  static_assert(std::is_void_v<decltype(body(std::declval<typename ParameterType<P>::Object&>()...))>,
                "streamlib: a kernel returns nothing. Write its result to an Out<T> parameter");
  body(static_cast<Slot<positions, typename ParameterType<P>::Object>&>(objects).object...);
  [[maybe_unused]] const auto finish = [&]<class Described, std::size_t position>(
                                           Described, std::integral_constant<std::size_t, position>) {
    if constexpr (Described::takes_argument) {
      using Held = const Slot<position, typename Described::Object>&;
      if constexpr (Described::parameter.role == Role::in_out)
        store_changes(Port{&tracer, arguments[position]}, static_cast<Held>(before).object,
                      static_cast<Held>(objects).object);
    }
  };
  (finish(ParameterType<P>{}, std::integral_constant<std::size_t, positions>{}), ...);
}

/// Traces and verifies a body. It works at run time too. The draft has no nodes if the tracer noted a mistake.
template <class F>
constexpr Draft trace_kernel(const F& body, Tracer& tracer) {
  using Parameters = SignatureOf<F>;
  Draft draft = tracer.trace([&] {
    run_body(body, tracer, Parameters{}, std::make_index_sequence<Parameters::arguments_before.size() - 1>{});
  });
  if (draft.nodes.size > max_nodes || draft.pool.size > max_pool_size) tracer.note(Mistake::too_large);
  if (tracer.mistake() != Mistake::none) draft = {};
  Parameters::describe(draft);
  return draft;
}

/// `Source` has a constant `body` and a constant `fast_math`.
template <class Source>
struct Compiled {
  using Parameters = SignatureOf<std::remove_const_t<decltype(Source::body)>>;
  static constexpr int argument_count = Parameters::argument_count;

  struct Tracing {
    StoredProgram<max_nodes, argument_count, max_pool_size> program;
    Mistake mistake;
    bool needs_audit;
  };
  static constexpr Tracing trace(bool is_strict) {
    Tracer tracer(STREAMLIB_MAX_PATHS, is_strict);
    const Draft draft = trace_kernel(Source::body, tracer);
    return {decltype(Tracing::program)(view(draft)), tracer.mistake(), tracer.needs_audit};
  }
  static constexpr Tracing traced = trace(false);
  static constexpr Mistake mistake = traced.mistake != Mistake::none                  ? traced.mistake
                                     : first_invalid_node(traced.program.view()) >= 0 ? Mistake::escaped_value
                                                                                      : Mistake::none;

  static constexpr auto optimized = [] {
    Draft draft = to_draft(traced.program.view());
    if (mistake != Mistake::none) draft.nodes.size = 0;
    draft.traits.fast_math = Source::fast_math;
    run_passes(draft);
    return StoredProgram<traced.program.size + room_to_hoist(traced.program.view()), argument_count,
                         traced.program.pool_size>(view(draft));
  }();
  static constexpr Program program = optimized.view();

  /// Throws if a loop body or a function changes its caller's variables unseen. Call it before each launch.
  static void audit([[maybe_unused]] Site site) {
    if constexpr (traced.needs_audit) {
      static const bool is_sound = [] {
        Audit audit;
        Tracer tracer(4 * STREAMLIB_MAX_PATHS, false, &audit);
        const DefaultFloatModes modes;
        audit.begin([&] { trace_kernel(Source::body, tracer); });
        return tracer.mistake() != Mistake::escaped_value;
      }();
      if (!is_sound)
        fail(site,
             "a loop body or a function changes a variable of its caller through `this` or a pointer. Pass what a loop "
             "changes as its trailing arguments, and what a function changes as reference parameters");
    }
  }

  /// The first error is a sentence, and the second shows the user's line.
  static constexpr bool check() {
    explain_mistake<mistake>();
    if constexpr (traced.mistake == Mistake::plain_loop || traced.mistake == Mistake::bad_format)
      return std::bool_constant<trace(true).mistake == Mistake::none>{};
    return true;
  }
};

}  // namespace streamlib::detail
